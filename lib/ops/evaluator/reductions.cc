// Reductions and running totals along axes.
#include <cmath>
#include <type_traits>

#include "ops/evaluator/kernels.h"
#include "ops/geometry/axes.h"

namespace graft::evaluator {
namespace {

Real Mean(Real sum, int64_t count, DataType /*type*/) { return sum / static_cast<Real>(count); }

// TensorFlow sums integers in 64 bits, which may wrap.
Integer Mean(Integer sum, int64_t count, DataType type) {
  const uint64_t bits = absl::Int128Low64(sum);
  if (count == 0) return 0;
  return (IsSignedInteger(type) ? Integer(static_cast<int64_t>(bits)) : Integer(bits)) / count;
}

// The reduction of `count` copies of `value`, in a logarithmic number of steps.
template <typename T>
T ReduceCopies(Reducer reducer, T neutral, T value, int64_t count) {
  T total = neutral;
  for (; count > 0; count /= 2) {
    if (count % 2 != 0) total = Reduce(reducer, total, value);
    value = Reduce(reducer, value, value);
  }
  return total;
}

template <typename T>
absl::Status Reduction(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const Sizes& given, call.Integers(1));
  GRAFT_ASSIGN_OR_RETURN(const geometry::AxisSet axes,
                         geometry::NormalizeAxes(given, input.rank(), geometry::Repeats::kRefuse));
  const bool keep_dims = call.attr("keep_dims").boolean();
  Sizes kept;  // With a 1 for each reduced axis.
  Sizes sizes;
  int64_t count = 1;
  for (int axis = 0; axis < input.rank(); ++axis) {
    kept.push_back(axes[axis] ? 1 : input.size(axis));
    if (axes[axis]) count *= input.size(axis);
    if (!axes[axis] || keep_dims) sizes.push_back(kept.back());
  }

  const Reducer reducer = ReducerOf(call.op());
  const T neutral = NeutralValue<T>(reducer, input.dtype());
  const auto finish = [&](T total) {
    return call.op() == Op::kMean ? Mean(total, count, input.dtype()) : total;
  };
  if (input.is_splat()) {
    const auto element = [&](int64_t) {
      return finish(count == 0 ? neutral
                               : ReduceCopies(reducer, neutral, Read<T>(input, 0), count));
    };
    return call.Generate<T>(sizes, element, Uniform::kYes);
  }
  GRAFT_RETURN_IF_ERROR(call.Spend(input.num_elements()));
  return call.Accumulate<T>(sizes, neutral, [&](std::span<T> totals) {
    Cursor target(input.sizes(), View{geometry::BroadcastStrides(kept, input.rank())});
    for (int64_t i = 0; i < input.num_elements(); ++i) {
      T& total = totals[target.Next()];
      total = Reduce(reducer, total, Read<T>(input, i));
    }
    for (T& total : totals) total = finish(total);
  });
}

// Of equal elements, the first wins.
template <typename T>
absl::Status ArgExtreme(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const int axis, call.Axis(1, input.rank()));
  const AroundAxis around(input.sizes(), axis);
  if (around.size == 0) return InvalidArgument("axis ", axis, " is empty");
  GRAFT_RETURN_IF_ERROR(call.RefuseNans(0));
  GRAFT_ASSIGN_OR_RETURN(const Numbers<T> values, call.Widen<T>(0));
  Sizes sizes = ToSizes(input.sizes());
  sizes.erase(sizes.begin() + axis);
  return call.Generate<Integer>(sizes, [&](int64_t line) -> Integer {
    int64_t best = 0;
    for (int64_t i = 1; i < around.size; ++i) {
      const T candidate = values[around.Offset(line, i)];
      const T so_far = values[around.Offset(line, best)];
      if (call.op() == Op::kArgMax ? candidate > so_far : candidate < so_far) best = i;
    }
    return best;
  });
}

template <typename T>
absl::Status Scan(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const int axis, call.Axis(1, input.rank()));
  const AroundAxis around(input.sizes(), axis);
  const bool exclusive = call.attr("exclusive").boolean();
  const bool reverse = call.attr("reverse").boolean();
  const Reducer reducer = ReducerOf(call.op());
  return call.Accumulate<T>(input.sizes(), 0, [&](std::span<T> out) {
    for (int64_t line = 0; line < around.num_lines(); ++line) {
      T total = NeutralValue<T>(reducer, input.dtype());
      for (int64_t i = 0; i < around.size; ++i) {
        const int64_t at = around.Offset(line, reverse ? around.size - 1 - i : i);
        const T before = total;
        total = Reduce(reducer, total, Read<T>(input, at));
        if constexpr (std::is_same_v<T, Real>) total = RoundTo(input.dtype(), total);
        out[at] = exclusive ? before : total;
      }
    }
  });
}

}  // namespace

Kernel ReductionKernel(Op op) {
  switch (op) {
    case Op::kSum:
    case Op::kProd:
    case Op::kMean:
    case Op::kMax:
    case Op::kMin:
    case Op::kAny:
    case Op::kAll:
      return ByType<Reduction<Real>, Reduction<Integer>>;
    case Op::kArgMax:
    case Op::kArgMin:
      return ByType<ArgExtreme<Real>, ArgExtreme<Integer>>;
    case Op::kCumsum:
    case Op::kCumprod:
      return ByType<Scan<Real>, Scan<Integer>>;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
