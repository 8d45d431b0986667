#include "analysis/shape_refiner/functional_ops.h"

#include <algorithm>
#include <utility>

#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"
#include "ops/shape_functions/context/algebra.h"
#include "ops/shape_functions/context/node_inference.h"

namespace graft::internal {
namespace {

using Kind = CallOutcome::Kind;

// A loop whose shapes are still changing after this many turns is taken to change them all.
constexpr int kMaxTurns = 16;

Assumptions AssumptionsOf(const CallOutcome& outcome, std::span<const Facts> operands) {
  Assumptions assumptions;
  for (size_t i = 0; i < outcome.required.size(); ++i) {
    assumptions.Add(operands[i].shape, outcome.required[i].shape);
  }
  return assumptions;
}

bool Contradicts(const ShapeSpec& promised, Shape shape) {
  if (!promised.has_rank() || !shape.has_rank()) return false;
  return !std::ranges::equal(promised.dims(), shape.dims(), [](const DimSpec& spec, Dim dim) {
    if (spec.size < 0) return true;
    // A size that the user has named is meant to vary.
    const bool is_named = dim.is_symbolic() && !LastAtom(dim).name.empty();
    return !is_named && !ProvablyDifferent(spec.size, dim);
  });
}

// TensorFlow makes a loop's first variable a count of its turns, which as a rule nothing else
// reads.
bool HasIdleCounter(const Node& loop, const Graph& body) {
  if (loop.num_outputs() == 0 || !loop.output().uses().empty()) return false;
  for (const Node* node : body.BoundaryNodes()) {
    if (node->op() != Op::kRetval || node->attr("index").integer() != 0) continue;
    const Node& sum = *SkipIdentities(node->input(0)).node;
    if (sum.op() != Op::kAdd && sum.op() != Op::kAddV2) return false;
    const Node& counter = *SkipIdentities(sum.input(0)).node;
    return counter.op() == Op::kArg && counter.attr("index").integer() == 0 &&
           counter.output().uses().has_one() && sum.input(0).uses().has_one() &&
           sum.output().uses().has_one();
  }
  return false;
}

class FunctionalInference {
 public:
  FunctionalInference(ShapeContext& c, std::span<const Facts> operands, CallSummaries& summaries)
      : c_(c),
        node_(c.node()),
        pool_(c.inference().pool),
        outputs_(c.inference().outputs),
        operands_(operands),
        summaries_(summaries) {}

  FunctionalResult Run() && {
    const auto& bodies = summaries_.BodiesOf(node_);
    if (!bodies.ok()) {
      Refuse(std::string(bodies.status().message()));
    } else if (result_.callees.resize(bodies->size()); IsCall(node_.op())) {
      InferCall(*bodies->front());
    } else if (IsWhile(node_.op())) {
      InferLoop(*bodies->front(), *bodies->back());
    } else {
      InferBranches(*bodies);
    }
    if (!result_.is_waiting && result_.failure.empty()) {
      if (!IsCall(node_.op())) KeepPromises();
      for (const Facts& output : outputs_) {
        for (const Dim dim : output.shape.dims()) c_.AsSize(dim);
      }
    }
    return std::move(result_);
  }

 private:
  // A function that is missing may be supplied later, so its node is merely opaque.
  void Refuse(std::string why) {
    const Module& module = node_.graph().module();
    if (std::ranges::all_of(CalledFunctions(node_), [&](const FunctionRef& function) {
          return module.FindFunction(function.name) != nullptr;
        })) {
      result_.failure = std::move(why);
    } else {
      result_.callees.push_back({.failure = std::move(why)});
    }
  }

  CallOutcome Call(size_t index, const Graph& body, std::span<const Facts> arguments) {
    CallOutcome outcome = summaries_.Call(body, arguments);
    FactTable::Callee& callee = result_.callees[index];
    callee = {};
    if (outcome.kind == Kind::kWaiting) result_.is_waiting = true;
    if (outcome.kind == Kind::kDone) callee.body = outcome.summary->table;
    if (outcome.kind == Kind::kFailed) callee.failure = outcome.summary->failure;
    if (outcome.kind == Kind::kRecursive) {
      callee.failure = Cat("function '", body.function_name(), "' is recursive");
    }
    return outcome;
  }

  void InferCall(const Graph& body) {
    if (node_.attr("_disable_call_shape_inference").boolean()) {
      result_.callees[0].failure = "it has _disable_call_shape_inference";
      return;
    }
    const CallOutcome outcome = Call(0, body, operands_);
    if (outcome.kind == Kind::kFailed) result_.failure = outcome.summary->failure;
    if (outcome.kind != Kind::kDone) return;
    // The body runs whenever the call does, so its requirements are the call's.
    for (size_t i = 0; i < outcome.required.size(); ++i) {
      if (outcome.summary->required[i].shape == outcome.summary->arguments[i].shape) continue;
      c_.Unify(operands_[i].shape, outcome.required[i].shape);
    }
    std::ranges::copy(outcome.results, outputs_.begin());
  }

  // The branch that is sure to be taken, or -1.
  int64_t TakenBranch(int64_t count) {
    if (c_.Input(0).rank() != 0) return -1;
    const std::optional<int64_t> selector = c_.InputInt(0);
    if (!selector) return -1;
    if (IsIf(node_.op())) return *selector != 0 ? 0 : 1;
    return *selector >= 0 && *selector < count ? *selector : count - 1;
  }

  // A branch that cannot accept the operands may be one that is never taken with them, so it only
  // counts against the node if all are like that.
  void InferBranches(std::span<const Graph* const> bodies) {
    const int64_t taken = TakenBranch(std::ssize(bodies));
    std::vector<CallOutcome> possible;
    possible.reserve(2);
    std::string failure;
    bool is_opaque = false;
    for (size_t i = 0; i < bodies.size(); ++i) {
      if (taken >= 0 && std::cmp_not_equal(i, taken)) continue;
      CallOutcome outcome = Call(i, *bodies[i], operands_);
      is_opaque |= outcome.kind == Kind::kRecursive;
      if (outcome.kind == Kind::kFailed) failure = outcome.summary->failure;
      if (outcome.kind == Kind::kDone) possible.push_back(std::move(outcome));
    }
    if (result_.is_waiting || is_opaque) return;
    if (possible.empty()) {
      result_.failure = std::move(failure);
      return;
    }
    std::ranges::copy(possible[0].results, outputs_.begin());
    const Assumptions in_first = AssumptionsOf(possible[0], operands_);
    for (size_t i = 1; i < possible.size(); ++i) {
      const Assumptions in_next = AssumptionsOf(possible[i], operands_);
      Joiner joiner = Joiner::ForBranches(pool_, node_);
      joiner.Assume(i == 1 ? &in_first : nullptr, &in_next);
      for (int port = 0; port < node_.num_outputs(); ++port) {
        outputs_[port] =
            joiner.Join(outputs_[port], possible[i].results[port], node_.output(port).dtype());
      }
    }
  }

  // Widens `state` to cover the end of the turn that began with it. Returns whether it changed.
  bool TakeTurn(FactsList& state, const CallOutcome& turn, uint32_t first_symbol) {
    const Assumptions in_turn = AssumptionsOf(turn, state);
    Joiner joiner = Joiner::ForTurn(pool_, node_, first_symbol);
    joiner.Assume(nullptr, &in_turn);
    bool has_changed = false;
    for (size_t i = 0; i < turn.results.size(); ++i) {
      const Facts joined =
          joiner.Join(state[i], turn.results[i], node_.input_type(static_cast<int>(i)));
      has_changed |= joined != std::exchange(state[i], joined);
    }
    return has_changed;
  }

  // A body that cannot accept its operands may never run, so then the results are only unknown.
  void InferLoop(const Graph& condition, const Graph& body) {
    const uint32_t first_symbol = pool_.next_id();
    FactsList state(operands_.begin(), operands_.end());
    // It would be taken to equal any other counter, and undoing that costs a turn.
    if (HasIdleCounter(node_, body)) state[0] = {.shape = state[0].shape};
    for (int turns = 1;; ++turns) {
      const CallOutcome turn = Call(1, body, state);
      if (turn.kind != Kind::kDone) return;
      if (!TakeTurn(state, turn, first_symbol)) break;
      if (turns == kMaxTurns) std::ranges::fill(state, Facts());
    }
    Call(0, condition, state);
    std::copy_n(state.begin(), std::min(state.size(), outputs_.size()), outputs_.begin());
  }

  // `output_shapes` fills in what was not derived, unless any of it is seen to be out of date.
  void KeepPromises() {
    const std::span<const ShapeSpec> promises = node_.attr("output_shapes").shapes();
    if (promises.size() != outputs_.size()) return;
    for (size_t i = 0; i < promises.size(); ++i) {
      if (Contradicts(promises[i], outputs_[i].shape)) return;
      if (IsWhile(node_.op()) && Contradicts(promises[i], operands_[i].shape)) return;
    }
    for (size_t i = 0; i < promises.size(); ++i) {
      const Shape derived = outputs_[i].shape;
      if (derived.is_static() || !promises[i].has_rank()) continue;
      Dims shape = c_.FromSpec(promises[i]);
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis].is_blank()) shape.Set(axis, derived[axis]);
      }
      outputs_[i].shape = pool_.Intern(shape);
    }
  }

  ShapeContext& c_;
  const Node& node_;
  SymbolPool& pool_;
  std::span<Facts> outputs_;
  std::span<const Facts> operands_;
  CallSummaries& summaries_;
  FunctionalResult result_;
};

}  // namespace

FunctionalResult InferFunctional(ShapeContext& c, std::span<const Facts> operands,
                                 CallSummaries& summaries) {
  return FunctionalInference(c, operands, summaries).Run();
}

}  // namespace graft::internal
