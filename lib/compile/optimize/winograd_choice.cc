#include "compile/optimize/winograd_choice.h"

#include <algorithm>
#include <array>

#include "compile/optimize/constants.h"
#include "compile/program/winograd.h"

namespace graft::compile {
namespace {

constexpr int64_t kTaps = 3;

using FilterRow = std::array<double, kTaps>;

std::vector<FilterRow> FilterMatrix(int64_t side) {
  if (side == 2) return {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
  return {{1.0 / 4, 0, 0},
          {-1.0 / 6, -1.0 / 6, -1.0 / 6},
          {-1.0 / 6, 1.0 / 6, -1.0 / 6},
          {1.0 / 24, 1.0 / 12, 1.0 / 6},
          {1.0 / 24, -1.0 / 12, 1.0 / 6},
          {0, 0, 1}};
}

bool IsPlain3x3(const Instruction& convolution) {
  const Value filter = convolution.operands[1];
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.size == kTaps && axis.stride == 1 && axis.dilation == 1;
  };
  return convolution.window.size() == 2 && std::ranges::all_of(convolution.window, is_plain) &&
         filter->sizes[2] == convolution.operands[0]->sizes[3] && IsConstant(filter) &&
         !SourceOf(filter).layout.MayRepeat();
}

// Weights that fit in the cache stay there from pass to pass if the workspace is small. Others are
// read afresh in each pass, which must then be long.
int64_t TilesPerPass(const Instruction& convolution, int64_t tiles, int64_t weight_bytes,
                     int64_t row_bytes) {
  constexpr int64_t kFewest = 4;
  const int64_t room = weight_bytes <= kLevel2CacheBytes * 3 / 4
                           ? std::min(convolution.bytes(), kLevel2CacheBytes / 4)
                           : std::clamp(weight_bytes, kLevel2CacheBytes / 2, 8 * kLevel2CacheBytes);
  return CeilDiv(tiles, CeilDiv(tiles, std::max(room / row_bytes, kFewest)));
}

}  // namespace

std::optional<WinogradChoice> ChooseWinograd(const Instruction& convolution,
                                             const Machine& machine) {
  constexpr double kRequiredGain = 1.15;
  constexpr double kWeightBytesPerCycle = 6;  // From main memory.
  constexpr double kCyclesPerTransformedVector = 4;
  if (!IsPlain3x3(convolution)) return std::nullopt;
  const Sizes& sizes = convolution.sizes;
  const int64_t channels = convolution.operands[0]->sizes[3];
  const int64_t outputs = sizes[3];
  const auto pairs = static_cast<double>(channels * outputs);
  const auto vectors =
      static_cast<double>(CeilDiv(channels, machine.lanes) + CeilDiv(outputs, machine.lanes));
  // For `rows` rows by one matrix of weights.
  const auto product_cycles = [&](int64_t rows) {
    return pairs * std::max(static_cast<double>(rows) / (2 * machine.lanes),
                            sizeof(float) / kWeightBytesPerCycle);
  };

  std::optional<WinogradChoice> best;
  double least = kTaps * kTaps * product_cycles(convolution.count() / outputs) / kRequiredGain;
  for (const int64_t side : {2, 4}) {
    const int64_t points = (side + 2) * (side + 2);
    const int64_t tiles = sizes[0] * CeilDiv(sizes[1], side) * CeilDiv(sizes[2], side);
    const double cycles = static_cast<double>(points) *
                          (product_cycles(tiles) +
                           (static_cast<double>(tiles) * vectors * kCyclesPerTransformedVector));
    if (cycles >= least) continue;
    least = cycles;
    constexpr int64_t kFloat = sizeof(float);
    best = {side,
            static_cast<int>(TilesPerPass(convolution, tiles, points * channels * outputs * kFloat,
                                          WorkspaceRowLength(side, channels, outputs) * kFloat))};
  }
  if (best && !IsFinite(convolution.operands[1])) return std::nullopt;
  return best;
}

Tensor TransformFilter(Value filter, int64_t side) {
  const std::vector<FilterRow> g = FilterMatrix(side);
  const std::vector<float> taps = FloatsOf(filter);
  const int64_t span = side + 2;
  const int64_t pairs = filter->sizes[2] * filter->sizes[3];
  const Sizes sizes = {span * span, filter->sizes[2], filter->sizes[3]};
  TensorBuffer buffer(DataType::kFloat, sizes);
  float* out = buffer.elements<float>().data();
  std::vector<double> rows(kTaps * pairs);
  const auto mix = [](const FilterRow& weights, const auto* from, int64_t count, auto* to) {
    const double a = weights[0], b = weights[1], c = weights[2];
    for (int64_t i = 0; i < count; ++i) {
      to[i] = (a * from[i]) + (b * from[count + i]) + (c * from[(2 * count) + i]);
    }
  };
  for (int64_t i = 0; i < span; ++i) {
    mix(g[i], taps.data(), kTaps * pairs, rows.data());
    for (int64_t j = 0; j < span; ++j, out += pairs) mix(g[j], rows.data(), pairs, out);
  }
  return std::move(buffer).Finish();
}

}  // namespace graft::compile
