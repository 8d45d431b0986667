// One sweep, producers first. A node runs when all its inputs are live, so its context is the
// deepest of theirs, provided that the others enclose it. Only Merge, Exit and ControlTrigger climb
// back out. A frame lies in the deepest context of any of its Enters, so these are held until all
// have been reached.
#include "graft/analysis/control_contexts.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "analysis/ready_queue.h"
#include "graft/ir/traversal.h"
#include "support/strings.h"

namespace graft {
namespace {

using Kind = ControlContext::Kind;

// How far up an arm of the same predicate is looked for. Missing one only gives a deeper context.
constexpr int kLevelsSearched = 32;

std::string_view FrameName(const Node& enter) { return enter.attr("frame_name").string(); }

bool MayForward(Op op) { return op == Op::kIdentity || IsSwitch(op) || IsEnter(op); }

}  // namespace

class ControlContexts::Finder {
 public:
  Finder(const Graph& graph, ControlContexts& result)
      : graph_(graph), result_(result), queue_(graph), forwarded_(graph) {
    result_.of_node_ = NodeMap<ContextId>(graph);
  }

  void Run() {
    for (const Node& node : graph_.nodes()) {
      if (IsEnter(node.op())) ++NameOf(node).num_enters;
    }
    for (const Node& node : graph_.nodes()) {
      if (!queue_.Arrive(node)) continue;
      Reach(node);
      ReachReady();
    }
    while (OpenIncompleteFrame()) ReachReady();
    for (NodeId id = 0; id < graph_.id_limit(); ++id) {
      if (queue_.IsWaiting(id)) PlaceOnCycle(*graph_.node(id));
    }
  }

 private:
  // One name may stand for a frame in each of several outer frames.
  struct Name {
    int num_enters = 0;
    absl::flat_hash_map<ContextId, size_t> entrance_by_outer_frame;
  };
  struct Entrance {
    std::vector<const Node*> held;
    ContextId frame = kRootContext;  // Until it is opened.
  };

  // The Enters of a loop mostly come together.
  Name& NameOf(const Node& enter) {
    const std::string_view name = FrameName(enter);
    if (last_name_ == nullptr || last_name_->first != name) {
      last_name_ = &*names_.try_emplace(name).first;
    }
    return last_name_->second;
  }

  void Reach(const Node& node) { IsEnter(node.op()) ? Hold(node) : Place(node, ContextFor(node)); }

  void ReachReady() {
    while (const Node* node = queue_.Pop()) Reach(*node);
  }

  const ControlContext& context(ContextId id) const { return result_.contexts_[id]; }

  ContextId AddContext(Kind kind, ContextId parent) {
    const ContextId id = result_.size();
    std::vector<ContextId>& jumps = result_.jumps_;
    // Two jumps of one length make one of twice that, as in a skew binary number.
    const ContextId once = jumps[parent];
    const ContextId twice = jumps[once];
    const bool is_even =
        context(parent).depth - context(once).depth == context(once).depth - context(twice).depth;
    jumps.push_back(is_even ? twice : parent);

    ControlContext& added = result_.contexts_.emplace_back();
    added.kind = kind;
    added.parent = parent;
    added.frame = kind == Kind::kFrame ? id : context(parent).frame;
    added.depth = context(parent).depth + 1;
    return id;
  }

  ContextId AddIrregular(ContextId parent, const Node& cause) {
    const ContextId id = AddContext(Kind::kIrregular, parent);
    result_.contexts_[id].cause = &cause;
    return id;
  }

  // The context in which both hold.
  ContextId Both(ContextId a, ContextId b, const Node& node) {
    if (a == kRootContext || a == b) return b;
    return b == kRootContext ? a : Conjunction(a, b, node);
  }

  ContextId Conjunction(ContextId a, ContextId b, const Node& node) {
    if (context(a).depth < context(b).depth) std::swap(a, b);
    if (result_.Encloses(b, a)) return a;
    const auto [found, is_new] = conjunctions_.try_emplace(std::pair(a, b));
    if (is_new) found->second = AddIrregular(a, node);
    return found->second;
  }

  ContextId WhereAllInputsAreLive(const Node& node) {
    ContextId all = kRootContext;
    for (const Edge& edge : node.input_edges()) all = Both(all, result_.of(edge.source()), node);
    for (const ControlEdge& edge : node.control_inputs()) {
      all = Both(all, result_.of(edge.producer()), node);
    }
    return all;
  }

  // A Merge runs when any data input is live, whatever its control inputs are.
  ContextId WhereAnyInputIsLive(const Node& merge) {
    std::vector<ContextId>& inputs = scratch_;
    inputs.clear();
    for (const Edge& edge : merge.input_edges()) {
      if (!IsBackEdge(edge.producer(), merge)) inputs.push_back(result_.of(edge.source()));
    }
    if (inputs.empty()) return AddIrregular(kRootContext, merge);
    std::ranges::sort(inputs);
    inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());

    const ContextId first = inputs.front();
    if (std::ranges::all_of(inputs, [&](ContextId id) { return result_.Encloses(first, id); })) {
      return first;
    }
    const ControlContext& arm = context(first);
    const bool joins_all_arms = arm.port == 0 && std::cmp_equal(inputs.size(), arm.num_arms) &&
                                inputs.back() == first + inputs.size() - 1;
    return joins_all_arms ? arm.parent : AddIrregular(arm.frame, merge);
  }

  ContextId AfterLoop(const Node& exit) {
    const ContextId inside = WhereAllInputsAreLive(exit);
    const ContextId frame = context(inside).frame;
    if (frame == kRootContext) return AddIrregular(inside, exit);
    result_.contexts_[frame].exits.push_back(&exit);
    const bool leaves_once = result_.IsLoopArm(inside) && context(inside).port == 0;
    return leaves_once ? context(frame).parent : AddIrregular(context(frame).parent, exit);
  }

  // A ControlTrigger runs even if its inputs are dead.
  ContextId FrameOfInputs(const Node& trigger) {
    ContextId frame = kRootContext;
    for (const ControlEdge& edge : trigger.control_inputs()) {
      frame = Both(frame, context(result_.of(edge.producer())).frame, trigger);
    }
    return frame;
  }

  ContextId ContextFor(const Node& node) {
    if (IsMerge(node.op())) return WhereAnyInputIsLive(node);
    if (IsExit(node.op())) return AfterLoop(node);
    if (node.op() == Op::kControlTrigger) return FrameOfInputs(node);
    return WhereAllInputsAreLive(node);
  }

  Output Original(Output value) const {
    const Output original = forwarded_[*value.node];
    return original ? original : value;
  }

  void NoteForwarding(const Node& node) {
    if (IsEnter(node.op()) && !node.attr("is_constant").boolean()) return;
    // Two reads of a ref may differ.
    if (!node.input(0).is_ref()) forwarded_[node] = Original(node.input(0));
  }

  // The gradient of a loop in a branch switches again on that branch's predicate.
  int PortTakenIn(ContextId id, Output predicate, int num_arms) const {
    for (int level = 0; level < kLevelsSearched && id != kRootContext; ++level) {
      const ControlContext& arm = context(id);
      if (arm.predicate == predicate && arm.num_arms == num_arms) return arm.port;
      id = arm.parent;
    }
    return -1;
  }

  Arms ArmsOf(const Node& node, ContextId parent) {
    const Output predicate = Original(node.input(1));
    const auto [found, is_new] =
        arms_.try_emplace(std::tuple(parent, predicate, node.num_outputs()));
    if (!is_new) return found->second;
    found->second = {result_.size(), PortTakenIn(parent, predicate, node.num_outputs())};
    for (int port = 0; port < node.num_outputs(); ++port) {
      ControlContext& arm = result_.contexts_[AddContext(Kind::kArm, parent)];
      arm.predicate = predicate;
      arm.port = port;
      arm.num_arms = node.num_outputs();
    }
    return found->second;
  }

  void Place(const Node& node, ContextId id) {
    result_.of_node_[node] = id;
    if (MayForward(node.op())) NoteForwarding(node);
    if (IsSwitch(node.op())) result_.arms_[node] = ArmsOf(node, id);
    if (IsNextIteration(node.op()) && context(id).frame != kRootContext) {
      result_.contexts_[context(id).frame].next_iterations.push_back(&node);
    }
    queue_.Finish(node);
  }

  // Only in a graph that does not verify.
  void PlaceOnCycle(const Node& node) {
    const ContextId id = result_.of_node_[node] = AddIrregular(kRootContext, node);
    if (IsSwitch(node.op())) result_.arms_[node] = ArmsOf(node, id);
  }

  void Hold(const Node& enter) {
    const ContextId outside = result_.of_node_[enter] = WhereAllInputsAreLive(enter);
    Name& name = NameOf(enter);
    const auto [found, is_new] =
        name.entrance_by_outer_frame.try_emplace(context(outside).frame, entrances_.size());
    if (is_new) entrances_.emplace_back();
    Entrance& entrance = entrances_[found->second];
    if (entrance.frame != kRootContext) return Admit(enter, entrance.frame);
    entrance.held.push_back(&enter);
    if (std::cmp_equal(entrance.held.size(), name.num_enters)) Open(entrance);
  }

  void Open(Entrance& entrance) {
    ContextId parent = kRootContext;
    for (const Node* enter : entrance.held) parent = Both(parent, result_.of(*enter), *enter);
    entrance.frame = AddContext(Kind::kFrame, parent);
    result_.contexts_[entrance.frame].frame_name = FrameName(*entrance.held.front());
    for (const Node* enter : entrance.held) Admit(*enter, entrance.frame);
  }

  void Admit(const Node& enter, ContextId frame) {
    result_.contexts_[frame].enters.push_back(&enter);
    Place(enter, Both(frame, result_.of(enter), enter));
  }

  // For frames that share a name, and for an Enter that waits for its own loop.
  bool OpenIncompleteFrame() {
    for (; first_closed_ < entrances_.size(); ++first_closed_) {
      if (entrances_[first_closed_].frame != kRootContext) continue;
      Open(entrances_[first_closed_]);
      return true;
    }
    return false;
  }

  const Graph& graph_;
  ControlContexts& result_;
  ReadyQueue queue_;
  NodeMap<Output> forwarded_;  // The value that a node only hands on.
  std::vector<ContextId> scratch_;
  TextMap<Name> names_;
  TextMap<Name>::value_type* last_name_ = nullptr;
  std::vector<Entrance> entrances_;
  size_t first_closed_ = 0;
  absl::flat_hash_map<std::tuple<ContextId, Output, int>, Arms> arms_;
  absl::flat_hash_map<std::pair<ContextId, ContextId>, ContextId> conjunctions_;
};

ControlContexts::ControlContexts(const Graph& graph) : contexts_(1), jumps_(1, kRootContext) {
  if (HasV1ControlFlow(graph)) Finder(graph, *this).Run();
}

bool ControlContexts::Encloses(ContextId outer, ContextId inner) const {
  if (outer == kRootContext) return true;
  const int depth = contexts_[outer].depth;
  while (contexts_[inner].depth > depth) {
    inner = contexts_[jumps_[inner]].depth >= depth ? jumps_[inner] : contexts_[inner].parent;
  }
  return inner == outer;
}

bool ControlContexts::IsLoopArm(ContextId id) const {
  const ControlContext& arm = contexts_[id];
  return arm.kind == Kind::kArm && arm.predicate.node->op() == Op::kLoopCond &&
         contexts_[arm.parent].kind == Kind::kFrame && of(*arm.predicate.node) == arm.parent;
}

bool HasV1ControlFlow(const Graph& graph) { return graph.has_v1_control_flow(); }

}  // namespace graft
