#include "graft/ops/evaluator.h"
#include "ops/evaluator/kernels.h"

namespace graft {
namespace {

using evaluator::Kernel;

// Those that shape arithmetic needs come first.
constexpr Kernel (*kFamilies[])(Op) = {
    evaluator::SlicingKernel,   evaluator::ShapeKernel,       evaluator::BinaryKernel,
    evaluator::GatherKernel,    evaluator::ReductionKernel,   evaluator::UnaryKernel,
    evaluator::GeneratorKernel, evaluator::RearrangingKernel, evaluator::ScatterKernel,
    evaluator::SearchKernel,    evaluator::ContractionKernel, evaluator::WindowKernel,
    evaluator::LayerKernel,
};

Kernel FindKernel(Op op) {
  for (const auto family : kFamilies) {
    if (const Kernel kernel = family(op)) return kernel;
  }
  return nullptr;
}

absl::Status CheckInputs(const Operation& operation, std::span<const Tensor> inputs) {
  const std::span<const DataType> types = operation.input_types();
  if (inputs.size() != types.size()) {
    return InvalidArgument("it takes ", types.size(), " inputs, not ", inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const DataType given = inputs[i].dtype();
    if (given != types[i] && !(IsInteger(given) && IsInteger(types[i]))) {
      return InvalidArgument("input ", i, " is ", given, ", not ", types[i]);
    }
    if (ElementSize(given) == 0 && given != DataType::kString) {
      return Unimplemented("elements of type ", given, " cannot be read");
    }
    if (const int64_t count = inputs[i].num_elements();
        count == 0 || count > evaluator::kMaxElements) {
      GRAFT_RETURN_IF_ERROR(evaluator::CheckedCount(inputs[i].sizes()).status());
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool CanEvaluate(Op op) { return FindKernel(op) != nullptr; }

absl::StatusOr<Tensors> Evaluate(const Operation& operation, std::span<const Tensor> inputs,
                                 const EvaluationLimits& limits) {
  EvaluationLimits budget = limits;
  return EvaluateWithin(operation, inputs, budget);
}

absl::StatusOr<Tensors> EvaluateWithin(const Operation& operation, std::span<const Tensor> inputs,
                                       EvaluationLimits& budget) {
  // Built in place, since moving tensors costs as much as a small kernel.
  absl::StatusOr<Tensors> results(absl::in_place);
  evaluator::Call call(operation, inputs, budget, *results);
  const Kernel kernel = FindKernel(operation.op());
  absl::Status status = kernel != nullptr ? CheckInputs(operation, inputs)
                                          : Unimplemented("no kernel for ", operation.name());
  if (status.ok()) status = kernel(call);
  if (!status.ok()) results = std::move(status);
  return results;
}

}  // namespace graft
