#include "passes/functionalize/check.h"

#include <algorithm>
#include <vector>

#include "graft/ir/purity.h"
#include "graft/support/status.h"

namespace graft::functionalize {
namespace {

// Each branch of a Case takes every operand, so a few bytes could ask for a vast library.
constexpr int kMaxBranches = 1024;

class Checker {
 public:
  Checker(const Graph& graph, const Nesting& nesting)
      : nesting_(nesting), contexts_(nesting.contexts()), repeatable_(graph) {}

  absl::Status Run() {
    for (ContextId id = 0; id < contexts_.size(); ++id) GRAFT_RETURN_IF_ERROR(CheckContext(id));
    const bool any_test_has_effects = FindTestsWithEffects();
    for (const Node* node : nesting_.involved()) {
      if (!nesting_.is_live(*node)) continue;
      GRAFT_RETURN_IF_ERROR(CheckPlace(*node));
      GRAFT_RETURN_IF_ERROR(CheckRole(*node));
      if (any_test_has_effects) GRAFT_RETURN_IF_ERROR(CheckValuesFromTest(*node));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CheckContext(ContextId id) const {
    const ControlContext& context = contexts_[id];
    if (contexts_.IsLoopArm(id) && context.port == 1 && nesting_.BodyOf(context.parent) != id) {
      return InvalidArgument(*context.predicate.node, ": the loop '",
                             contexts_[context.parent].frame_name, "' has a second LoopCond");
    }
    if (context.kind == ControlContext::Kind::kFrame) return CheckFrame(context);
    if (context.kind != ControlContext::Kind::kIrregular) return absl::OkStatus();
    const Node& node = *context.cause;
    if (IsMerge(node.op())) {
      return InvalidArgument(node, ": its inputs are not the arms of one Switch predicate");
    }
    if (IsExit(node.op())) {
      return InvalidArgument(node, ": it does not read port 0 of a Switch on a loop's LoopCond");
    }
    return InvalidArgument(node, ": it needs inputs from two branches or loops, of which neither ",
                           "contains the other");
  }

  // The Enters that are left must be enough to keep the loop in its branch.
  absl::Status CheckFrame(const ControlContext& frame) const {
    const Node* stray = nullptr;
    for (const Node* enter : frame.enters) {
      if (!nesting_.is_live(*enter)) continue;
      bool is_tied =
          !nesting_.IsBranch(frame.parent) || nesting_.of(enter->input(0)) == frame.parent;
      for (const ControlEdge& edge : enter->control_inputs()) {
        is_tied |= nesting_.of(edge.producer()) == frame.parent;
      }
      if (is_tied) return absl::OkStatus();
      stray = enter;
    }
    if (stray == nullptr) return absl::OkStatus();
    return InvalidArgument(*stray, ": it runs outside ", Describe(frame.parent),
                           ", but an unused Enter of its loop runs inside");
  }

  absl::Status CheckPlace(const Node& node) const {
    const ContextId id = nesting_.of(node);
    const bool is_inside = id != kRootContext && !IsGraphInput(node);
    if (node.op() == Op::kRetval && is_inside) {
      return InvalidArgument(node, ": its value, '", node.input(0), "', exists only inside ",
                             Describe(id), ", so it cannot be fetched or returned");
    }
    if (node.is_pinned() && (is_inside || IsSwitch(node.op()))) {
      return InvalidArgument(node, ": it cannot be fetched, since its value exists only inside ",
                             Describe(is_inside ? id : nesting_.of(node.output())));
    }
    const bool is_leaving_loop = contexts_.IsLoopArm(id) && contexts_[id].port == 0;
    if (is_leaving_loop && node.op() != Op::kIdentity && node.op() != Op::kRefIdentity) {
      return Unimplemented(node, ": only Identity may stand between a loop's Switch and its Exit");
    }
    return absl::OkStatus();
  }

  std::string Describe(ContextId id) const {
    if (nesting_.IsBranch(id)) return Cat("a branch on '", contexts_[id].predicate, "'");
    return Cat("the loop '", contexts_[nesting_.ConstructOf(id)].frame_name, "'");
  }

  absl::Status CheckRole(const Node& node) const {
    if (IsSwitch(node.op()) && node.num_outputs() > kMaxBranches) {
      return LimitExceeded(node, ": it has more than ", kMaxBranches, " branches");
    }
    if (IsLoopVariable(node)) return CheckLoopVariable(node);
    if (IsMerge(node.op())) return CheckMerge(node);
    if (IsEnter(node.op())) return CheckEnter(node);
    if (IsNextIteration(node.op())) return CheckOnlyFeedsLoopVariables(node);
    if (IsExit(node.op())) return CheckExit(node);
    if (node.op() == Op::kControlTrigger) return CheckTrigger(node);
    return absl::OkStatus();
  }

  absl::Status CheckLoopVariable(const Node& merge) const {
    if (merge.num_inputs() != 2 || !IsEnter(EnterOf(merge).op()) ||
        IsInvariantEnter(EnterOf(merge))) {
      return InvalidArgument(merge,
                             ": a loop's Merge must have two inputs, a NextIteration and an ",
                             "Enter that is not constant");
    }
    const ContextId frame = nesting_.of(merge);
    const ContextId next = nesting_.of(NextIterationOf(merge));
    if (next != frame && next != nesting_.BodyOf(frame)) {
      return InvalidArgument(NextIterationOf(merge), ": it does not run once in each turn of ",
                             Describe(frame));
    }
    if (merge.num_outputs() == 1) return absl::OkStatus();
    for (const Edge& use : merge.output(1).uses()) {
      if (!nesting_.is_live(use.consumer())) continue;
      return Unimplemented(use.consumer(), ": it reads the value_index of a loop's Merge");
    }
    return absl::OkStatus();
  }

  // Each arm gives one input. One more, from outside the arms, stands for those that give none:
  // that is what feeding a tensor inside an arm leaves.
  absl::Status CheckMerge(const Node& merge) const {
    const Construct conditional = nesting_.JoinedBy(merge);
    std::vector<ContextId> sources;
    bool are_all_equal = true;
    for (const Edge& edge : merge.input_edges()) {
      const ContextId id = sources.emplace_back(nesting_.of(edge.source()));
      are_all_equal &= edge.source() == merge.input(0);
      if (id == nesting_.of(merge)) continue;
      if (conditional == kRootContext || nesting_.ConstructOf(id) != conditional) {
        return InvalidArgument(merge, ": its inputs are not the arms of one Switch predicate");
      }
    }
    std::ranges::sort(sources);
    const bool is_race = std::ranges::adjacent_find(sources) != sources.end() ||
                         merge.num_inputs() > contexts_[conditional].num_arms;
    if (are_all_equal || !is_race) return absl::OkStatus();
    return InvalidArgument(merge,
                           ": no Switch chooses between its inputs, so its value depends on ",
                           "which arrives first");
  }

  absl::Status CheckEnter(const Node& enter) const {
    const ContextId body = nesting_.BodyOf(nesting_.of(enter));
    if (body == kRootContext || !nesting_.is_live(*contexts_[body].predicate.node)) {
      return InvalidArgument(enter, ": ", Describe(nesting_.of(enter)),
                             " has no LoopCond that drives a Switch");
    }
    return IsInvariantEnter(enter) ? absl::OkStatus() : CheckOnlyFeedsLoopVariables(enter);
  }

  absl::Status CheckOnlyFeedsLoopVariables(const Node& node) const {
    const Node* other = nullptr;
    ForEachConsumer(node, [&](const Node& consumer) {
      if (nesting_.is_live(consumer) && !IsLoopVariable(consumer)) other = &consumer;
    });
    if (other == nullptr && nesting_.of(node) != kRootContext) return absl::OkStatus();
    if (other == nullptr) return InvalidArgument(node, ": it is not in a loop");
    return InvalidArgument(node, ": only a loop's Merge may use it, but '", other->name(),
                           "' does");
  }

  absl::Status CheckExit(const Node& exit) const {
    const Node& source = SourceOfExit(nesting_, exit);
    if (IsLoopVariable(source) || IsInvariantEnter(source)) return absl::OkStatus();
    return Unimplemented(exit, ": its value comes from '", source.name(),
                         "', which is not a variable of the loop");
  }

  absl::Status CheckTrigger(const Node& trigger) const {
    for (const ControlEdge& edge : trigger.control_outputs()) {
      const Node& consumer = edge.consumer();
      if (!nesting_.is_live(consumer) || IsNextIteration(consumer.op()) ||
          nesting_.of(trigger) == contexts_.of(trigger) ||
          contexts_.Encloses(nesting_.of(trigger), nesting_.of(consumer))) {
        continue;
      }
      return Unimplemented(trigger, ": it makes '", consumer.name(),
                           "' wait for a loop's body from outside that body");
    }
    return absl::OkStatus();
  }

  // A loop's test is what runs in its frame but outside its body. Returns whether any has effects.
  bool FindTestsWithEffects() {
    test_has_effects_.resize(contexts_.size());
    std::vector<bool> has_effects(contexts_.size());
    const auto is_effect = [&](const Node* node) {
      return nesting_.is_live(*node) && nesting_.CannotRepeat(*node);
    };
    for (ContextId id = 0; id < contexts_.size(); ++id) {
      if (contexts_[id].frame == kRootContext) continue;
      has_effects[id] = test_has_effects_[id] =
          std::ranges::any_of(nesting_.members(id), is_effect);
    }
    bool is_found = false;
    for (ContextId id = contexts_.size() - 1; id > kRootContext; --id) {
      if (!has_effects[id]) continue;
      is_found |= nesting_.IsLoop(id) && test_has_effects_[id];
      has_effects[contexts_[id].parent] = true;
      if (!contexts_.IsLoopArm(id)) test_has_effects_[contexts_[id].parent] = true;
    }
    return is_found;
  }

  // While passes nothing from its condition to its body, which has to compute such values again.
  absl::Status CheckValuesFromTest(const Node& node) {
    for (const Edge& edge : node.input_edges()) {
      const ContextId frame = nesting_.of(edge.source());
      if (!nesting_.IsLoop(frame) || !test_has_effects_[frame]) continue;
      const bool is_for_body = IsNextIteration(node.op()) ||
                               contexts_.Encloses(nesting_.BodyOf(frame), nesting_.of(node)) ||
                               (edge.index() == 0 && nesting_.IsEntrance(node, frame));
      if (is_for_body) GRAFT_RETURN_IF_ERROR(CheckRepeatable(edge.producer(), frame));
    }
    return absl::OkStatus();
  }

  absl::Status CheckRepeatable(const Node& start, ContextId frame) {
    std::vector<const Node*> pending = {&start};
    while (!pending.empty()) {
      const Node& node = *pending.back();
      pending.pop_back();
      if (nesting_.of(node) != frame || IsEnter(node.op()) || IsLoopVariable(node)) continue;
      if (!repeatable_.insert(node)) continue;
      if (nesting_.CannotRepeat(node) || IsMerge(node.op()) || IsExit(node.op())) {
        return Unimplemented(node, ": it runs with the test of ", Describe(frame),
                             ", which has side effects, and the loop's body reads its value");
      }
      for (const Edge& edge : node.input_edges()) pending.push_back(&edge.producer());
    }
    return absl::OkStatus();
  }

  const Nesting& nesting_;
  const ControlContexts& contexts_;
  std::vector<bool> test_has_effects_;  // By frame.
  NodeSet repeatable_;
};

}  // namespace

absl::Status CheckConvertible(const Graph& graph, const Nesting& nesting) {
  return Checker(graph, nesting).Run();
}

}  // namespace graft::functionalize
