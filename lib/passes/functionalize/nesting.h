// Which loop or conditional each node belongs to, kept up to date while a graph is rewritten.
#pragma once

#include <span>
#include <vector>

#include "graft/analysis/control_contexts.h"

namespace graft::functionalize {

// A loop, named by its frame, or all conditionals on one predicate in one context, named by their
// first arm. kRootContext stands for none.
using Construct = ContextId;

class Nesting {
 public:
  // A session runs only what its fetches depend on, but a function runs all of its stateful nodes.
  Nesting(const Graph& graph, bool is_function);

  const ControlContexts& contexts() const { return contexts_; }
  ContextId of(const Node& node) const { return of_node_[node]; }
  ContextId of(Output value) const;
  // Includes nodes that have since been erased.
  std::span<const Node* const> members(ContextId id) const { return members_[id]; }
  // The nodes of the original graph that are inside a construct, or are v1 ops or ControlTriggers,
  // by id. All others are live and stay as they are.
  std::span<const Node* const> involved() const { return involved_; }
  // For nodes that the pass adds.
  void Place(const Node& node, ContextId id);
  void PlaceSwitch(const Node& node, Construct conditional);

  // Whether anything that outlives the pass depends on a node of the original graph.
  bool is_live(const Node& node) const { return !dead_.contains(node); }
  // HasState(), but false for an If or While of this pass whose functions have no effects.
  bool HasEffects(const Node& node) const;
  // Whether it matters how often a node of a loop's test runs.
  bool CannotRepeat(const Node& node) const {
    return HasEffects(node) && node.op() != Op::kReadVariableOp;
  }
  void MarkPure(const Node& node) { pure_.insert(node); }

  Construct ConstructOf(ContextId id) const { return constructs_[id]; }
  bool IsLoop(Construct construct) const {
    return contexts_[construct].kind == ControlContext::Kind::kFrame;
  }
  // Whether this is an arm of a conditional, as opposed to one of a loop.
  bool IsBranch(ContextId id) const { return id != kRootContext && !IsLoop(ConstructOf(id)); }
  // Of a frame; kRootContext if it has no Switch on a LoopCond.
  ContextId BodyOf(ContextId frame) const { return bodies_[frame]; }
  // The conditional that `node` ends, if it is a Merge of arms.
  Construct JoinedBy(const Node& node) const;
  // Whether `node` only lets a value into `construct`: a Switch of it, or an invariant Enter.
  bool IsEntrance(const Node& node, Construct construct) const;
  // Whether waiting for `node` does no more than tie the waiter to `construct`.
  bool IsPivot(const Node& node, Construct construct) const {
    return node.op() == Op::kIdentity && node.control_inputs().empty() &&
           IsEntrance(*node.input(0).node, construct);
  }

 private:
  void FindConstructs();
  ContextId ContextOfTrigger(const Node& trigger) const;
  void FindLive(bool is_function);

  ControlContexts contexts_;
  std::vector<Construct> constructs_;
  std::vector<ContextId> bodies_;
  std::vector<std::vector<const Node*>> members_;
  NodeMap<ContextId> of_node_;
  NodeMap<Construct> added_switches_;  // The conditional of each Switch that the pass adds.
  std::vector<const Node*> involved_;
  NodeSet dead_;
  NodeSet pure_;
};

// The Merge at the top of a loop, which takes a variable's first value or its next one.
bool IsLoopVariable(const Node& node);
// Of such a Merge: its Enter and its NextIteration.
const Node& EnterOf(const Node& variable);
const Node& NextIterationOf(const Node& variable);

inline bool IsInvariantEnter(const Node& node) {
  return IsEnter(node.op()) && node.attr("is_constant").boolean();
}
inline bool OnlyForwards(const Node& node) {
  return IsV1ControlFlow(node.op()) || node.op() == Op::kRefIdentity;
}
inline bool HasConsumers(const Node& node) {
  return node.has_data_uses() || !node.control_outputs().empty();
}

void SortById(std::vector<const Node*>& nodes);

// The Merge or Enter whose last value an Exit hands out; any other node if there is none.
const Node& SourceOfExit(const Nesting& nesting, const Node& exit);

}  // namespace graft::functionalize
