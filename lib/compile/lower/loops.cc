// While. The body is lowered on the guess that parts of the state do not vary, and again with each
// part that did, until the guess holds. A part only ever goes from fixed to varying to blocked, so
// this ends; most loops take one or two rounds. A loop whose shapes change is unrolled instead, if
// its condition is known at compile time on every turn.
#include <algorithm>
#include <utility>

#include "compile/lower/interpreter.h"
#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"

namespace graft::compile::lowering {

struct Interpreter::Loop {
  size_t num_operands() const { return node.num_inputs(); }

  // Whether something that is used after the loop is blocked in `after` alone.
  bool Blocks(const State& before, const State& after) const {
    for (size_t part = 0; part < before.size(); ++part) {
      if (part < num_operands() && (std::cmp_greater_equal(part, node.num_outputs()) ||
                                    node.output(static_cast<int>(part)).uses().empty())) {
        continue;
      }
      if (std::holds_alternative<Blocked>(after[part]) &&
          !std::holds_alternative<Blocked>(before[part])) {
        return true;
      }
    }
    return false;
  }

  // A first guess, which saves a round: what the body computes itself, it changes.
  Forms GuessForms(const State& state, const Boundary& boundary) const {
    Forms forms(state.size());
    for (size_t part = 0; part < boundary.results.size(); ++part) {
      const Node& source = *SkipIdentities(boundary.results[part]->input(0)).node;
      if (&source == boundary.arguments[part] || !CalledFunctions(source).empty()) continue;
      const std::optional<Form> form = FormOf(state[part]);
      if (form && IsRunTimeType(form->dtype)) forms[part] = form;
    }
    return forms;
  }

  const Node& node;
  const Graph& condition;
  const Graph& body;
};

absl::StatusOr<Data> Interpreter::While(const Node& node, const Data& inputs) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
  const Loop loop = {.node = node, .condition = *bodies[0], .body = *bodies[1]};
  const State initial = Capture(inputs);

  const bool is_constant = std::ranges::all_of(
      inputs, [](const Datum& input) { return std::holds_alternative<Tensor>(input); });
  std::optional<State> final;
  if (is_constant) {
    GRAFT_ASSIGN_OR_RETURN(final, Unroll(loop, initial));
  }
  if (!final) {
    GRAFT_ASSIGN_OR_RETURN(final, Roll(loop, initial));
    if (!is_constant && loop.Blocks(initial, *final)) {
      GRAFT_ASSIGN_OR_RETURN(std::optional<State> unrolled, Unroll(loop, initial));
      if (unrolled) final = std::move(unrolled);
    }
  }
  return Resume(*std::move(final), loop.num_operands());
}

// Leaves the cells as the condition does.
absl::StatusOr<Datum> Interpreter::Test(const Loop& loop, const State& state) {
  GRAFT_ASSIGN_OR_RETURN(const Data results,
                         Run(loop.condition, Resume(state, loop.num_operands())));
  return Truth(loop.node, results[0]);
}

absl::StatusOr<Interpreter::State> Interpreter::Turn(const Loop& loop, const State& state) {
  const Data operands = Resume(state, loop.num_operands());
  GRAFT_ASSIGN_OR_RETURN(Data results, Run(loop.body, operands));
  // A body in the form for XLA does not return its resources.
  results.insert(results.end(), operands.begin() + std::ssize(results), operands.end());
  return Capture(std::move(results));
}

// Giving up leaves some turns' checks in the program. They are harmless, as the loop makes the
// same.
absl::StatusOr<std::optional<Interpreter::State>> Interpreter::Unroll(const Loop& loop,
                                                                      State state) {
  for (int turn = 0; turn <= kMaxUnrolledTurns; ++turn) {
    GRAFT_ASSIGN_OR_RETURN(const Datum goes_on, Test(loop, state));
    const auto* known = std::get_if<Tensor>(&goes_on);
    if (known == nullptr) break;
    state.resize(loop.num_operands());
    state = Capture(std::move(state));
    if (known->GetInteger(0) == 0) return std::optional(std::move(state));
    GRAFT_ASSIGN_OR_RETURN(State next, Turn(loop, state));
    if (loop.Blocks(state, next)) break;
    state = std::move(next);
  }
  return std::optional<State>();
}

// The state as a new block sees it.
Interpreter::State Interpreter::OpenLoopBlock(const State& state, const Forms& forms) {
  const Values parameters = builder_.OpenBlock(Carriers(state, forms), /*is_loop=*/true);
  return WithCarriers(state, forms, parameters);
}

Values Interpreter::Carriers(const State& state, const Forms& forms) {
  Values carriers;
  for (size_t part = 0; part < forms.size(); ++part) {
    if (forms[part]) carriers.push_back(Carrier(builder_, state[part], *forms[part]));
  }
  return carriers;
}

Interpreter::State Interpreter::WithCarriers(State state, const Forms& forms,
                                             const Values& carriers) {
  auto carrier = carriers.begin();
  for (size_t part = 0; part < forms.size() && carrier != carriers.end(); ++part) {
    if (forms[part]) state[part] = Carried(state[part], *carrier++);
  }
  return state;
}

// Makes room in one part of the state for what a turn left there. True if that calls for a round.
bool Interpreter::Widen(const Loop& loop, size_t part, const Datum& after, Datum& before,
                        std::optional<Form>& form) {
  const bool was_blocked = std::holds_alternative<Blocked>(before);
  const std::variant<Datum, Form> common = Reconcile(loop.node, part, {before, after});
  if (const auto* needed = std::get_if<Form>(&common)) {
    // A list that had no items gets them now, so that the next round is held to their shape.
    before = Carried(before, Carrier(builder_, before, *needed));
    return std::exchange(form, *needed) != *needed;
  }
  const Datum& datum = *std::get_if<Datum>(&common);
  if (!std::holds_alternative<Blocked>(datum)) return false;
  before = datum;
  form.reset();
  return !was_blocked;
}

absl::StatusOr<Interpreter::State> Interpreter::Roll(const Loop& loop, State state) {
  GRAFT_ASSIGN_OR_RETURN(const Schedule* schedule, ScheduleOf(loop.body));
  Forms forms = loop.GuessForms(state, schedule->boundary);
  Block body;
  State after;
  for (bool again = true; std::exchange(again, false);) {
    GRAFT_ASSIGN_OR_RETURN(after, Turn(loop, OpenLoopBlock(state, forms)));
    body = builder_.CloseBlock();
    for (size_t part = 0; part < state.size(); ++part) {
      again |= Widen(loop, part, after[part], state[part], forms[part]);
    }
  }
  body.results = Carriers(after, forms);

  const State tested = OpenLoopBlock(state, forms);
  GRAFT_ASSIGN_OR_RETURN(Datum goes_on, Test(loop, tested));
  Block condition = builder_.CloseBlock();
  const auto first_cell = tested.begin() + static_cast<int64_t>(loop.num_operands());
  if (!std::equal(first_cell, tested.end(), cells_.contents().begin())) {
    Data causes = cells_.contents();
    causes.push_back(goes_on);
    const std::optional<Blocked> earlier = obstacles_.Among(causes);
    goes_on = earlier ? *earlier
                      : obstacles_.Add(loop.node, Unimplemented("whose condition changes state"));
  }
  if (std::holds_alternative<Blocked>(goes_on)) {
    for (size_t part = 0; part < state.size(); ++part) {
      if (forms[part] || part == loop.num_operands() + Cells::kEffects.cell) {
        state[part] = *obstacles_.Among(Data{state[part], goes_on});
      }
    }
    return state;
  }
  condition.results = {Carrier(builder_, goes_on, {})};
  const Values results =
      builder_.Loop(Carriers(state, forms), std::move(condition), std::move(body));
  return WithCarriers(std::move(state), forms, results);
}

}  // namespace graft::compile::lowering
