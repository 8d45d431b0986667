#include "analysis/shape_refiner/constants.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graft/ops/evaluator.h"
#include "ops/shape_functions/context/node_inference.h"

namespace graft::internal {
namespace {

// For one node: far more than shapes depend on, and far less than weights take.
constexpr EvaluationLimits kShapeEvaluationLimits = {.max_bytes = 1 << 17, .max_steps = 1 << 17};

}  // namespace

bool LazyConstants::Defer(const Node& node) {
  if (node.op() == Op::kPlaceholderWithDefault || !CanEvaluate(node.op())) return false;
  table_.set_deferred(node, true);
  return true;
}

const Tensor* LazyConstants::Known(Output output) {
  const Facts& facts = table_[output];
  if (facts.tensor != nullptr || !facts.has_elements()) return facts.tensor;
  std::optional<Tensor> tensor = ToTensor(pool_.Resolve(facts), output.dtype());
  return tensor ? pool_.Keep(*std::move(tensor)) : nullptr;
}

void LazyConstants::EvaluateNode(const Node& node) {
  absl::InlinedVector<Tensor, 4> inputs;
  for (const Edge& edge : node.input_edges()) {
    std::optional<Tensor> input = ToTensor(table_[edge.source()], edge.source().dtype());
    if (!input) return;
    inputs.push_back(*std::move(input));
  }
  if (bytes_left_ <= 0) return;
  absl::StatusOr<Tensors> results =
      graft::Evaluate(node.operation(), inputs, kShapeEvaluationLimits);
  if (!results.ok()) return;
  const std::span<Facts> outputs = table_.outputs(node);
  for (size_t port = 0; port < outputs.size(); ++port) {
    const Tensor& result = *pool_.Keep(std::move((*results)[port]));
    bytes_left_ -= std::min<int64_t>(std::ssize(result.bytes()), kShapeEvaluationLimits.max_bytes);
    DescribeTensor(result, pool_, outputs[port]);
  }
}

void LazyConstants::Evaluate(Output output) {
  // A node is on the stack with the index of the next input to look at.
  absl::InlinedVector<std::pair<const Node*, int>, 8> stack;
  const auto want = [&](Output value) {
    const Facts& facts = table_[value];
    if (!IsDeferred(*value.node) || facts.tensor != nullptr || facts.elements.is_static()) return;
    table_.set_deferred(*value.node, false);
    stack.emplace_back(value.node, 0);
  };
  want(output);
  while (!stack.empty()) {
    auto& [node, next] = stack.back();
    if (next < node->num_inputs()) {
      want(node->input(next++));
    } else {
      EvaluateNode(*node);
      stack.pop_back();
    }
  }
}

}  // namespace graft::internal
