// Ops that combine rows into the places that indices name.
#include <cmath>
#include <limits>

#include "ops/evaluator/indices.h"
#include "ops/evaluator/kernels.h"

namespace graft::evaluator {
namespace {

// Reduces row i of input `updates` into row rows[i] of `out`, unless that is negative.
template <typename T>
void ReduceRows(const Call& call, size_t updates, SizesRef rows, std::span<T> out) {
  const Tensor& source = call.input(updates);
  const Reducer reducer = ReducerOf(call.op());
  const T sign = call.op() == Op::kTensorScatterSub ? -1 : 1;
  for (int64_t i = 0; i < source.num_elements(); ++i) {
    const int64_t length = source.num_elements() / std::ssize(rows);
    if (rows[i / length] < 0) continue;
    T& total = out[(rows[i / length] * length) + (i % length)];
    total = Reduce(reducer, total, sign * Read<T>(source, i));
  }
}

absl::Status SpendOnUpdates(Call& call, size_t updates) {
  const Reducer reducer = ReducerOf(call.op());
  if (reducer == Reducer::kMaximum || reducer == Reducer::kMinimum) {
    GRAFT_RETURN_IF_ERROR(call.RefuseNans(0));
    GRAFT_RETURN_IF_ERROR(call.RefuseNans(updates));
  }
  return call.Spend(call.input(updates).num_elements());
}

// The updates follow the indices. Without a `base`, the result starts as zeros.
template <typename T>
absl::Status Scatter(Call& call, size_t indices, SizesRef sizes, const Tensor* base) {
  if (call.input(indices).rank() < 2) return Unimplemented("indices of rank below 2");
  GRAFT_ASSIGN_OR_RETURN(const IndexTuples tuples, ReadIndexTuples(call, indices, sizes));
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(indices + 1, tuples.selected_sizes));
  GRAFT_RETURN_IF_ERROR(SpendOnUpdates(call, indices + 1));
  return call.Accumulate<T>(sizes, 0, [&](std::span<T> out) {
    for (size_t i = 0; base != nullptr && i < out.size(); ++i) out[i] = Read<T>(*base, i);
    ReduceRows(call, indices + 1, tuples.rows, out);
  });
}

absl::Status ScatterNd(Call& call) {
  GRAFT_ASSIGN_OR_RETURN(const Sizes sizes, call.Vector(2));
  GRAFT_RETURN_IF_ERROR(CheckedCount(sizes).status());
  return IsFloating(call.input(1).dtype()) ? Scatter<Real>(call, 0, sizes, nullptr)
                                           : Scatter<Integer>(call, 0, sizes, nullptr);
}

template <typename T>
absl::Status TensorScatter(Call& call) {
  return Scatter<T>(call, 1, call.input(0).sizes(), &call.input(0));
}

// An empty segment's maximum is the lowest finite value, not an infinity.
Real Finite(Real value, DataType type) {
  Real largest = std::numeric_limits<double>::max();
  if (type == DataType::kFloat) largest = std::numeric_limits<float>::max();
  if (type == DataType::kBFloat16) largest = 0x1.fep127;
  if (type == DataType::kHalf) largest = 0x1.ffcp15;
  return std::isinf(value) ? std::copysign(largest, value) : value;
}
Integer Finite(Integer value, DataType /*type*/) { return value; }

template <typename T>
absl::Status UnsortedSegments(Call& call) {
  const DataType type = call.input(0).dtype();
  GRAFT_ASSIGN_OR_RETURN(const SizesRef row, RowSizes(call, 0, 1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes segments, call.Integers(1));
  GRAFT_ASSIGN_OR_RETURN(const int64_t count, call.Scalar(2));
  for (const int64_t segment : segments) {
    if (segment >= 0 && Product(row) > 0) GRAFT_RETURN_IF_ERROR(CheckIndex(segment, count));
  }
  GRAFT_RETURN_IF_ERROR(SpendOnUpdates(call, 0));
  return call.Accumulate<T>(Concatenate(Sizes{count}, row),
                            Finite(NeutralValue<T>(ReducerOf(call.op()), type), type),
                            [&](std::span<T> out) { ReduceRows(call, 0, segments, out); });
}

}  // namespace

Kernel ScatterKernel(Op op) {
  switch (op) {
    case Op::kScatterNd:
      return ScatterNd;
    case Op::kTensorScatterAdd:
    case Op::kTensorScatterSub:
    case Op::kTensorScatterMax:
    case Op::kTensorScatterMin:
      return ByType<TensorScatter<Real>, TensorScatter<Integer>>;
    case Op::kUnsortedSegmentSum:
    case Op::kUnsortedSegmentProd:
    case Op::kUnsortedSegmentMax:
    case Op::kUnsortedSegmentMin:
      return ByType<UnsortedSegments<Real>, UnsortedSegments<Integer>>;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
