// Where each node of a graph with v1 control flow runs: in which loop, and under which Switch.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "graft/ir/graph.h"
#include "graft/ir/node_map.h"

namespace graft {

// Dense. A context's id is above its parent's.
using ContextId = uint32_t;
inline constexpr ContextId kRootContext = 0;

// A condition under which nodes run. It holds only when its parent's does.
struct ControlContext {
  enum class Kind : uint8_t {
    kRoot,       // Always.
    kFrame,      // Each time that a loop tests its predicate, so at least once.
    kArm,        // When a Switch picks `port`. The body of a loop is arm 1 of its LoopCond.
    kIrregular,  // Some other condition, such as two unrelated arms at once.
  };

  Kind kind = Kind::kRoot;
  ContextId parent = kRootContext;
  ContextId frame = kRootContext;  // The innermost frame, which may be this context; or the root.
  int depth = 0;

  // Of an arm. Switches with one predicate and one context share their arms, which have
  // consecutive ids. The predicate is traced through Identity, Switch and invariant Enter nodes.
  Output predicate;
  int port = 0;
  int num_arms = 0;

  // Of a frame.
  std::string_view frame_name;
  std::vector<const Node*> enters;
  std::vector<const Node*> next_iterations;
  std::vector<const Node*> exits;

  // Of an irregular context: the node that opened it.
  const Node* cause = nullptr;
};

// A tree of contexts. The nodes of one context all run, or none does. A Switch is outside its arms
// and so is the Merge that joins them; an Enter is inside its frame and an Exit is outside.
//
// Every graph gets an answer: what does not nest is put in irregular contexts. Takes constant
// time if the graph has no v1 control flow; otherwise linear time, with a factor
// of log(depth) for edges that skip levels. Describes the graph as it was when constructed.
class ControlContexts {
 public:
  explicit ControlContexts(const Graph& graph);

  // Whether every node is in the root context.
  bool is_trivial() const { return contexts_.size() == 1; }
  ContextId size() const { return static_cast<ContextId>(contexts_.size()); }
  const ControlContext& operator[](ContextId id) const { return contexts_[id]; }

  // Where the node runs, and so where a control edge from it is live.
  ContextId of(const Node& node) const { return of_node_[node]; }
  // Where the value is live: its node's context, or an arm if the node is a Switch. A Switch inside
  // an arm of its own predicate always picks the same port, which is then in the Switch's context.
  ContextId of(Output value) const {
    if (!IsSwitch(value.node->op())) return of(*value.node);
    const Arms& arms = arms_[*value.node];
    return value.port == arms.certain_port ? of(*value.node) : arms.first + value.port;
  }
  ContextId FirstArmOf(const Node& switch_node) const { return arms_[switch_node].first; }
  // Whether `outer` is `inner` or one of its ancestors. Logarithmic in the depth.
  bool Encloses(ContextId outer, ContextId inner) const;
  // Whether this is an arm of its own frame's LoopCond: the body (port 1) or the way out (port 0).
  bool IsLoopArm(ContextId id) const;

 private:
  class Finder;
  struct Arms {
    ContextId first = kRootContext;
    int certain_port = -1;
  };

  std::vector<ControlContext> contexts_;
  std::vector<ContextId> jumps_;  // A further ancestor of each context, to climb in few steps.
  NodeMap<ContextId> of_node_;
  NodeMap<Arms> arms_;  // Of a Switch.
};

// Whether the graph has a Switch, Merge, Enter, Exit, NextIteration or LoopCond.
bool HasV1ControlFlow(const Graph& graph);

}  // namespace graft
