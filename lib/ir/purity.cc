#include "graft/ir/purity.h"

#include <algorithm>

#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"

namespace graft {
namespace {

bool MentionsStatefulFunction(const Node& node) {
  for (const Attr& attr : node.attrs()) {
    for (const FunctionRef& reference : attr.value.functions()) {
      const OpSignature* signature = node.graph().module().FindSignature(reference.name);
      if (signature == nullptr || signature->is_stateful) return true;
    }
  }
  return false;
}

}  // namespace

bool IsPure(const Node& node) {
  const Op op = node.op();
  if (op == Op::kConst) return true;
  if (IsPlaceholder(op) || op == Op::kPlaceholderWithDefault || IsV1ControlFlow(op) ||
      op == Op::kControlTrigger || HasState(node)) {
    return false;
  }
  const Operation& operation = node.operation();
  return std::ranges::count(operation.input_types(), DataType::kResource) == 0 &&
         !(operation.refers_to_functions() && MentionsStatefulFunction(node));
}

bool HasKnownResults(const Graph& graph) {
  return !graph.function_name().empty() || !Roots(graph).empty();
}

}  // namespace graft
