// The builder's reductions and products.
#include <algorithm>
#include <limits>
#include <numeric>

#include "compile/program/builder.h"

namespace graft::compile {
namespace {

template <typename T>
Tensor Extreme(bool highest) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::has_infinity) {
    return Tensor::Scalar(highest ? Limits::infinity() : -Limits::infinity());
  }
  return Tensor::Scalar(highest ? Limits::max() : Limits::min());
}

Axes AxisRange(int first, int count) {
  Axes axes(count);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Sizes Joined(Sizes front, const Sizes& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

// The filter [space..., inputs / groups, outputs] of a forward convolution, as that of a plain
// convolution from its outputs to [groups, phases..., inputs / groups]. `taps` is its window.
Value FilterOfPhases(Builder& b, Value filter, int64_t groups, const Window& window,
                     const Sizes& taps) {
  const int rank = static_cast<int>(window.size());
  const int64_t inputs = filter->sizes[rank];
  const int64_t outputs = filter->sizes[rank + 1] / groups;
  std::vector<Padding> padding(rank + 2);
  Sizes split;
  Axes order;
  for (int i = 0; i < rank; ++i) {
    padding[i].high = (taps[i] * window[i].stride) - filter->sizes[i];
    split = Joined(split, {taps[i], window[i].stride});
    order.push_back(2 * i);
  }
  filter = b.Pad(filter, b.Splat(DataType::kFloat, 0), padding);
  filter = b.Reverse(b.Reshape(filter, Joined(split, {inputs, groups, outputs})), order);
  order.insert(order.end(), {(2 * rank) + 2, (2 * rank) + 1});
  for (int i = 0; i < rank; ++i) order.push_back((2 * i) + 1);
  order.push_back(2 * rank);
  const Sizes front = Joined(taps, {outputs});
  return b.Reshape(b.Transpose(filter, order), Joined(front, {filter->count() / Product(front)}));
}

// From [batch, space..., (groups, phases..., channels)] to [batch, (space, phase)..., channels].
Value InterleavePhases(Builder& b, Value x, int64_t groups, const Window& window,
                       int64_t channels) {
  const int rank = static_cast<int>(window.size());
  Sizes split = x->sizes;
  split.back() = groups;
  Sizes merged = {x->sizes[0]};
  Axes order = {0};
  for (int i = 0; i < rank; ++i) {
    split.push_back(window[i].stride);
    merged.push_back(x->sizes[i + 1] * window[i].stride);
    order.insert(order.end(), {i + 1, rank + 2 + i});
  }
  order.insert(order.end(), {rank + 1, (2 * rank) + 2});
  x = b.Transpose(b.Reshape(x, Joined(split, {channels / groups})), order);
  return b.Reshape(x, Joined(merged, {channels}));
}

}  // namespace

Value Builder::Identity(Opcode combiner, DataType dtype) {
  const bool is_logical = combiner == Opcode::kAnd || combiner == Opcode::kOr;
  const bool is_extreme = combiner == Opcode::kMin || combiner == Opcode::kMax;
  Require((is_logical || is_extreme || combiner == Opcode::kAdd || combiner == Opcode::kMul) &&
              is_logical == (dtype == DataType::kBool),
          "the combiner does not fit");
  if (!is_extreme) return Splat(dtype, combiner == Opcode::kMul || combiner == Opcode::kAnd);
  const bool highest = combiner == Opcode::kMin;
  if (dtype == DataType::kFloat) return Constant(Extreme<float>(highest));
  if (dtype == DataType::kInt32) return Constant(Extreme<int32_t>(highest));
  if (dtype == DataType::kInt64) return Constant(Extreme<int64_t>(highest));
  return Constant(Extreme<uint8_t>(highest));
}

Value Builder::Reduce(Opcode combiner, Value x, const Axes& axes) {
  const Value identity = Identity(combiner, x->dtype);
  if (!RequireAxes(x, axes)) return x;
  Axes order = AxisRange(0, x->rank());
  std::ranges::stable_partition(order, [&](int axis) { return !std::ranges::count(axes, axis); });
  x = Transpose(x, order);
  const Sizes kept(x->sizes.begin(), x->sizes.end() - std::ssize(axes));
  if (x->count() == 0) return Broadcast(identity, kept);
  if (x->count() == Product(kept)) return Reshape(x, kept);
  return Add({.opcode = Opcode::kReduce,
              .dtype = x->dtype,
              .sizes = kept,
              .operands = {Reshape(x, Joined(kept, {x->count() / Product(kept)})), identity},
              .combiner = combiner});
}

Value Builder::ReduceWindow(Opcode combiner, Value x, const Window& window) {
  return Reduce(combiner, Windows(x, Identity(combiner, x->dtype), window),
                AxisRange(x->rank(), x->rank()));
}

Value Builder::ArgReduce(Opcode combiner, Value x, int axis, DataType dtype) {
  if (!RequireAxes(x, {axis})) return x;
  if (x->dtype == DataType::kBool) x = Convert(x, DataType::kUInt8);
  const int64_t length = x->sizes[axis];
  Value numbers = x;
  if (x->dtype == DataType::kFloat) {  // A NaN never wins.
    numbers = Select(Binary(Opcode::kEqual, x, x), x, Identity(combiner, x->dtype));
  }
  Sizes flattened = x->sizes;
  flattened[axis] = 1;
  const Value best = Reshape(Reduce(combiner, numbers, {axis}), flattened);
  Sizes along(x->rank(), 1);
  along[axis] = length;
  const DataType counter = length <= INT32_MAX ? DataType::kInt32 : DataType::kInt64;
  const Value none = Splat(counter, static_cast<double>(length));
  const Value places =
      Select(Binary(Opcode::kEqual, x, best), Reshape(Iota(counter, length), along), none);
  const Value first = Reduce(Opcode::kMin, places, {axis});
  return Convert(Select(Binary(Opcode::kLess, first, none), first, Splat(counter, 0)), dtype);
}

Value Builder::Scan(Opcode combiner, Value x, int axis) {
  RequireAxes(x, {axis});
  return Add({.opcode = Opcode::kScan,
              .dtype = x->dtype,
              .sizes = x->sizes,
              .operands = {x, Identity(combiner, x->dtype)},
              .combiner = combiner,
              .index = axis});
}

Builder::Ranking Builder::TopK(Value x, int64_t k) {
  if (!Require(x->rank() > 0 && k >= 0 && k <= x->sizes.back() && x->sizes.back() <= INT32_MAX,
               "k is out of range")) {
    return {x, x};
  }
  Sizes sizes = x->sizes;
  sizes.back() = k;
  const Value indices =
      Add({.opcode = Opcode::kTopK, .dtype = DataType::kInt32, .sizes = sizes, .operands = {x}});
  sizes.back() = 1;
  const Value row_starts =
      Binary(Opcode::kMul, Reshape(Iota(DataType::kInt64, Product(sizes)), sizes),
             Splat(DataType::kInt64, static_cast<double>(x->sizes.back())));
  const Value places = Binary(Opcode::kAdd, row_starts, Convert(indices, DataType::kInt64));
  return {Gather(Reshape(x, {x->count()}), places), indices};
}

Value Builder::MatMul(Value x, Value y) {
  if (!Require(x->rank() >= 2 && y->rank() >= 2 && x->dtype == y->dtype &&
                   x->sizes.back() == y->sizes[y->rank() - 2],
               "the matrices do not fit")) {
    return x;
  }
  const int64_t m = x->sizes[x->rank() - 2];
  const int64_t k = x->sizes.back();
  const int64_t n = y->sizes.back();
  const Sizes y_batch(y->sizes.begin(), y->sizes.end() - 2);
  const Sizes batch = BroadcastSizes({x->sizes.begin(), x->sizes.end() - 2}, y_batch);
  const Sizes sizes = Joined(batch, {m, n});
  if (!RequireSizes(sizes)) return x;
  if (k == 0 || Product(sizes) == 0) return Splat(x->dtype, 0, sizes);

  // With one matrix on the right, the batch is only more rows.
  const int64_t matrices = Product(y_batch) == 1 ? 1 : Product(batch);
  const int64_t rows = Product(batch) / matrices * m;
  x = Reshape(Broadcast(x, Joined(batch, {m, k})), {matrices, rows, k});
  y = Reshape(matrices == 1 ? y : Broadcast(y, Joined(batch, {k, n})), {matrices, k, n});
  return Reshape(Add({.opcode = Opcode::kMatMul,
                      .dtype = x->dtype,
                      .sizes = {matrices, rows, n},
                      .operands = {x, y}}),
                 sizes);
}

Value Builder::Convolution(Value x, Value filter, const Window& window) {
  const int rank = x->rank() - 2;
  if (!Require(rank >= 0 && std::ssize(window) == rank && filter->rank() == x->rank() &&
                   x->dtype == DataType::kFloat && filter->dtype == DataType::kFloat,
               "the filter does not fit")) {
    return x;
  }
  Instruction convolution{.opcode = Opcode::kConvolution,
                          .dtype = DataType::kFloat,
                          .sizes = x->sizes,
                          .operands = {x, filter},
                          .window = window};
  for (int i = 0; i < rank; ++i) convolution.window[i].size = filter->sizes[i];
  if (!RequireWindow(convolution.window, rank)) return x;
  Sizes& sizes = convolution.sizes;
  for (int i = 0; i < rank; ++i) sizes[i + 1] = convolution.window[i].Places(x->sizes[i + 1]);
  sizes.back() = filter->sizes.back();
  if (x->count() == 0 || filter->count() == 0) return Splat(DataType::kFloat, 0, sizes);
  const int64_t groups = x->sizes.back() / filter->sizes[rank];
  Require(x->sizes.back() % filter->sizes[rank] == 0 && sizes.back() % groups == 0,
          "the filter's channels do not fit");
  return Add(std::move(convolution));
}

// Along an axis of stride s, element s * q + r of the padded result only meets the taps s * t + r,
// each at x[q - t]. So every phase r is a plain convolution, and one convolution computes them all
// as further channels without multiplying by the zeros between the elements of x.
Value Builder::TransposedConvolution(Value x, Value filter, const Window& window,
                                     const Sizes& sizes) {
  const int rank = x->rank() - 2;
  Require(filter->rank() == x->rank() && std::ssize(sizes) == x->rank(), "the filter does not fit");
  if (!RequireWindow(window, rank) || !RequireSizes(sizes)) return x;
  if (x->count() == 0 || filter->count() == 0 || Product(sizes) == 0) {
    return Splat(DataType::kFloat, 0, sizes);
  }
  const int64_t groups = sizes.back() / filter->sizes[rank];
  Require(sizes[0] == x->sizes[0] && sizes.back() % filter->sizes[rank] == 0 &&
              filter->sizes.back() == x->sizes.back() && x->sizes.back() % groups == 0,
          "the filter's channels do not fit");
  std::vector<Padding> holes(rank + 2);
  for (int i = 0; i < rank; ++i) {
    Require(window[i].pad_low >= 0, "the padding is out of range");
    if (window[i].stride > 1) holes[i].interior = window[i].dilation - 1;
  }
  filter = Pad(filter, Splat(DataType::kFloat, 0), holes);
  if (!status_.ok()) return x;

  Window plain(rank);
  Sizes taps(rank);
  Sizes starts(rank + 2);
  for (int i = 0; i < rank; ++i) {
    const WindowAxis& axis = window[i];
    taps[i] = CeilDiv(filter->sizes[i], axis.stride);
    starts[i + 1] = axis.pad_low % axis.stride;
    plain[i].dilation = axis.stride > 1 ? 1 : axis.dilation;
    plain[i].pad_low = ((taps[i] - 1) * plain[i].dilation) - (axis.pad_low / axis.stride);
    plain[i].pad_high = CeilDiv(sizes[i + 1] + axis.pad_low, axis.stride) - x->sizes[i + 1];
  }
  const Value phases = Convolution(x, FilterOfPhases(*this, filter, groups, window, taps), plain);
  if (!status_.ok()) return x;
  return Slice(InterleavePhases(*this, phases, groups, window, sizes.back()), starts, sizes);
}

}  // namespace graft::compile
