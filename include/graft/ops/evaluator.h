// Computes pure ops on constant tensors, as TensorFlow's CPU kernels do. docs/evaluator.md lists
// the ops. Nothing here has state, so it may be called from any thread.
#pragma once

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graft/ir/operation.h"
#include "graft/ir/tensor.h"

namespace graft {

// Both are checked before anything is built.
struct EvaluationLimits {
  // Stored bytes of all results together. A result that is one repeated value counts as one
  // element, and one that shares an operand's elements, as a Reshape's does, counts as nothing.
  int64_t max_bytes = int64_t{64} << 20;
  // Elements read or written, and multiplications done. Working memory is at most 16 bytes a step.
  int64_t max_steps = int64_t{1} << 28;
};

using Tensors = absl::InlinedVector<Tensor, 1>;

// Whether there is a kernel for `op`. It may still lack some element type or attribute value.
bool CanEvaluate(Op op);

// The results of `operation`, one for each output. The code of an error says what it means:
//   kInvalidArgument     TensorFlow would fail too: a bad shape or index, a division by zero.
//   kUnimplemented       There is no kernel for this case, or TensorFlow leaves its result open.
//   kResourceExhausted   It would pass `limits`.
// Messages do not name the node or the op; the caller adds that. Where an integer type is declared
// any will do, and an op that only moves elements then gives results of its operand's type.
absl::StatusOr<Tensors> Evaluate(const Operation& operation, std::span<const Tensor> inputs,
                                 const EvaluationLimits& limits = {});

// The same, but takes what it uses out of `budget`, even if it fails, to bound many calls together.
absl::StatusOr<Tensors> EvaluateWithin(const Operation& operation, std::span<const Tensor> inputs,
                                       EvaluationLimits& budget);

}  // namespace graft
