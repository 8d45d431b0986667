// Kahn's algorithm for nodes that mostly arrive after their producers, as they do in the order of
// their ids. Only a node that someone has to wait for has its consumers looked at.
#pragma once

#include <vector>

#include "graft/ir/graph.h"
#include "graft/ir/traversal.h"

namespace graft {

// A node is ready once it has arrived, its producers are finished, but for those along back edges,
// and nothing blocks it.
class ReadyQueue {
 public:
  explicit ReadyQueue(const Graph& graph) : states_(graph.id_limit()) {}

  // Whether the node is ready at once. If not, Pop() returns it when it is.
  bool Arrive(const Node& node) {
    State& own = states_[node.id()];
    own.has_arrived = true;
    ForEachProducer(node, [&](const Node& from) {
      State& producer = states_[from.id()];
      if (producer.is_finished || IsBackEdge(from, node)) return;
      producer.is_awaited = true;
      ++own.num_obstacles;
    });
    return own.num_obstacles == 0;
  }

  void Finish(const Node& node) {
    State& own = states_[node.id()];
    own.is_finished = true;
    if (own.is_awaited) UnblockConsumers(node);
  }

  // The node must not have become ready yet.
  void Block(const Node& node) { ++states_[node.id()].num_obstacles; }
  void Unblock(const Node& node) {
    State& own = states_[node.id()];
    if (--own.num_obstacles == 0 && own.has_arrived) Push(node);
  }
  bool IsWaiting(NodeId id) const { return states_[id].num_obstacles > 0; }

  void Push(const Node& node) { ready_.emplace_back(&node); }
  // Null if none is ready.
  const Node* Pop() {
    if (ready_.empty()) return nullptr;
    const Node* node = ready_.back();
    ready_.pop_back();
    return node;
  }

 private:
  struct State {
    int num_obstacles = 0;
    bool has_arrived = false;
    bool is_awaited = false;  // An edge from it is an obstacle.
    bool is_finished = false;
  };

  void UnblockConsumers(const Node& node) {
    ForEachConsumer(node, [&](const Node& to) {
      if (states_[to.id()].has_arrived && !IsBackEdge(node, to)) Unblock(to);
    });
  }

  std::vector<State> states_;  // By id.
  std::vector<const Node*> ready_;
};

}  // namespace graft
