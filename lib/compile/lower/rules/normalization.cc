// Softmax, batch normalisation and local response normalisation.
#include <algorithm>

#include "compile/lower/rules.h"
#include "ops/geometry/window.h"

namespace graft::compile::lowering {
namespace {

// So that no exponential overflows.
Array BelowMaximum(Array x) { return x - x.ReduceKeeping(Opcode::kMax, {x.rank() - 1}); }
Array RowSums(Array x) { return x.ReduceKeeping(Opcode::kAdd, {x.rank() - 1}); }

Array LogProbabilities(Array logits) {
  const Array shifted = BelowMaximum(logits);
  return shifted - Log(RowSums(Exp(shifted)));
}

Outcome Softmax(Site& site) {
  const Array weights = Exp(BelowMaximum(site.InputOfRank(0, 1)));
  return weights * (1 / RowSums(weights));
}

Outcome LogSoftmax(Site& site) { return LogProbabilities(site.InputOfRank(0, 1)); }

Outcome CrossEntropy(Site& site) {
  const Array logits = site.InputOfRank(0, 1, 2);
  const Array labels = site.InputOfRank(1, 1, 2);
  const Array logs = LogProbabilities(logits + labels.Like(0, labels.sizes()));
  return std::vector{-(labels * logs).Reduce(Opcode::kAdd, {1}), Exp(logs) - labels};
}

Outcome SparseCrossEntropy(Site& site) {
  const Array logs = LogProbabilities(site.Input(0, 2));
  const Array classes = logs.Iota(DataType::kInt64, logs.size(1));
  // Gathering checks the labels.
  const Array is_label = Equal(classes, classes.Gather(site.Input(1, 1)).Along(0, 2));
  return std::vector{-Select(is_label, logs, 0).Reduce(Opcode::kAdd, {1}),
                     Exp(logs) - is_label.As(DataType::kFloat)};
}

// One product and one sum at full size, which a convolution before it can absorb.
Array Normalize(Array x, int axis, Array mean, Array variance, Array scale, Array offset,
                float epsilon) {
  const Array factor = scale / Sqrt(variance + epsilon);
  const Array scaled = x * factor.Along(axis, x.rank());
  return scaled + (offset - (mean * factor)).Along(axis, x.rank());
}

Array PerChannel(Site& site, int input, int64_t channels) {
  const Array values = site.Input(input, 1);
  site.Require(values.count() == channels, InputName(site.node(), input), " has ", values.count(),
               " values for ", channels, " channels");
  return values;
}

Outcome FusedBatchNorm(Site& site) {
  const Array x = site.InputOfRank(0, 4, 5);
  const int axis = geometry::ReadLayout(site.node().operation(), x.rank()).channel_axis();
  const int64_t channels = x.size(axis);
  const Array scale = PerChannel(site, 1, channels);
  const Array offset = PerChannel(site, 2, channels);
  const float epsilon = site.attr("epsilon").real();
  const Array unused = x.Like(0);
  if (!site.attr("is_training").boolean()) {
    const Array mean = PerChannel(site, 3, channels);
    const Array variance = PerChannel(site, 4, channels);
    const Array y = Normalize(x, axis, mean, variance, scale, offset, epsilon);
    return std::vector{y, mean, variance, mean, variance, unused};
  }

  // Instance and layer normalisation use the batch's own moments at inference too.
  Axes others = AxisRange(0, x.rank());
  std::erase(others, axis);
  const int64_t samples = x.count() / std::max<int64_t>(channels, 1);
  const auto count = static_cast<double>(samples);
  const Array mean = x.Reduce(Opcode::kAdd, others) / count;
  const Array centred = x - mean.Along(axis, x.rank());
  const Array variance = (centred * centred).Reduce(Opcode::kAdd, others) / count;
  const Array y = Normalize(centred, axis, mean.Like(0), variance, scale, offset, epsilon);
  const double rate = site.attr("exponential_avg_factor").real();
  const auto running = [&](int input, Array batch) {
    return rate == 1 ? batch : (PerChannel(site, input, channels) * (1 - rate)) + (batch * rate);
  };
  const Array unbiased = variance * (count / std::max(count - 1, 1.0));
  return std::vector{y, running(3, mean), running(4, unbiased), mean, variance, unused};
}

Outcome GlobalBatchNorm(Site& site) {
  const Array x = site.Input(0, 4);
  const Array mean = PerChannel(site, 1, x.size(3));
  const Array variance = PerChannel(site, 2, x.size(3));
  const Array offset = PerChannel(site, 3, x.size(3));
  const bool scales = site.attr("scale_after_normalization").boolean();
  const Array scale = scales ? PerChannel(site, 4, x.size(3)) : x.Like(1);
  return Normalize(x, 3, mean, variance, scale, offset, site.attr("variance_epsilon").real());
}

Outcome LocalResponse(Site& site) {
  const Array x = site.Input(0, 4);
  const int64_t radius = std::min(site.attr("depth_radius").integer(), x.size(3));
  if (radius < 0) return InvalidArgument("depth_radius is negative");
  const Window window = {
      {}, {}, {}, {.size = (2 * radius) + 1, .pad_low = radius, .pad_high = radius}};
  const Array energy = x.With(x.builder().ReduceWindow(Opcode::kAdd, (x * x).value(), window));
  const Array base = (energy * site.attr("alpha").real()) + site.attr("bias").real();
  return x * Exp(Log(base) * -site.attr("beta").real());
}

constexpr Rule kNormalizationRules[] = {
    {Op::kBatchNormWithGlobalNormalization, GlobalBatchNorm},
    {Op::kFusedBatchNorm, FusedBatchNorm},
    {Op::kFusedBatchNormV2, FusedBatchNorm},
    {Op::kFusedBatchNormV3, FusedBatchNorm},
    {Op::kLRN, LocalResponse},
    {Op::kLogSoftmax, LogSoftmax},
    {Op::kSoftmax, Softmax},
    {Op::kSoftmaxCrossEntropyWithLogits, CrossEntropy},
    {Op::kSparseSoftmaxCrossEntropyWithLogits, SparseCrossEntropy},
};

}  // namespace

std::span<const Rule> NormalizationRules() { return kNormalizationRules; }

}  // namespace graft::compile::lowering
