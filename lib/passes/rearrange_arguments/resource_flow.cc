#include "passes/rearrange_arguments/resource_flow.h"

#include <utility>

#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft::rearranging {

absl::Status ResourceFlow::Add(const Graph& body) {
  GRAFT_ASSIGN_OR_RETURN(const Boundary boundary, FindBoundary(body));
  std::vector<int> arguments(boundary.results.size(), kVaries);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (boundary.results[i]->input_type(0) != DataType::kResource) continue;
    GRAFT_ASSIGN_OR_RETURN(arguments[i], ArgumentBehind(boundary.results[i]->input(0)));
  }
  by_body_[&body] = std::move(arguments);
  return absl::OkStatus();
}

absl::StatusOr<int> ResourceFlow::ArgumentBehind(Output resource) {
  while (true) {
    resource = SkipIdentities(resource);
    const Node& node = *resource.node;
    if (node.op() == Op::kArg) return node.attr("index").integer();
    if (!RunsFunctions(node.op())) return kVaries;
    GRAFT_ASSIGN_OR_RETURN(const std::span<const int> operands, OperandsReturned(node));
    if (operands[resource.port] == kVaries) return kVaries;
    resource = node.input(FirstOperand(node) + operands[resource.port]);
  }
}

absl::StatusOr<std::span<const int>> ResourceFlow::OperandsReturned(const Node& node) {
  if (const auto known = by_operation_.find(&node.operation()); known != by_operation_.end()) {
    return known->second;
  }
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
  std::vector<int> operands = by_body_.at(bodies.back());
  if (IsWhile(node.op())) {
    for (int i = 0; i < std::ssize(operands); ++i) {
      if (operands[i] != i) operands[i] = kVaries;
    }
    // A body in XLA's form leaves out the resources that it does not change.
    while (std::ssize(operands) < node.num_outputs()) operands.push_back(operands.size());
  } else {
    for (const Graph* branch : bodies) {
      const std::vector<int>& returned = by_body_.at(branch);
      for (size_t i = 0; i < operands.size(); ++i) {
        if (returned[i] != operands[i]) operands[i] = kVaries;
      }
    }
  }
  return by_operation_[&node.operation()] = std::move(operands);
}

}  // namespace graft::rearranging
