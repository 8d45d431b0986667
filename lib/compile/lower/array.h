// Writes primitives as formulas: Exp(x - Reduce(kMax, x, axes)).
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compile/program/builder.h"

namespace graft::compile::lowering {

// A value and the builder that made it. Operands that do not fit are left to the builder to report,
// and what comes back then is a stand-in of any rank, so nothing here trusts an axis.
class Array {
 public:
  Array(Builder& builder, Value value) : builder_(&builder), value_(value) {}

  Builder& builder() const { return *builder_; }
  Value value() const { return value_; }
  DataType dtype() const { return value_->dtype; }
  const Sizes& sizes() const { return value_->sizes; }
  int rank() const { return value_->rank(); }
  int64_t count() const { return value_->count(); }
  // A negative axis counts from the end. One that is missing has size 1.
  int64_t size(int axis) const;
  // The sizes of the axes in [first, end), as far as there are any.
  Sizes sizes(int first, int end) const;

  // Other values of the same builder.
  Array With(Value value) const { return {*builder_, value}; }
  Array Like(double element, const Sizes& sizes = {}) const;
  Array Constant(const Tensor& tensor) const { return With(builder_->Constant(tensor)); }
  Array Indices(std::span<const int64_t> indices) const;
  Array Iota(DataType dtype, int64_t count) const { return With(builder_->Iota(dtype, count)); }

  Array As(DataType dtype) const { return With(builder_->Convert(value_, dtype)); }
  Array Reshape(const Sizes& sizes) const { return With(builder_->Reshape(value_, sizes)); }
  Array Broadcast(const Sizes& sizes) const { return With(builder_->Broadcast(value_, sizes)); }
  Array Transpose(const Axes& order) const { return With(builder_->Transpose(value_, order)); }
  Array Reverse(const Axes& axes) const { return With(builder_->Reverse(value_, axes)); }
  Array MoveAxis(int from, int to) const;
  // Puts axes of the sizes in `group` in the place of those in [first, end).
  Array Regroup(int first, int end, const Sizes& group) const;
  Array InsertAxis(int axis) const { return Regroup(axis, axis, {1}); }
  Array DropAxis(int axis) const { return Regroup(axis, axis + 1, {}); }
  Array MergeAxes(int first, int end) const;
  // With a new axis of `count` copies.
  Array Repeat(int axis, int64_t count) const;
  // A vector, shaped to broadcast along `axis` of an array of `rank`.
  Array Along(int axis, int rank) const;

  Array Part(int axis, int64_t start, int64_t count, int64_t step = 1) const;
  Array Item(int axis, int64_t index) const { return Part(axis, index, 1).DropAxis(axis); }
  Array Pad(Array scalar, const std::vector<Padding>& padding) const;
  // With zeros, along one axis.
  Array Pad(int axis, int64_t low, int64_t high) const;
  Array Gather(Array indices, int axis = 0) const;
  // On the first axis.
  Array Scatter(Array indices, Array updates, std::optional<Opcode> combiner = std::nullopt) const;

  Array Reduce(Opcode combiner, const Axes& axes) const;
  // Keeps the reduced axes, with size 1.
  Array ReduceKeeping(Opcode combiner, const Axes& axes) const;

 private:
  Builder* builder_;
  Value value_;
};

// An operand in a formula. A number takes the type of the array beside it.
class Term {
 public:
  Term(Array array) : array_(array) {}
  Term(double number) : number_(number) {}

  // One of the two must be an array.
  Array Beside(const Term& other) const { return array_ ? *array_ : other.array_->Like(number_); }

 private:
  std::optional<Array> array_;
  double number_ = 0;
};

Array Apply(Opcode opcode, Array x);
Array Apply(Opcode opcode, const Term& x, const Term& y);

inline Array operator-(Array x) { return Apply(Opcode::kNeg, x); }
inline Array operator!(Array x) { return Apply(Opcode::kNot, x); }
inline Array operator+(const Term& x, const Term& y) { return Apply(Opcode::kAdd, x, y); }
inline Array operator-(const Term& x, const Term& y) { return Apply(Opcode::kSub, x, y); }
inline Array operator*(const Term& x, const Term& y) { return Apply(Opcode::kMul, x, y); }
inline Array operator/(const Term& x, const Term& y) { return Apply(Opcode::kDiv, x, y); }
inline Array operator&(const Term& x, const Term& y) { return Apply(Opcode::kAnd, x, y); }
inline Array operator|(const Term& x, const Term& y) { return Apply(Opcode::kOr, x, y); }
inline Array operator<(const Term& x, const Term& y) { return Apply(Opcode::kLess, x, y); }
inline Array operator<=(const Term& x, const Term& y) { return Apply(Opcode::kLessEqual, x, y); }
inline Array operator>(const Term& x, const Term& y) { return y < x; }
inline Array operator>=(const Term& x, const Term& y) { return y <= x; }
inline Array Equal(const Term& x, const Term& y) { return Apply(Opcode::kEqual, x, y); }
inline Array NotEqual(const Term& x, const Term& y) { return Apply(Opcode::kNotEqual, x, y); }
inline Array Min(const Term& x, const Term& y) { return Apply(Opcode::kMin, x, y); }
inline Array Max(const Term& x, const Term& y) { return Apply(Opcode::kMax, x, y); }
inline Array Abs(Array x) { return Apply(Opcode::kAbs, x); }
inline Array Floor(Array x) { return Apply(Opcode::kFloor, x); }
inline Array Sqrt(Array x) { return Apply(Opcode::kSqrt, x); }
inline Array Exp(Array x) { return Apply(Opcode::kExp, x); }
inline Array Log(Array x) { return Apply(Opcode::kLog, x); }
inline Array Clamp(Array x, const Term& low, const Term& high) { return Max(Min(x, high), low); }
Array IsFinite(Array x);
// Small whole exponents need no call to libm.
Array Power(Array x, double exponent);

Array Select(Array condition, const Term& if_true, const Term& if_false);
Array Concat(const std::vector<Array>& parts, int axis);  // Of at least one part.
Array MatMul(Array x, Array y);
// Stops the compiled function unless every element holds.
inline void Check(Array condition) { condition.builder().Check(condition.value()); }

// [first, first + 1, ..., end - 1]
Axes AxisRange(int first, int end);
Sizes Joined(Sizes front, const Sizes& back);
inline Sizes ToSizes(std::span<const int64_t> sizes) { return {sizes.begin(), sizes.end()}; }

}  // namespace graft::compile::lowering
