#include "compile/lower/array.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace graft::compile::lowering {
namespace {

// Beyond this, repeated multiplication loses accuracy that pow() keeps.
constexpr double kMaxExpandedExponent = 8;

bool HasAxis(const Array& x, int axis) { return axis >= 0 && axis < x.rank(); }

}  // namespace

int64_t Array::size(int axis) const {
  if (axis < 0) axis += rank();
  return HasAxis(*this, axis) ? sizes()[axis] : 1;
}

Sizes Array::sizes(int first, int end) const {
  first = std::clamp(first, 0, rank());
  return {sizes().begin() + first, sizes().begin() + std::clamp(end, first, rank())};
}

Array Array::Like(double element, const Sizes& sizes) const {
  return With(builder_->Splat(dtype(), element, sizes));
}

Array Array::Indices(std::span<const int64_t> indices) const {
  return Constant(Tensor::Of<int64_t>({std::ssize(indices)}, indices));
}

Array Array::MoveAxis(int from, int to) const {
  Axes order = AxisRange(0, rank());
  std::erase(order, from);
  order.insert(order.begin() + std::clamp<int64_t>(to, 0, std::ssize(order)), from);
  return Transpose(order);
}

Array Array::Regroup(int first, int end, const Sizes& group) const {
  return Reshape(Joined(Joined(sizes(0, first), group), sizes(end, rank())));
}

Array Array::MergeAxes(int first, int end) const {
  return Regroup(first, end, {Product(sizes(first, end))});
}

Array Array::Repeat(int axis, int64_t count) const {
  return InsertAxis(axis).Broadcast(Joined(Joined(sizes(0, axis), {count}), sizes(axis, rank())));
}

Array Array::Along(int axis, int target_rank) const {
  return Reshape(Joined({count()}, Sizes(std::max(target_rank - axis - 1, 0), 1)));
}

Array Array::Part(int axis, int64_t start, int64_t count, int64_t step) const {
  const int ones_after = std::max(rank() - axis - 1, 0);
  const Sizes starts = Joined(Joined(Sizes(axis, 0), {start}), Sizes(ones_after, 0));
  const Sizes counts = Joined(Joined(sizes(0, axis), {count}), sizes(axis + 1, rank()));
  const Sizes steps = Joined(Joined(Sizes(axis, 1), {step}), Sizes(ones_after, 1));
  return With(builder_->Slice(value_, starts, counts, steps));
}

Array Array::Pad(Array scalar, const std::vector<Padding>& padding) const {
  return With(builder_->Pad(value_, scalar.value(), padding));
}

Array Array::Pad(int axis, int64_t low, int64_t high) const {
  std::vector<Padding> padding(std::max(rank(), axis + 1));
  padding[axis] = {.low = low, .high = high};
  return Pad(Like(0), padding);
}

Array Array::Gather(Array indices, int axis) const {
  return With(builder_->Gather(value_, indices.value(), axis));
}

Array Array::Scatter(Array indices, Array updates, std::optional<Opcode> combiner) const {
  return With(builder_->Scatter(value_, indices.value(), updates.value(), 0, combiner));
}

Array Array::Reduce(Opcode combiner, const Axes& axes) const {
  return With(builder_->Reduce(combiner, value_, axes));
}

Array Array::ReduceKeeping(Opcode combiner, const Axes& axes) const {
  Sizes kept = sizes();
  for (const int axis : axes) {
    if (HasAxis(*this, axis)) kept[axis] = 1;
  }
  return Reduce(combiner, axes).Reshape(kept);
}

Array Apply(Opcode opcode, Array x) { return x.With(x.builder().Unary(opcode, x.value())); }

Array Apply(Opcode opcode, const Term& x, const Term& y) {
  const Array left = x.Beside(y);
  return left.With(left.builder().Binary(opcode, left.value(), y.Beside(x).value()));
}

Array IsFinite(Array x) { return Abs(x) < std::numeric_limits<double>::infinity(); }

Array Power(Array x, double exponent) {
  const double magnitude = std::abs(exponent);
  if (exponent == 0) return x.Like(1, x.sizes());
  if (magnitude > kMaxExpandedExponent || magnitude != std::floor(magnitude)) {
    return Apply(Opcode::kPow, x, exponent);
  }
  Array product = x;
  for (int factors = 1; factors < magnitude; ++factors) product = product * x;
  return exponent < 0 ? 1 / product : product;
}

Array Select(Array condition, const Term& if_true, const Term& if_false) {
  const Value first = if_true.Beside(if_false).value();
  const Value second = if_false.Beside(if_true).value();
  return condition.With(condition.builder().Select(condition.value(), first, second));
}

Array Concat(const std::vector<Array>& parts, int axis) {
  Values values;
  for (const Array& part : parts) values.push_back(part.value());
  return parts.front().With(parts.front().builder().Concat(values, axis));
}

Array MatMul(Array x, Array y) { return x.With(x.builder().MatMul(x.value(), y.value())); }

Axes AxisRange(int first, int end) {
  Axes axes(std::max(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Sizes Joined(Sizes front, const Sizes& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

}  // namespace graft::compile::lowering
