#include "graft/ir/calls.h"

#include <algorithm>
#include <utility>

#include "graft/support/status.h"

namespace graft {
namespace {

// The attributes that hold CalledFunctions(), for every op but a function used as one.
std::span<const std::string_view> FunctionAttrs(Op op) {
  static constexpr std::string_view kIf[] = {"then_branch", "else_branch"};
  static constexpr std::string_view kWhile[] = {"cond", "body"};
  static constexpr std::string_view kCase[] = {"branches"};
  static constexpr std::string_view kCall[] = {"f"};
  if (IsIf(op)) return kIf;
  if (IsWhile(op)) return kWhile;
  if (IsCase(op)) return kCase;
  if (IsCall(op)) return kCall;
  return {};
}

std::vector<DataType> TypesOf(std::span<const Node* const> boundary_nodes) {
  std::vector<DataType> types;
  types.reserve(boundary_nodes.size());
  for (const Node* node : boundary_nodes) types.push_back(node->attr("T").type());
  return types;
}

bool Agree(std::span<const DataType> a, std::span<const DataType> b) {
  return std::ranges::equal(a, b, {}, WithoutRef, WithoutRef);
}

// `position` is the body's place among CalledFunctions(node).
absl::Status CheckFit(const Node& node, size_t position, const Graph& body) {
  GRAFT_ASSIGN_OR_RETURN(const Boundary boundary, FindBoundary(body));
  const std::vector<DataType> takes = TypesOf(boundary.arguments);
  const std::span<const DataType> operands =
      node.operation().input_types().subspan(FirstOperand(node));
  if (!Agree(takes, operands)) {
    return InvalidArgument("the function '", body.function_name(), "' takes (", Join(takes),
                           "), but is given (", Join(operands), ")");
  }

  const std::vector<DataType> gives = TypesOf(boundary.results);
  std::span<const DataType> results = node.operation().output_types();
  if (IsWhile(node.op()) && position == 0) {
    if (gives.size() == 1) return absl::OkStatus();
    return InvalidArgument("the condition '", body.function_name(), "' has ", gives.size(),
                           " results, not one");
  }
  while (IsWhile(node.op()) && results.size() > gives.size() &&
         results.back() == DataType::kResource) {
    results = results.first(results.size() - 1);
  }
  if (Agree(gives, results)) return absl::OkStatus();
  return InvalidArgument("the function '", body.function_name(), "' returns (", Join(gives),
                         "), but (", Join(results), ") is expected");
}

}  // namespace

FunctionRef Callee(const Node& call) {
  if (call.op() == Op::kFunction) return {std::string(call.op_name()), call.attrs()};
  return call.attr("f").function();
}

std::vector<FunctionRef> CalledFunctions(const Node& node) {
  if (IsCall(node.op())) return {Callee(node)};
  std::vector<FunctionRef> functions;
  for (const std::string_view name : FunctionAttrs(node.op())) {
    std::ranges::copy(node.attr(name).functions(), std::back_inserter(functions));
  }
  return functions;
}

AttrList WithCalledFunctions(const Node& node, std::vector<FunctionRef> functions) {
  assert(node.op() != Op::kFunction);
  AttrList attrs = node.attrs();
  const std::span<const std::string_view> names = FunctionAttrs(node.op());
  if (IsCase(node.op())) {
    attrs.Set(names[0], std::move(functions));
  } else {
    for (size_t i = 0; i < names.size(); ++i) attrs.Set(names[i], std::move(functions[i]));
  }
  return attrs;
}

absl::StatusOr<std::vector<const Graph*>> CalledBodies(const Node& node) {
  std::vector<const Graph*> bodies;
  for (const FunctionRef& function : CalledFunctions(node)) {
    GRAFT_ASSIGN_OR_RETURN(const Graph* body,
                           WithContext(node.graph().module().Body(function), node));
    GRAFT_RETURN_IF_ERROR(WithContext(CheckFit(node, bodies.size(), *body), node));
    bodies.push_back(body);
  }
  return bodies;
}

}  // namespace graft
