// Ops that find, sort out or rank elements by their values.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "graft/ir/limits.h"
#include "ops/evaluator/kernels.h"
#include "support/strings.h"

namespace graft::evaluator {
namespace {

absl::Status PickElements(Call& call, SizesRef offsets, SizesRef sizes) {
  return call.Assemble(sizes, call.inputs().first(1), [&](Assembly& out) {
    for (int64_t i = 0; i < std::ssize(offsets); ++i) out.Copy(call.input(0), offsets[i], i);
  });
}

absl::Status Where(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_RETURN_IF_ERROR(call.Spend(input.num_elements()));
  Sizes found;
  for (int64_t i = 0; i < input.num_elements(); ++i) {
    if (input.GetReal(i) != 0) found.push_back(i);
  }
  const int rank = input.rank();
  const Sizes strides = geometry::RowMajorStrides(input.sizes());
  return call.Generate<Integer>(Sizes{std::ssize(found), rank}, [&](int64_t i) -> Integer {
    return found[i / rank] / strides[i % rank] % input.size(i % rank);
  });
}

// Numbers distinct values from 0 as it meets them. Both zeros are one value; each NaN is another.
class ValueNumbers {
 public:
  static absl::Status Prepare(Call& call, size_t index) {
    const DataType type = call.input(index).dtype();
    if (!IsFloating(type) && !IsIntegral(type) && type != DataType::kString)
      return NoArithmetic(call);
    GRAFT_RETURN_IF_ERROR(call.RequireRank(index, 1));
    constexpr int kStepsToHash = 4;  // An entry also takes that much more memory.
    return call.Spend(call.input(index).num_elements() * kStepsToHash);
  }

  int64_t Number(const Tensor& tensor, int64_t index) {
    std::string_view key = tensor.GetBytes(index);
    if (tensor.dtype() != DataType::kString) {
      if (std::isnan(tensor.GetReal(index))) return count_++;
      if (tensor.GetReal(index) == 0) key = {};
    }
    const auto [entry, is_new] = numbers_.try_emplace(key, count_);
    return is_new ? count_++ : entry->second;
  }
  int64_t count() const { return count_; }

 private:
  TextMap<int64_t> numbers_;
  int64_t count_ = 0;
};

absl::Status Unique(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_RETURN_IF_ERROR(ValueNumbers::Prepare(call, 0));
  ValueNumbers values;
  Sizes firsts;
  Sizes numbers;
  Sizes counts;
  for (int64_t i = 0; i < input.num_elements(); ++i) {
    numbers.push_back(values.Number(input, i));
    firsts.resize(values.count(), i);
    counts.resize(values.count(), 0);
    ++counts[numbers.back()];
  }
  GRAFT_RETURN_IF_ERROR(PickElements(call, firsts, Sizes{values.count()}));
  GRAFT_RETURN_IF_ERROR(call.EmitVector(numbers));
  return call.op() == Op::kUniqueWithCounts ? call.EmitVector(counts) : absl::OkStatus();
}

absl::Status ListDiff(Call& call) {
  GRAFT_RETURN_IF_ERROR(ValueNumbers::Prepare(call, 0));
  GRAFT_RETURN_IF_ERROR(ValueNumbers::Prepare(call, 1));
  ValueNumbers values;
  for (int64_t i = 0; i < call.input(1).num_elements(); ++i) values.Number(call.input(1), i);
  const int64_t num_removed = values.count();
  Sizes kept;
  for (int64_t i = 0; i < call.input(0).num_elements(); ++i) {
    if (values.Number(call.input(0), i) >= num_removed) kept.push_back(i);
  }
  GRAFT_RETURN_IF_ERROR(PickElements(call, kept, Sizes{std::ssize(kept)}));
  return call.EmitVector(kept);
}

// Of equal elements, the earlier comes first.
template <typename T>
absl::Status TopK(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 1, kMaxRank));
  int64_t k = call.attr("k").integer();
  if (call.op() == Op::kTopKV2) {
    GRAFT_ASSIGN_OR_RETURN(k, call.Scalar(1));
  }
  const int64_t length = input.sizes().back();
  if (k < 0 || k > length) return InvalidArgument("an axis of ", length, " has no top ", k);
  if (k > 1 && !call.attr("sorted").boolean()) return Unimplemented("the order is left open");
  GRAFT_RETURN_IF_ERROR(call.RefuseNans(0));
  GRAFT_ASSIGN_OR_RETURN(const Numbers<T> values, call.Widen<T>(0));

  Sizes offsets;
  for (int64_t start = 0; start < input.num_elements(); start += length) {
    Sizes row(length);
    std::iota(row.begin(), row.end(), start);
    std::partial_sort(row.begin(), row.begin() + k, row.end(), [&](int64_t a, int64_t b) {
      return values[a] != values[b] ? values[a] > values[b] : a < b;
    });
    offsets.insert(offsets.end(), row.begin(), row.begin() + k);
  }
  Sizes sizes = ToSizes(input.sizes());
  sizes.back() = k;
  GRAFT_RETURN_IF_ERROR(PickElements(call, offsets, sizes));
  for (int64_t& offset : offsets) offset %= length;
  return call.EmitIntegers(sizes, offsets);
}

}  // namespace

Kernel SearchKernel(Op op) {
  switch (op) {
    case Op::kWhere:
      return ByType<Where, Where>;
    case Op::kUnique:
    case Op::kUniqueWithCounts:
      return Unique;
    case Op::kListDiff:
      return ListDiff;
    case Op::kTopK:
    case Op::kTopKV2:
      return ByType<TopK<Real>, TopK<Integer>>;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
