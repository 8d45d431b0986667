// One evaluation as a kernel sees it: the operands, what is left of the limits, and the results.
//
// Results are added in the order of their ports, and only by the members below, which check the
// limits before they allocate. A kernel validates its operands first: the callbacks that fill a
// result cannot fail, and are not run if it is empty. The non-zero sizes of every operand and
// result multiply to at most kMaxElements, so offsets within one never overflow.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "graft/ops/evaluator.h"
#include "graft/support/status.h"
#include "ops/evaluator/assembly.h"
#include "ops/evaluator/numbers.h"

namespace graft::evaluator {

inline constexpr int64_t kMaxElements = int64_t{1} << 60;

using SizesRef = std::span<const int64_t>;

// Whether all elements of a result are known to be equal, so that only one need be made.
enum class Uniform : bool { kNo, kYes };

class Call {
 public:
  Call(const Operation& operation, std::span<const Tensor> inputs, EvaluationLimits& budget,
       Tensors& results)
      : operation_(operation), inputs_(inputs), left_(budget), results_(results) {}

  Op op() const { return operation_.op(); }
  const Operation& operation() const { return operation_; }
  const AttrValue& attr(std::string_view name) const { return operation_.attr(name); }
  std::span<const Tensor> inputs() const { return inputs_; }
  const Tensor& input(size_t index) const { return inputs_[index]; }
  size_t num_results() const { return operation_.output_types().size(); }
  DataType next_result_type() const { return operation_.output_types()[results_.size()]; }

  // Reading operands. The first four take integer types.

  absl::StatusOr<Sizes> Integers(size_t index);        // Of any rank.
  absl::StatusOr<Sizes> Vector(size_t index);          // Of rank 1, or a scalar as a vector of one.
  absl::StatusOr<int64_t> Scalar(size_t index) const;  // Or a vector of one.
  absl::StatusOr<int> Axis(size_t index, int rank) const;
  template <typename T>
  absl::StatusOr<Numbers<T>> Widen(size_t index);
  absl::Status RequireRank(size_t index, int rank) const { return RequireRank(index, rank, rank); }
  absl::Status RequireRank(size_t index, int lowest, int highest) const;
  absl::Status RequireSizes(size_t index, SizesRef sizes) const;
  // For ops whose results on such values are an accident of how TensorFlow orders its work.
  absl::Status RefuseNans(size_t index) {
    return Refuse(index, [](Real x) { return std::isnan(x); });
  }
  absl::Status RefuseNonFinite(size_t index) {
    return Refuse(index, [](Real x) { return !std::isfinite(x); });
  }

  // For work that is not proportional to a result or to an operand read above.
  absl::Status Spend(int64_t steps);

  // Results that move elements, and have the type of their source.

  absl::Status Forward(const Tensor& tensor);
  absl::Status Reshape(const Tensor& source, SizesRef sizes);
  absl::Status Repeat(const Tensor& value, SizesRef sizes);
  // `fill` copies only from `sources`; where it leaves zeros, Zero() must be one of them.
  absl::Status Assemble(SizesRef sizes, std::span<const Tensor> sources,
                        absl::FunctionRef<void(Assembly&)> fill);
  // The elements of `view` over `extents`, which has as many as `sizes`.
  absl::Status Extract(const Tensor& source, const View& view, SizesRef extents, SizesRef sizes);
  // `locate` maps each index of the result, in order, to an element of `source`, or to -1 for a
  // zero.
  absl::Status Pick(const Tensor& source, SizesRef sizes,
                    absl::FunctionRef<int64_t(SizesRef index)> locate);

  // Results that are computed, and have the type that the operation declares.

  // `element` is called with 0, 1, 2 and so on.
  template <typename T>
  absl::Status Generate(SizesRef sizes, absl::FunctionRef<T(int64_t)> element,
                        Uniform uniform = Uniform::kNo);
  // `update` changes elements that start as `initial`, in any order.
  template <typename T>
  absl::Status Accumulate(SizesRef sizes, T initial, absl::FunctionRef<void(std::span<T>)> update);
  // Fails if a value does not fit the result's type.
  absl::Status EmitIntegers(SizesRef sizes, std::span<const int64_t> values);
  absl::Status EmitVector(std::span<const int64_t> values) {
    return EmitIntegers(Sizes{std::ssize(values)}, values);
  }

  // For a result that the kernel builds itself, after reserving its elements.

  absl::Status Reserve(DataType dtype, int64_t count);
  absl::Status Emit(absl::StatusOr<Tensor> result);

 private:
  std::string Describe(size_t index) const;
  absl::Status Refuse(size_t index, bool (*is_refused)(Real));
  absl::Status SpendBytes(int64_t bytes);

  const Operation& operation_;
  std::span<const Tensor> inputs_;
  EvaluationLimits& left_;
  Tensors& results_;
};

// The number of elements, for sizes that a tensor of the evaluator may have.
absl::StatusOr<int64_t> CheckedCount(SizesRef sizes);

inline Sizes ToSizes(SizesRef sizes) { return {sizes.begin(), sizes.end()}; }
inline Sizes Concatenate(SizesRef front, SizesRef middle, SizesRef back = {}) {
  Sizes sizes = ToSizes(front);
  sizes.insert(sizes.end(), middle.begin(), middle.end());
  sizes.insert(sizes.end(), back.begin(), back.end());
  return sizes;
}

// A tensor seen as [outer, size, inner] around one axis.
struct AroundAxis {
  AroundAxis(SizesRef sizes, int axis)
      : outer(Product(sizes.first(axis))),
        size(sizes[axis]),
        inner(Product(sizes.subspan(axis + 1))) {}

  int64_t num_lines() const { return outer * inner; }
  // Element `index` along the axis, of one of the lines that run along it.
  int64_t Offset(int64_t line, int64_t index) const {
    return ((((line / inner) * size) + index) * inner) + (line % inner);
  }

  int64_t outer;
  int64_t size;
  int64_t inner;
};

}  // namespace graft::evaluator
