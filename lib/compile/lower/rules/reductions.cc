// Reductions, running totals and rankings.
#include <algorithm>

#include "compile/lower/rules.h"
#include "ops/geometry/axes.h"

namespace graft::compile::lowering {
namespace {

// Over the axes that input 1 names.
Array ReduceAsAsked(Site& site, Opcode combiner, Array x) {
  const absl::StatusOr<geometry::AxisSet> chosen =
      geometry::NormalizeAxes(site.Integers(1), x.rank(), geometry::Repeats::kAllow);
  site.Fail(chosen.status());
  Axes axes = AxisRange(0, x.rank());
  std::erase_if(axes, [&](int axis) { return !chosen.ok() || !chosen->test(axis); });
  return site.attr("keep_dims").boolean() ? x.ReduceKeeping(combiner, axes)
                                          : x.Reduce(combiner, axes);
}

template <Opcode kCombiner>
Outcome Reduction(Site& site) {
  return ReduceAsAsked(site, kCombiner, site.Input(0));
}

Outcome Mean(Site& site) {
  const Array x = site.Input(0);
  // Narrow integers are summed without wrapping.
  const Array terms = x.dtype() == DataType::kFloat ? x : x.As(DataType::kInt64);
  const Array sum = ReduceAsAsked(site, Opcode::kAdd, terms);
  const int64_t count = x.count() / std::max<int64_t>(sum.count(), 1);
  return (sum / static_cast<double>(count)).As(x.dtype());
}

Outcome EuclideanNorm(Site& site) {
  const Array x = site.Input(0);
  return Sqrt(ReduceAsAsked(site, Opcode::kAdd, x * x).As(DataType::kFloat)).As(x.dtype());
}

Outcome L2Loss(Site& site) {
  const Array x = site.Input(0);
  return (x * x).Reduce(Opcode::kAdd, AxisRange(0, x.rank())) * 0.5;
}

template <Opcode kCombiner>
Outcome ArgExtreme(Site& site) {
  const Array input = site.Input(0);
  const Array x = input.dtype() == DataType::kBool ? input.As(DataType::kInt32) : input;
  const int axis = site.Axis(site.Integer(1), x.rank());
  site.Require(x.size(axis) > 0, "axis ", axis, " is empty");
  return x.With(x.builder().ArgReduce(kCombiner, x.value(), axis, site.output_type()));
}

template <Opcode kCombiner>
Outcome Cumulative(Site& site) {
  Array x = site.Input(0);
  const int axis = site.Axis(site.Integer(1), x.rank());
  if (x.count() == 0 || !site.status().ok()) return x;
  const Axes reversed = site.attr("reverse").boolean() ? Axes{axis} : Axes();
  x = x.Reverse(reversed);
  if (site.attr("exclusive").boolean()) {
    std::vector<Padding> shift(x.rank());
    shift[axis] = {.low = 1, .high = -1};
    x = x.Pad(x.Like(kCombiner == Opcode::kMul ? 1 : 0), shift);
  }
  return x.With(x.builder().Scan(kCombiner, x.value(), axis)).Reverse(reversed);
}

Outcome TopK(Site& site) {
  const Array x = site.InputOfRank(0, 1);
  const int64_t k = site.op() == Op::kTopK ? site.attr("k").integer() : site.Integer(1);
  if (k < 0 || k > x.size(-1)) return InvalidArgument("k is ", k, ", of ", x.size(-1), " values");
  const Builder::Ranking ranking = x.builder().TopK(x.value(), k);
  return std::vector{x.With(ranking.values), x.With(ranking.indices).As(site.output_type(1))};
}

Outcome NthElement(Site& site) {
  const Array x = site.InputOfRank(0, 1);
  const int64_t n = site.Integer(1);
  if (n < 0 || n >= x.size(-1)) return InvalidArgument("n is ", n, ", of ", x.size(-1), " values");
  const int64_t place = site.attr("reverse").boolean() ? n : x.size(-1) - 1 - n;
  return x.With(x.builder().TopK(x.value(), place + 1).values).Item(x.rank() - 1, place);
}

// A target that is out of range, or a row that is not finite, is a miss.
Outcome InTopK(Site& site) {
  const Array scores = site.Input(0, 2);
  const Array targets = site.Input(1, 1).As(DataType::kInt64);
  const int64_t k = site.op() == Op::kInTopK ? site.attr("k").integer() : site.Integer(2);
  const Array is_target = Equal(scores.Iota(DataType::kInt64, scores.size(1)), targets.Along(0, 2));
  const Array score = Select(is_target, scores, 0).ReduceKeeping(Opcode::kAdd, {1});
  const Array better = (scores > score).As(DataType::kInt64).Reduce(Opcode::kAdd, {1});
  return (better < static_cast<double>(std::min(k, scores.size(1)))) &
         is_target.Reduce(Opcode::kOr, {1}) & IsFinite(scores).Reduce(Opcode::kAnd, {1});
}

Outcome SearchSorted(Site& site) {
  const Array sorted = site.Input(0, 2).InsertAxis(1);
  const Array values = site.Input(1, 2).InsertAxis(2);
  const Array before = site.op() == Op::kLowerBound ? sorted < values : sorted <= values;
  return before.As(site.output_type()).Reduce(Opcode::kAdd, {2});
}

constexpr Rule kReductionRules[] = {
    {Op::kAll, Reduction<Opcode::kAnd>},
    {Op::kAny, Reduction<Opcode::kOr>},
    {Op::kArgMax, ArgExtreme<Opcode::kMax>},
    {Op::kArgMin, ArgExtreme<Opcode::kMin>},
    {Op::kCumprod, Cumulative<Opcode::kMul>},
    {Op::kCumsum, Cumulative<Opcode::kAdd>},
    {Op::kEuclideanNorm, EuclideanNorm},
    {Op::kInTopK, InTopK},
    {Op::kInTopKV2, InTopK},
    {Op::kL2Loss, L2Loss},
    {Op::kLowerBound, SearchSorted},
    {Op::kMax, Reduction<Opcode::kMax>},
    {Op::kMean, Mean},
    {Op::kMin, Reduction<Opcode::kMin>},
    {Op::kNthElement, NthElement},
    {Op::kProd, Reduction<Opcode::kMul>},
    {Op::kSum, Reduction<Opcode::kAdd>},
    {Op::kTopK, TopK},
    {Op::kTopKV2, TopK},
    {Op::kUpperBound, SearchSorted},
};

}  // namespace

std::span<const Rule> ReductionRules() { return kReductionRules; }

}  // namespace graft::compile::lowering
