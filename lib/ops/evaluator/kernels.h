// The families of kernels. Each is one file, which ends in its table from op to kernel.
#pragma once

#include "ops/evaluator/call.h"

namespace graft::evaluator {

using Kernel = absl::Status (*)(Call& call);

// Each gives null for an op of another family.
Kernel ShapeKernel(Op op);
Kernel SlicingKernel(Op op);
Kernel RearrangingKernel(Op op);
Kernel GeneratorKernel(Op op);
Kernel UnaryKernel(Op op);
Kernel BinaryKernel(Op op);
Kernel ReductionKernel(Op op);
Kernel GatherKernel(Op op);
Kernel ScatterKernel(Op op);
Kernel SearchKernel(Op op);
Kernel ContractionKernel(Op op);
Kernel WindowKernel(Op op);
Kernel LayerKernel(Op op);

// The row of `rules` for `op`, or null.
template <typename Rule, size_t kSize>
const Rule* FindRule(const Rule (&rules)[kSize], Op op) {
  for (const Rule& rule : rules) {
    if (rule.op == op) return &rule;
  }
  return nullptr;
}

inline absl::Status NoArithmetic(Call& call) {
  return Unimplemented("no kernel for ", call.input(0).dtype());
}

// Chooses by the element type of the first operand.
template <Kernel kForReals, Kernel kForIntegers = NoArithmetic>
absl::Status ByType(Call& call) {
  const DataType dtype = call.input(0).dtype();
  if (IsFloating(dtype)) return kForReals(call);
  return IsIntegral(dtype) ? kForIntegers(call) : NoArithmetic(call);
}

}  // namespace graft::evaluator
