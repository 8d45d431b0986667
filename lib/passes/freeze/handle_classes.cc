#include "passes/freeze/handle_classes.h"

#include <algorithm>

#include "graft/ir/calls.h"
#include "graft/ir/saved_state.h"
#include "graft/support/status.h"

namespace graft::freeze {
namespace {

bool IsHandleType(DataType type) { return type == DataType::kResource || IsRef(type); }
bool IsHandle(Output output) { return output.is_ref() || output.dtype() == DataType::kResource; }

// A ref that feeds an ordinary input is just read.
bool PassesHandle(const Edge& edge) {
  const DataType expected = edge.consumer().operation().input_types()[edge.index()];
  return IsHandleType(expected) || (expected == DataType::kUnknown && IsHandle(edge.source()));
}

}  // namespace

Role RoleOf(const Node& node) {
  const Op op = node.op();
  if (RunsFunctions(op)) return Role::kCalls;
  if (IsV1ControlFlow(op)) return Role::kForwards;
  switch (op) {
    case Op::kIdentity:
    case Op::kIdentityN:
    case Op::kRefIdentity:
      return Role::kForwards;
    case Op::kResourceGather:
      return node.attr("batch_dims").integer() >= 0 ? Role::kReads : Role::kOther;
    case Op::kReadVariableOp:
    case Op::kInternalReadVariablesOp:
    case Op::kResourceGatherNd:
    case Op::kVariableShape:
    case Op::kVarIsInitializedOp:
    case Op::kIsVariableInitialized:
    case Op::kDisableCopyOnRead:
      return Role::kReads;
    default:
      return Role::kOther;
  }
}

absl::StatusOr<HandleClasses> HandleClasses::Find(const Graph& graph, const Summaries& summaries) {
  HandleClasses classes;
  for (const Node& node : graph.nodes()) {
    if (std::ranges::any_of(node.input_edges(), PassesHandle) ||
        std::ranges::any_of(node.operation().output_types(), IsHandleType)) {
      GRAFT_RETURN_IF_ERROR(classes.Visit(node, summaries));
    }
  }
  return classes;
}

int HandleClasses::Element(Output handle) {
  const auto [entry, is_new] = elements_.try_emplace(handle);
  // An unknown op's output may be taken for a handle without being known as one.
  if (is_new) entry->second = classes_.Add({.must_stay = !IsHandle(handle)});
  return entry->second;
}

absl::Status HandleClasses::Visit(const Node& node, const Summaries& summaries) {
  const Role role = RoleOf(node);
  if (role == Role::kCalls) return VisitCall(node, summaries);
  const bool is_top_level = &node.graph() == &node.graph().module().main();
  const bool is_source_or_sink =
      is_top_level ? IsVariable(node.op()) : node.op() == Op::kArg || node.op() == Op::kRetval;

  for (const Edge& edge : node.input_edges()) {
    if (!PassesHandle(edge)) continue;
    Element(edge.source());
    if (role == Role::kOther && !is_source_or_sink) MakeStay(edge.source());
    if (role == Role::kForwards) {
      Join(edge.source(), node.output(node.op() == Op::kIdentityN ? edge.index() : 0));
    }
  }
  for (int port = 0; port < node.num_outputs(); ++port) {
    if (!IsHandle(node.output(port))) continue;
    if (role != Role::kForwards && !is_source_or_sink) MakeStay(node.output(port));
    if (IsSwitch(node.op())) Join(node.output(0), node.output(port));
  }
  return absl::OkStatus();
}

absl::Status HandleClasses::VisitCall(const Node& call, const Summaries& summaries) {
  const int first = FirstOperand(call);
  const int num_operands = call.num_inputs() - first;
  const auto at = [&](int position) {
    return position < num_operands ? call.input(first + position)
                                   : call.output(position - num_operands);
  };
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(call));
  for (size_t i = 0; i < bodies.size(); ++i) {
    const std::vector<Position>& summary = summaries.at(bodies[i]);
    const bool is_condition = IsWhile(call.op()) && i == 0;  // Its result is not the node's.
    const int count = is_condition ? num_operands : static_cast<int>(summary.size());
    for (int position = 0; position < count; ++position) {
      if (summary[position].first_of_class < 0) continue;
      Join(at(position), at(summary[position].first_of_class));
      if (summary[position].must_stay) MakeStay(at(position));
    }
    // A loop body in the form for XLA does not return its resources, and could not return values.
    for (int position = count; !is_condition && position < num_operands + call.num_outputs();
         ++position) {
      MakeStay(at(position));
    }
  }
  for (int i = 0; IsWhile(call.op()) && i < num_operands; ++i) {
    if (call.input_type(i) == DataType::kResource) Join(call.input(i), call.output(i));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Position>> HandleClasses::Summarize(const Graph& body) {
  GRAFT_ASSIGN_OR_RETURN(const Boundary boundary, FindBoundary(body));
  std::vector<Position> summary;
  absl::flat_hash_map<int, int> first_of_class;
  const auto add = [&](const Node& node, Output value) {
    Position& position = summary.emplace_back();
    if (node.attr("T").type() != DataType::kResource) return;
    const int root = classes_.Find(Element(value));
    position.first_of_class = first_of_class.try_emplace(root, summary.size() - 1).first->second;
    position.must_stay = MustStay(value);
  };
  for (const Node* argument : boundary.arguments) add(*argument, argument->output());
  for (const Node* result : boundary.results) add(*result, result->input(0));
  return summary;
}

absl::Status HandleClasses::Freeze(Output handle, DataType dtype) {
  DataType& frozen_type = classes_.PropertyOf(Element(handle)).frozen_type;
  if (frozen_type != DataType::kUnknown && frozen_type != dtype) {
    return InvalidArgument(*handle.node, " holds ", dtype, ", but is used in place of a variable ",
                           "that holds ", frozen_type);
  }
  frozen_type = dtype;
  return absl::OkStatus();
}

DataType HandleClasses::FrozenType(Output output) {
  const auto found = elements_.find(output);
  return found != elements_.end() ? classes_.PropertyOf(found->second).frozen_type
                                  : DataType::kUnknown;
}

}  // namespace graft::freeze
