#include "passes/functionalize/nesting.h"

#include <algorithm>

#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"

namespace graft::functionalize {

Nesting::Nesting(const Graph& graph, bool is_function)
    : contexts_(graph), members_(contexts_.size()), of_node_(graph), dead_(graph) {
  FindConstructs();
  involved_.reserve(graph.num_nodes());
  for (const Node& node : graph.nodes()) {
    const bool is_trigger = node.op() == Op::kControlTrigger;
    const ContextId id = is_trigger ? ContextOfTrigger(node) : contexts_.of(node);
    if (id == kRootContext && !is_trigger && !IsV1ControlFlow(node.op())) continue;
    involved_.emplace_back(&node);
    dead_.insert(node);
    Place(node, id);
  }
  FindLive(is_function);
}

void Nesting::FindConstructs() {
  constructs_.resize(contexts_.size());
  bodies_.resize(contexts_.size());
  for (ContextId id = 0; id < contexts_.size(); ++id) {
    const ControlContext& context = contexts_[id];
    const bool is_loop_arm = contexts_.IsLoopArm(id);
    constructs_[id] = is_loop_arm ? context.parent : id - context.port;
    if (is_loop_arm && context.port == 1) bodies_[context.parent] = id;
  }
}

// Gradient loops gather a turn's stack operations in a trigger, which belongs to that turn.
ContextId Nesting::ContextOfTrigger(const Node& trigger) const {
  const ContextId frame = contexts_.of(trigger);
  const ContextId body = BodyOf(frame);
  for (const ControlEdge& edge : trigger.control_inputs()) {
    if (body != kRootContext && contexts_.Encloses(body, contexts_.of(edge.producer())))
      return body;
  }
  return frame;
}

void Nesting::FindLive(bool is_function) {
  const auto is_root = [&](const Node& node) {
    if (node.op() == Op::kRetval || node.is_control_result() || node.is_pinned()) return true;
    // What waits for a Switch is outside its arms, and so may not be involved.
    if (IsSwitch(node.op())) {
      return std::ranges::any_of(node.control_outputs(),
                                 [&](const ControlEdge& edge) { return is_live(edge.consumer()); });
    }
    return of(node) == kRootContext ||
           (is_function && (HasEffects(node) || node.op() == Op::kLoopCond));
  };
  std::vector<const Node*> pending;
  const auto revive = [&](const Node& node) {
    if (is_live(node)) return;
    dead_.erase(node);
    pending.emplace_back(&node);
  };
  for (const Node* root : involved_) {
    if (!is_live(*root) && is_root(*root)) revive(*root);
    while (!pending.empty()) {
      const Node& node = *pending.back();
      pending.pop_back();
      ForEachProducer(node, revive);
    }
  }
}

ContextId Nesting::of(Output value) const {
  if (!IsSwitch(value.node->op())) return of(*value.node);
  const Construct conditional = added_switches_[*value.node];
  return conditional != kRootContext ? conditional + value.port : contexts_.of(value);
}

void Nesting::Place(const Node& node, ContextId id) {
  of_node_[node] = id;
  if (id != kRootContext) members_[id].push_back(&node);
}

void Nesting::PlaceSwitch(const Node& node, Construct conditional) {
  added_switches_[node] = conditional;
  Place(node, contexts_[conditional].parent);
}

bool Nesting::HasEffects(const Node& node) const {
  return !OnlyForwards(node) && HasState(node) && !pure_.contains(node);
}

Construct Nesting::JoinedBy(const Node& node) const {
  if (!IsMerge(node.op())) return kRootContext;
  for (const Edge& edge : node.input_edges()) {
    const ContextId arm = of(edge.source());
    if (IsBranch(arm) && contexts_[arm].parent == of(node)) return ConstructOf(arm);
  }
  return kRootContext;
}

bool Nesting::IsEntrance(const Node& node, Construct construct) const {
  if (!IsSwitch(node.op())) return of(node) == construct && IsInvariantEnter(node);
  return added_switches_[node] == construct || ConstructOf(contexts_.FirstArmOf(node)) == construct;
}

bool IsLoopVariable(const Node& node) {
  return IsMerge(node.op()) && std::ranges::any_of(node.input_edges(), [&](const Edge& edge) {
           return IsBackEdge(edge.producer(), node);
         });
}

const Node& EnterOf(const Node& variable) {
  return *variable.input(IsNextIteration(variable.input(0).node->op()) ? 1 : 0).node;
}

const Node& NextIterationOf(const Node& variable) {
  return *variable.input(IsNextIteration(variable.input(0).node->op()) ? 0 : 1).node;
}

void SortById(std::vector<const Node*>& nodes) {
  const auto is_older = [](const Node* a, const Node* b) { return a->id() < b->id(); };
  if (!std::ranges::is_sorted(nodes, is_older)) std::ranges::sort(nodes, is_older);
}

const Node& SourceOfExit(const Nesting& nesting, const Node& exit) {
  const Construct loop = nesting.ConstructOf(nesting.of(exit.input(0)));
  const Node* node = exit.input(0).node;
  while (node->op() == Op::kIdentity || node->op() == Op::kRefIdentity ||
         (IsSwitch(node->op()) && nesting.IsEntrance(*node, loop))) {
    if (nesting.ConstructOf(nesting.of(node->input(0))) != loop) break;
    node = node->input(0).node;
  }
  return *node;
}

}  // namespace graft::functionalize
