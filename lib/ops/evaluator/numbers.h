// The two types that all arithmetic is done in, so that no kernel is written or compiled once for
// each element type. Elements are widened when read and narrowed when written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "graft/ir/op.h"
#include "graft/ir/tensor.h"

namespace graft::evaluator {

// Has more than twice a float's precision, so +, -, *, / and sqrt round as if done in float.
using Real = double;
// Holds every int64 and uint64 and any sum of them, so nothing overflows before narrowing wraps.
// A bool is 0 or 1.
using Integer = absl::int128;

template <typename T>
using Numbers = absl::InlinedVector<T, 8>;

inline bool IsIntegral(DataType type) { return IsInteger(type) || type == DataType::kBool; }

template <typename T>
T Read(const Tensor& tensor, int64_t index);
template <>
inline Real Read(const Tensor& tensor, int64_t index) {
  return tensor.GetReal(index);
}
template <>
inline Integer Read(const Tensor& tensor, int64_t index) {
  const int64_t bits = tensor.GetInteger(index);
  return tensor.dtype() == DataType::kUInt64 ? Integer(static_cast<uint64_t>(bits)) : Integer(bits);
}

// Stores one element of a floating or integral type. A Real that does not fit an integer type
// gives some integer.
void Write(DataType type, Real value, std::byte* element);
void Write(DataType type, Integer value, std::byte* element);

// What `value` becomes when stored as the floating type `type`.
Real RoundTo(DataType type, Real value);

// The ends of a type's range, which for a floating type are the infinities.
template <typename T>
T Lowest(DataType type);
template <typename T>
T Highest(DataType type);
template <>
Real Lowest(DataType type);
template <>
Real Highest(DataType type);
template <>
Integer Lowest(DataType type);
template <>
Integer Highest(DataType type);

// An integer product is right in its low 64 bits, which are all that is ever stored.
inline Real Multiply(Real x, Real y) { return x * y; }
inline Integer Multiply(Integer x, Integer y) {
  return absl::Int128Low64(x) * absl::Int128Low64(y);
}

// These give NaN if either operand is.
template <typename T>
T Maximum(T x, T y) {
  return x < y || y != y ? y : x;  // NOLINT(misc-redundant-expression)
}
template <typename T>
T Minimum(T x, T y) {
  return y < x || y != y ? y : x;  // NOLINT(misc-redundant-expression)
}

// How reductions, scans and scatters merge many values into one.
enum class Reducer : uint8_t { kSum, kProduct, kMaximum, kMinimum };
Reducer ReducerOf(Op op);

template <typename T>
T Reduce(Reducer reducer, T x, T y) {
  if (reducer == Reducer::kSum) return x + y;
  if (reducer == Reducer::kProduct) return Multiply(x, y);
  return reducer == Reducer::kMaximum ? Maximum(x, y) : Minimum(x, y);
}
template <typename T>
T NeutralValue(Reducer reducer, DataType type) {
  if (reducer == Reducer::kSum) return 0;
  if (reducer == Reducer::kProduct) return 1;
  return reducer == Reducer::kMaximum ? Lowest<T>(type) : Highest<T>(type);
}

// For sizes: one that overflows becomes INT64_MAX, which no result may have.
inline int64_t Saturate(Integer value) {
  return value > INT64_MAX ? INT64_MAX : static_cast<int64_t>(value);
}
// Of sizes that are not negative, saturating.
inline int64_t Product(std::span<const int64_t> sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) product = Saturate(Integer(product) * size);
  return product;
}

}  // namespace graft::evaluator
