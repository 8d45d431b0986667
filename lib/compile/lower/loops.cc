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

// A loop that is not yet part of the program.
struct Interpreter::Draft {
  State state;  // Before the first turn, except for the parts that are blocked.
  Forms forms = {};
  Block body = {};
  std::optional<Block> condition = {};  // None if it is blocked.
};

absl::StatusOr<Data> Interpreter::While(const Node& node, const Data& inputs) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
  const Loop loop = {.node = node, .condition = *bodies[0], .body = *bodies[1]};
  const State initial = Capture(inputs);

  const bool is_constant = std::ranges::all_of(
      inputs, [](const Datum& input) { return std::holds_alternative<Tensor>(input); });
  std::optional<State> unrolled;
  if (is_constant) {
    GRAFT_ASSIGN_OR_RETURN(unrolled, Unroll(loop, initial));
    if (unrolled) return Resume(*std::move(unrolled), loop.num_operands());
  }
  Draft draft = {.state = initial};
  GRAFT_RETURN_IF_ERROR(DraftBody(loop, draft));
  GRAFT_RETURN_IF_ERROR(DraftCondition(loop, draft));
  if (!is_constant && loop.Blocks(initial, draft.state)) {
    GRAFT_ASSIGN_OR_RETURN(unrolled, Unroll(loop, initial));
    if (unrolled) return Resume(*std::move(unrolled), loop.num_operands());
  }
  if (draft.condition) {
    const Values results = builder_.Loop(Carriers(draft.state, draft.forms),
                                         *std::move(draft.condition), std::move(draft.body));
    draft.state = WithCarriers(std::move(draft.state), draft.forms, results);
  }
  return Resume(std::move(draft.state), loop.num_operands());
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
    before =
        Carried(before == Datum(Absent()) ? after : before, Carrier(builder_, before, *needed));
    return std::exchange(form, *needed) != *needed;
  }
  const Datum& datum = *std::get_if<Datum>(&common);
  if (!std::holds_alternative<Blocked>(datum)) return false;
  before = datum;
  form.reset();
  return !was_blocked;
}

absl::Status Interpreter::DraftBody(const Loop& loop, Draft& draft) {
  GRAFT_ASSIGN_OR_RETURN(const Schedule* schedule, ScheduleOf(loop.body));
  draft.forms = loop.GuessForms(draft.state, schedule->boundary);
  State after;
  for (bool again = true; std::exchange(again, false);) {
    ++optional_nesting_;
    GRAFT_ASSIGN_OR_RETURN(after, Turn(loop, OpenLoopBlock(draft.state, draft.forms)));
    --optional_nesting_;
    draft.body = builder_.CloseBlock();
    for (size_t part = 0; part < draft.state.size(); ++part) {
      again |= Widen(loop, part, after[part], draft.state[part], draft.forms[part]);
    }
  }
  draft.body.results = Carriers(after, draft.forms);
  return absl::OkStatus();
}

absl::Status Interpreter::DraftCondition(const Loop& loop, Draft& draft) {
  const State tested = OpenLoopBlock(draft.state, draft.forms);
  GRAFT_ASSIGN_OR_RETURN(const Datum goes_on, Test(loop, tested));
  Block condition = builder_.CloseBlock();

  Data causes = {goes_on};
  for (size_t part = loop.num_operands(); part < tested.size(); ++part) {
    const Datum& contents = cells_.contents()[part - loop.num_operands()];
    if (contents == tested[part]) continue;
    causes.push_back(std::holds_alternative<Blocked>(contents)
                         ? contents
                         : obstacles_.Add(loop.node, Unimplemented("whose condition assigns")));
  }
  const std::optional<Blocked> blocked = obstacles_.Among(causes);
  if (!blocked) {
    condition.results = {Carrier(builder_, goes_on, {})};
    draft.condition = std::move(condition);
    return absl::OkStatus();
  }
  for (size_t part = 0; part < draft.state.size(); ++part) {
    if (draft.forms[part] || part == loop.num_operands() + Cells::kEffects.cell) {
      draft.state[part] = *obstacles_.Among(Data{draft.state[part], *blocked});
    }
  }
  return absl::OkStatus();
}

}  // namespace graft::compile::lowering
