#include "graft/ir/calls.h"

#include <algorithm>
#include <ranges>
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

DataType BoundaryType(const Node* node) {
  return node->op() == Op::kArg ? node->output().dtype() : node->input_type(0);
}

std::string DescribeTypes(std::span<const Node* const> boundary_nodes) {
  return Join(boundary_nodes | std::views::transform(BoundaryType));
}

bool Agree(std::span<const Node* const> boundary_nodes, std::span<const DataType> types) {
  return std::ranges::equal(boundary_nodes, types, [](const Node* node, DataType type) {
    return BoundaryType(node) == WithoutRef(type);
  });
}

// `position` is the body's place among CalledFunctions(node).
absl::Status CheckFit(const Node& node, size_t position, const Graph& body) {
  GRAFT_ASSIGN_OR_RETURN(const Boundary boundary, FindBoundary(body));
  const std::vector<const Node*>& takes = boundary.arguments;
  const std::span<const DataType> operands =
      node.operation().input_types().subspan(FirstOperand(node));
  if (!Agree(takes, operands)) {
    return InvalidArgument("the function '", body.function_name(), "' takes (",
                           DescribeTypes(takes), "), but is given (", Join(operands), ")");
  }

  const std::vector<const Node*>& gives = boundary.results;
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
  return InvalidArgument("the function '", body.function_name(), "' returns (",
                         DescribeTypes(gives), "), but (", Join(results), ") is expected");
}

// Calls `visit` for each of CalledFunctions(node), without a copy of those that attributes hold.
template <typename Visit>
void ForEachCalledFunction(const Node& node, Visit visit) {
  if (node.op() == Op::kFunction) return visit(Callee(node));
  for (const std::string_view name : FunctionAttrs(node.op())) {
    for (const FunctionRef& function : node.attr(name).functions()) visit(function);
  }
}

absl::Status AppendBody(const Node& node, const FunctionRef& function,
                        std::vector<const Graph*>& bodies) {
  GRAFT_ASSIGN_OR_RETURN(const Graph* body, node.graph().module().Body(function));
  bodies.push_back(body);
  return CheckFit(node, bodies.size() - 1, *body);
}

}  // namespace

FunctionRef Callee(const Node& call) {
  if (call.op() == Op::kFunction) return {std::string(call.op_name()), call.attrs()};
  return call.attr("f").function();
}

std::vector<FunctionRef> CalledFunctions(const Node& node) {
  std::vector<FunctionRef> functions;
  ForEachCalledFunction(node, [&](const FunctionRef& function) { functions.push_back(function); });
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
  bodies.reserve(FunctionAttrs(node.op()).size());
  absl::Status status;
  ForEachCalledFunction(node, [&](const FunctionRef& function) {
    if (status.ok()) status = AppendBody(node, function, bodies);
  });
  GRAFT_RETURN_IF_ERROR(WithContext(status, node));
  return bodies;
}

}  // namespace graft
