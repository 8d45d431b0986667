#include "ops/evaluator/numbers.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "graft/ir/float16.h"

namespace graft::evaluator {
namespace {

template <typename T>
void Store(T value, std::byte* element) {
  std::memcpy(element, &value, sizeof(T));
}

// Integers convert straight to float: going through double could round twice.
template <typename T>
void WriteFloating(DataType type, T value, std::byte* element) {
  if (type == DataType::kDouble) return Store(static_cast<double>(value), element);
  const auto single = static_cast<float>(value);
  if (type == DataType::kFloat) return Store(single, element);
  Store(type == DataType::kHalf ? FloatToHalf(single) : FloatToBFloat16(single), element);
}

}  // namespace

void Write(DataType type, Real value, std::byte* element) {
  if (IsFloating(type)) return WriteFloating(type, value, element);
  if (type == DataType::kBool) return Store(value != 0, element);
  Write(type, std::abs(value) < 0x1p64 ? Integer(value) : Integer(0), element);
}

void Write(DataType type, Integer value, std::byte* element) {
  const uint64_t bits = absl::Int128Low64(value);
  switch (type) {
    case DataType::kBool:
      return Store(bits != 0, element);
    case DataType::kInt8:
    case DataType::kUInt8:
      return Store(static_cast<uint8_t>(bits), element);
    case DataType::kInt16:
    case DataType::kUInt16:
      return Store(static_cast<uint16_t>(bits), element);
    case DataType::kInt32:
    case DataType::kUInt32:
      return Store(static_cast<uint32_t>(bits), element);
    case DataType::kInt64:
    case DataType::kUInt64:
      return Store(bits, element);
    default:
      return WriteFloating(type, value, element);
  }
}

Real RoundTo(DataType type, Real value) {
  if (type == DataType::kDouble) return value;
  const auto single = static_cast<float>(value);
  if (type == DataType::kHalf) return HalfToFloat(FloatToHalf(single));
  if (type == DataType::kBFloat16) return BFloat16ToFloat(FloatToBFloat16(single));
  return single;
}

template <>
Real Highest(DataType /*type*/) {
  return std::numeric_limits<Real>::infinity();
}
template <>
Real Lowest(DataType type) {
  return -Highest<Real>(type);
}
template <>
Integer Highest(DataType type) {
  if (type == DataType::kBool) return 1;
  return (Integer(1) << ((8 * ElementSize(type)) - (IsSignedInteger(type) ? 1 : 0))) - 1;
}
template <>
Integer Lowest(DataType type) {
  return IsSignedInteger(type) ? -Highest<Integer>(type) - 1 : 0;
}

Reducer ReducerOf(Op op) {
  switch (op) {
    case Op::kProd:
    case Op::kCumprod:
    case Op::kUnsortedSegmentProd:
      return Reducer::kProduct;
    case Op::kMax:
    case Op::kAny:
    case Op::kUnsortedSegmentMax:
    case Op::kTensorScatterMax:
      return Reducer::kMaximum;
    case Op::kMin:
    case Op::kAll:
    case Op::kUnsortedSegmentMin:
    case Op::kTensorScatterMin:
      return Reducer::kMinimum;
    default:
      return Reducer::kSum;
  }
}

}  // namespace graft::evaluator
