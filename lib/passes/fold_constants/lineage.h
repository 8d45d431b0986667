// What lies upstream of each node, as far as that decides which edges a fold may drop.
#pragma once

#include "graft/ir/node_map.h"

namespace graft::folding {

// Nodes are added after their producers. Of one that was not added, the worst is assumed.
class Lineage {
 public:
  explicit Lineage(const Graph& graph);

  // Also after an edit to the node. Linear in its inputs.
  void Add(const Node& node);

  // Whether it is computed purely from constants and the graph's inputs. It is then always live, in
  // no loop and after no effect, so there is no need to wait for it.
  bool IsFree(const Node& node) const { return facts_[node].is_free; }
  // Whether a pinned node, whose value a run may replace, is upstream of it.
  bool MayBeFed(const Node& node) const { return facts_[node].may_be_fed; }
  // Whether every write that runs on account of `dropped` also runs on account of `kept`.
  bool KeepsWrites(const Node& kept, const Node& dropped) const;

  // A dead node or port is one that a decided Switch never reaches.
  bool IsDead(const Node& node) const { return facts_[node].is_dead; }
  bool IsDead(Output value) const;
  // Instead of Add(), for the Merge of a loop that never runs.
  void AddDeadLoop(const Node& merge, const Node& enter) { facts_[merge] = Facts(facts_[enter]); }
  void MarkTaken(const Node& switch_node, int port) { facts_[switch_node].taken_port = port; }

 private:
  struct Facts {
    // Stands for all writes upstream: the nearest node that makes one or where two such meet.
    const Node* writes = nullptr;
    int taken_port = -1;
    bool is_added = false;
    bool is_free = false;
    bool may_be_fed = false;
    bool is_dead = false;
  };

  bool InheritsDeath(const Node& node) const;

  NodeMap<Facts> facts_;
  bool has_feeds_ = false;
};

// Whether the node's readers may be given some other value than it computes.
inline bool IsFeedable(const Node& node) { return node.is_pinned() && !IsPlaceholder(node.op()); }

// Whether the node has to stay even if it is dead: it is observed, or it acts on dead inputs too.
bool OutlivesDeath(const Node& node);

}  // namespace graft::folding
