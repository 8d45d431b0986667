// If and Case. Every case is lowered from the same state, and the parts of the state in which they
// then differ become the results of one branch.
#include <algorithm>
#include <utility>

#include "compile/lower/interpreter.h"
#include "graft/ir/calls.h"

namespace graft::compile::lowering {
namespace {

// Whether one value can carry both, as far as `a` says anything.
bool Fits(const Datum& a, const Datum& b) {
  const auto* list = std::get_if<List>(&a);
  const auto* other = std::get_if<List>(&b);
  if (list == nullptr && other == nullptr) return FormOf(a) && FormOf(a) == FormOf(b);
  return list != nullptr && other != nullptr && list->length == other->length &&
         (list->items == nullptr || FormOf(a) == FormOf(b));
}

// The alternative that says most about the value to carry them.
const Datum& Model(const Data& alternatives) {
  const auto rank = [](const Datum& x) { return FormOf(x) ? 2 : (x == Datum(Absent()) ? 0 : 1); };
  return *std::ranges::max_element(alternatives, {}, rank);
}

}  // namespace

Interpreter::State Interpreter::Capture(Data values) const {
  values.insert(values.end(), cells_.contents().begin(), cells_.contents().end());
  return values;
}

Data Interpreter::Resume(State state, size_t num_values) {
  cells_.Restore(Data(state.begin() + static_cast<int64_t>(num_values), state.end()));
  state.resize(num_values);
  return state;
}

// One datum that stands for all the alternatives, or else the form of the value to carry them.
std::variant<Datum, Form> Interpreter::Reconcile(const Node& node, size_t part,
                                                 const Data& alternatives) {
  if (std::ranges::find(alternatives, Datum(Unset())) != alternatives.end()) return Datum(Unset());
  if (const std::optional<Blocked> blocked = obstacles_.Among(alternatives)) return Datum(*blocked);
  if (std::ranges::count(alternatives, alternatives[0]) == std::ssize(alternatives)) {
    return alternatives[0];
  }
  const Datum& model = Model(alternatives);
  // A constant or a handle needs no carrying if the other alternatives are absent.
  if ((std::holds_alternative<Tensor>(model) || std::holds_alternative<Handle>(model)) &&
      std::ranges::all_of(alternatives,
                          [&](const Datum& x) { return x == model || x == Datum(Absent()); })) {
    return model;
  }
  for (const Datum& alternative : alternatives) {
    if (alternative == Datum(Absent()) || Fits(alternative, model)) continue;
    if (std::holds_alternative<Handle>(alternative)) {
      return Datum(obstacles_.Add(node, Unimplemented("that chooses between resources")));
    }
    const std::string name = std::cmp_less(part, node.num_outputs()) ? Cat("result ", part)
                                                                     : "a variable or TensorArray";
    return Datum(obstacles_.Add(
        node, UnknownSize(name, " is either ", Describe(model), " or ", Describe(alternative))));
  }
  const std::optional<Form> form = FormOf(model);
  if (!form) return model;
  if (!IsRunTimeType(form->dtype)) return Datum(obstacles_.Add(node, UnsupportedType(form->dtype)));
  return *form;
}

absl::StatusOr<Data> Interpreter::Branch(const Node& node, const Data& inputs) {
  GRAFT_ASSIGN_OR_RETURN(std::vector<const Graph*> bodies, CalledBodies(node));
  const Data operands(inputs.begin() + 1, inputs.end());
  Datum index = inputs[0];
  if (IsIf(node.op())) {
    index = Truth(node, index);
    std::swap(bodies[0], bodies[1]);  // False is case 0.
  } else if (const std::optional<Form> form = FormOf(index); form && !form->sizes.empty()) {
    index = obstacles_.Add(node, InvalidArgument("the branch index is ", Describe(index)));
  }
  if (const auto* known = std::get_if<Tensor>(&index)) {
    const int64_t taken = known->GetInteger(0);
    return Run(taken >= 0 && taken < std::ssize(bodies) ? *bodies[taken] : *bodies.back(),
               operands);
  }

  const Data cells = cells_.contents();
  std::vector<State> states;
  std::vector<Block> cases;
  for (const Graph* body : bodies) {
    cells_.Restore(cells);
    builder_.OpenBlock({}, /*is_loop=*/false);
    ++optional_nesting_;
    GRAFT_ASSIGN_OR_RETURN(Data results, Run(*body, operands));
    --optional_nesting_;
    cases.push_back(builder_.CloseBlock());
    states.push_back(Capture(std::move(results)));
  }
  return JoinCases(node, index, states, std::move(cases));
}

Data Interpreter::JoinCases(const Node& node, const Datum& index, const std::vector<State>& states,
                            std::vector<Block> cases) {
  const auto* selector = std::get_if<Value>(&index);
  State joined = states[0];  // The shortest: cells that later cases added are theirs alone.
  std::vector<size_t> carried;
  for (size_t part = 0; part < joined.size(); ++part) {
    Data alternatives;
    for (const State& state : states) alternatives.push_back(state[part]);
    const std::variant<Datum, Form> common = Reconcile(node, part, alternatives);
    if (const auto* datum = std::get_if<Datum>(&common)) {
      joined[part] = *datum;
    } else if (selector == nullptr) {
      joined[part] = index;
    } else {
      carried.push_back(part);
      joined[part] = Model(alternatives);
      for (size_t i = 0; i < cases.size(); ++i) {
        cases[i].results.push_back(Carrier(builder_, alternatives[i], *std::get_if<Form>(&common)));
      }
    }
  }
  if (selector != nullptr) {
    const Values results =
        builder_.Branch(builder_.Convert(*selector, DataType::kInt32), std::move(cases));
    for (size_t i = 0; i < std::min(carried.size(), results.size()); ++i) {
      joined[carried[i]] = Carried(joined[carried[i]], results[i]);
    }
  }
  Data outputs = Resume(std::move(joined), node.num_outputs());
  // The cases may hold checks, even if no result is used.
  if (const auto* blocked = std::get_if<Blocked>(&index)) BlockCell(Cells::kEffects, *blocked);
  return outputs;
}

}  // namespace graft::compile::lowering
