#include "ops/evaluator/call.h"

#include <algorithm>
#include <string>

#include "graft/ir/limits.h"
#include "ops/geometry/axes.h"

namespace graft::evaluator {
namespace {

// The source whose one value is all that `sources` hold, or null.
const Tensor* SoleValue(std::span<const Tensor> sources) {
  const Tensor* first = nullptr;
  for (const Tensor& source : sources) {
    if (source.num_elements() == 0) continue;
    if (!source.is_splat()) return nullptr;
    if (first == nullptr) {
      first = &source;
      continue;
    }
    if (first->GetBytes(0) != source.GetBytes(0)) return nullptr;
  }
  return first;
}

}  // namespace

absl::StatusOr<int64_t> CheckedCount(SizesRef sizes) {
  if (sizes.size() > kMaxRank)
    return InvalidArgument("rank ", sizes.size(), " is above ", kMaxRank);
  Integer product = 1;
  bool is_empty = false;
  for (const int64_t size : sizes) {
    if (size < 0) return InvalidArgument("shape [", Join(sizes), "] has a negative size");
    is_empty |= size == 0;
    product *= std::max<int64_t>(size, 1);
    if (product > kMaxElements) return LimitExceeded("shape [", Join(sizes), "] is too large");
  }
  return is_empty ? 0 : static_cast<int64_t>(product);
}

std::string Call::Describe(size_t index) const {
  return Cat("input ", index, " of shape [", Join(input(index).sizes()), "]");
}

absl::StatusOr<Sizes> Call::Integers(size_t index) {
  const Tensor& tensor = input(index);
  GRAFT_RETURN_IF_ERROR(Spend(tensor.num_elements()));
  Sizes values(tensor.num_elements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = tensor.GetInteger(i);
  return values;
}

absl::StatusOr<Sizes> Call::Vector(size_t index) {
  if (input(index).rank() > 1) return InvalidArgument(Describe(index), " must be a vector");
  return Integers(index);
}

absl::StatusOr<int64_t> Call::Scalar(size_t index) const {
  if (input(index).rank() > 1 || input(index).num_elements() != 1) {
    return InvalidArgument(Describe(index), " must be a scalar");
  }
  return input(index).GetInteger(0);
}

absl::StatusOr<int> Call::Axis(size_t index, int rank) const {
  GRAFT_ASSIGN_OR_RETURN(const int64_t axis, Scalar(index));
  return geometry::NormalizeAxis(axis, rank);
}

template <typename T>
absl::StatusOr<Numbers<T>> Call::Widen(size_t index) {
  const Tensor& tensor = input(index);
  GRAFT_RETURN_IF_ERROR(Spend(tensor.num_elements()));
  Numbers<T> values(tensor.num_elements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = Read<T>(tensor, i);
  return values;
}

absl::Status Call::RequireRank(size_t index, int lowest, int highest) const {
  if (input(index).rank() >= lowest && input(index).rank() <= highest) return absl::OkStatus();
  return InvalidArgument(Describe(index), " must have rank ", lowest,
                         lowest == highest ? "" : Cat(" to ", highest));
}

absl::Status Call::RequireSizes(size_t index, SizesRef sizes) const {
  if (std::ranges::equal(input(index).sizes(), sizes)) return absl::OkStatus();
  return InvalidArgument(Describe(index), " must have shape [", Join(sizes), "]");
}

absl::Status Call::Refuse(size_t index, bool (*is_refused)(Real)) {
  const Tensor& tensor = input(index);
  if (!IsFloating(tensor.dtype())) return absl::OkStatus();
  GRAFT_RETURN_IF_ERROR(Spend(tensor.num_stored()));
  for (int64_t i = 0; i < tensor.num_stored(); ++i) {
    const Real value = tensor.GetReal(i);
    if (is_refused(value)) return Unimplemented("the result for ", value, " is left open");
  }
  return absl::OkStatus();
}

absl::Status Call::Spend(int64_t steps) {
  if (steps > left_.max_steps) return LimitExceeded("it takes too many steps to evaluate");
  left_.max_steps -= steps;
  return absl::OkStatus();
}

absl::Status Call::SpendBytes(int64_t bytes) {
  if (bytes > left_.max_bytes) return LimitExceeded("its results are too large to evaluate");
  left_.max_bytes -= bytes;
  return absl::OkStatus();
}

absl::Status Call::Reserve(DataType dtype, int64_t count) {
  const int size = dtype == DataType::kString ? sizeof(std::string) : ElementSize(dtype);
  GRAFT_RETURN_IF_ERROR(SpendBytes(Saturate(Integer(count) * size)));
  return Spend(count);
}

absl::Status Call::Emit(absl::StatusOr<Tensor> result) {
  GRAFT_RETURN_IF_ERROR(result.status());
  results_.push_back(*std::move(result));
  return absl::OkStatus();
}

absl::Status Call::Forward(const Tensor& tensor) {
  results_.push_back(tensor);
  return absl::OkStatus();
}

absl::Status Call::Reshape(const Tensor& source, SizesRef sizes) {
  return Emit(source.Reshaped(sizes));
}

absl::Status Call::Repeat(const Tensor& value, SizesRef sizes) {
  GRAFT_ASSIGN_OR_RETURN(const int64_t count, CheckedCount(sizes));
  if (count > 0) {
    GRAFT_RETURN_IF_ERROR(Reserve(value.dtype(), 1));
    if (value.dtype() == DataType::kString) {
      GRAFT_RETURN_IF_ERROR(SpendBytes(std::ssize(value.GetString(0))));
    }
  }
  return Emit(Splat(value, sizes));
}

absl::Status Call::Assemble(SizesRef sizes, std::span<const Tensor> sources,
                            absl::FunctionRef<void(Assembly&)> fill) {
  const DataType dtype = sources[0].dtype();
  for (const Tensor& source : sources) {
    if (source.dtype() != dtype)
      return InvalidArgument("it mixes ", dtype, " and ", source.dtype());
  }
  GRAFT_ASSIGN_OR_RETURN(const int64_t count, CheckedCount(sizes));
  if (count == 0) return Repeat(sources[0], sizes);
  if (const Tensor* value = SoleValue(sources)) return Repeat(*value, sizes);

  GRAFT_RETURN_IF_ERROR(Reserve(dtype, count));
  Assembly assembly(dtype, sizes, count);
  fill(assembly);
  GRAFT_RETURN_IF_ERROR(SpendBytes(assembly.text_size()));
  return Emit(std::move(assembly).Finish());
}

absl::Status Call::Extract(const Tensor& source, const View& view, SizesRef extents,
                           SizesRef sizes) {
  return Assemble(sizes, {&source, 1},
                  [&](Assembly& out) { out.Copy(source, view, View::Dense(extents), extents); });
}

absl::Status Call::Pick(const Tensor& source, SizesRef sizes,
                        absl::FunctionRef<int64_t(SizesRef)> locate) {
  const Tensor sources[] = {source, Zero(source.dtype())};
  return Assemble(sizes, sources, [&](Assembly& out) {
    Sizes index(sizes.size());
    for (int64_t to = 0, count = Product(sizes); to < count; ++to) {
      if (const int64_t from = locate(index); from >= 0) out.Copy(source, from, to);
      Advance(index, sizes);
    }
  });
}

template <typename T>
absl::Status Call::Generate(SizesRef sizes, absl::FunctionRef<T(int64_t)> element,
                            Uniform uniform) {
  const DataType dtype = next_result_type();
  if (!IsFloating(dtype) && !IsIntegral(dtype)) return Unimplemented("no arithmetic on ", dtype);
  GRAFT_ASSIGN_OR_RETURN(const int64_t count, CheckedCount(sizes));
  const bool repeats = uniform == Uniform::kYes && count > 1;
  const int64_t stored = repeats ? 1 : count;
  GRAFT_RETURN_IF_ERROR(Reserve(dtype, stored));

  TensorBuffer buffer(dtype, repeats ? SizesRef() : sizes);
  const int size = ElementSize(dtype);
  for (int64_t i = 0; i < stored; ++i) Write(dtype, element(i), &buffer.bytes()[i * size]);
  if (repeats) return Emit(Splat(std::move(buffer).Finish(), sizes));
  results_.push_back(std::move(buffer).Finish());
  return absl::OkStatus();
}

template <typename T>
absl::Status Call::Accumulate(SizesRef sizes, T initial,
                              absl::FunctionRef<void(std::span<T>)> update) {
  Numbers<T> values;
  return Generate<T>(sizes, [&](int64_t index) {
    if (index == 0) {  // The limits have been checked by now.
      values.assign(Product(sizes), initial);
      update(values);
    }
    return values[index];
  });
}

absl::Status Call::EmitIntegers(SizesRef sizes, std::span<const int64_t> values) {
  const DataType dtype = next_result_type();
  const auto highest = Highest<Integer>(dtype);
  for (const int64_t value : values) {
    if (value > highest) return InvalidArgument(value, " does not fit ", dtype);
  }
  return Generate<Integer>(sizes, [&](int64_t index) { return Integer(values[index]); });
}

template absl::StatusOr<Numbers<Real>> Call::Widen(size_t);
template absl::StatusOr<Numbers<Integer>> Call::Widen(size_t);
template absl::Status Call::Generate(SizesRef, absl::FunctionRef<Real(int64_t)>, Uniform);
template absl::Status Call::Generate(SizesRef, absl::FunctionRef<Integer(int64_t)>, Uniform);
template absl::Status Call::Accumulate(SizesRef, Real, absl::FunctionRef<void(std::span<Real>)>);
template absl::Status Call::Accumulate(SizesRef, Integer,
                                       absl::FunctionRef<void(std::span<Integer>)>);

}  // namespace graft::evaluator
