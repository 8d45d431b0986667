// Resizing images, one axis at a time: each output pixel is a weighted sum of a few input pixels.
#include "ops/geometry/resize.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compile/lower/rules.h"

namespace graft::compile::lowering {
namespace {

// Taps are worked out at compile time, a few for each row and column.
constexpr int64_t kMaxResizedSize = int64_t{1} << 20;

// For each output pixel of one axis, an input pixel and its weight.
struct Taps {
  void Add(int64_t index, float weight) {
    indices.push_back(index);
    weights.push_back(weight);
  }
  Array Pixels(Array image, int axis) const { return image.Gather(image.Indices(indices), axis); }
  Array Weights(Array image, int axis) const {
    return image.Constant(Tensor::Of<float>({std::ssize(weights)}, weights)).Along(axis, 4);
  }

  std::vector<int64_t> indices;
  std::vector<float> weights;
};

Array WeightedSum(Array image, int axis, std::span<const Taps> terms) {
  Array sum = terms[0].Pixels(image, axis) * terms[0].Weights(image, axis);
  for (const Taps& taps : terms.subspan(1)) {
    sum = sum + (taps.Pixels(image, axis) * taps.Weights(image, axis));
  }
  return sum;
}

struct Resizing {
  Array image;
  int axis;
  int64_t size;
  geometry::ResizeAxis pixels;
  bool has_half_pixel_centers;
};

Array Nearest(const Resizing& to) {
  const int64_t input_size = to.image.size(to.axis);
  const int64_t factor = to.size / input_size;
  bool repeats = factor * input_size == to.size;
  Taps taps;
  for (int64_t i = 0; i < to.size; ++i) {
    taps.Add(to.pixels.Nearest(i), 1);
    repeats = repeats && taps.indices[i] == i / factor;
  }
  if (!repeats) return taps.Pixels(to.image, to.axis);
  // Enlarging by a whole factor needs no table.
  return to.image.Repeat(to.axis + 1, factor).MergeAxes(to.axis, to.axis + 2);
}

Array Linear(const Resizing& to) {
  Taps lower;
  Taps upper;
  for (int64_t i = 0; i < to.size; ++i) {
    const geometry::LinearTap tap = to.pixels.Linear(i);
    lower.Add(tap.lower, 1);
    upper.Add(tap.upper, tap.weight);
  }
  const Array base = lower.Pixels(to.image, to.axis);
  return base + ((upper.Pixels(to.image, to.axis) - base) * upper.Weights(to.image, to.axis));
}

// Keys's cubic convolution kernel.
float CubicWeight(float distance, float a) {
  const float d = distance;
  return d <= 1 ? ((((a + 2) * d) - (a + 3)) * d * d) + 1 : a * (((((d - 5) * d) + 8) * d) - 4);
}

Array Cubic(const Resizing& to) {
  constexpr float kFractions = 1024;  // TensorFlow rounds the distance to a multiple of 1 / this.
  const int64_t last = to.image.size(to.axis) - 1;
  std::array<Taps, 4> terms;
  for (int64_t i = 0; i < to.size; ++i) {
    const float position = to.pixels.Position(i);
    const float below = std::floor(position);
    const float fraction = std::nearbyint((position - below) * kFractions) / kFractions;
    float total = 0;
    for (int k = 0; k < 4; ++k) {
      const int64_t index = static_cast<int64_t>(below) + k - 1;
      const int64_t inside = std::clamp<int64_t>(index, 0, last);
      float weight = CubicWeight(std::abs(static_cast<float>(k - 1) - fraction),
                                 to.has_half_pixel_centers ? -0.5F : -0.75F);
      // The newer mode leaves out what lies beyond the edge; the older repeats the edge.
      if (to.has_half_pixel_centers && index != inside) weight = 0;
      terms[k].Add(inside, weight);
      total += weight;
    }
    for (Taps& taps : terms) taps.weights.back() /= total;
  }
  return WeightedSum(to.image, to.axis, terms);
}

// Each input pixel counts by how much of it the output pixel covers.
Array Area(const Resizing& to) {
  const int64_t last = to.image.size(to.axis) - 1;
  const float scale = to.pixels.Position(1);
  if (scale == 0) return Nearest(to);
  const int64_t span = static_cast<int64_t>(std::ceil(scale)) + 1;
  Taps taps;
  for (int64_t i = 0; i < to.size; ++i) {
    const float start = to.pixels.Position(i);
    const float end = to.pixels.Position(i + 1);
    for (int64_t k = 0; k < span; ++k) {
      const float pixel = std::floor(start) + static_cast<float>(k);
      const float overlap = std::max(std::min(end, pixel + 1) - std::max(start, pixel), 0.0F);
      taps.Add(std::min(static_cast<int64_t>(pixel), last), overlap / scale);
    }
  }
  const Array terms = taps.Pixels(to.image, to.axis) * taps.Weights(to.image, to.axis);
  return terms.Regroup(to.axis, to.axis + 1, {to.size, span}).Reduce(Opcode::kAdd, {to.axis + 1});
}

template <Array (*kResizeAxis)(const Resizing&)>
Outcome Resize(Site& site) {
  Array image = site.Input(0, 4).As(site.output_type());
  const Sizes sizes = site.SizesIn(1);
  site.Require(sizes.size() == 2, "the size must be a height and a width");
  GRAFT_RETURN_IF_ERROR(site.status());
  for (const int axis : {2, 1}) {
    const int64_t size = sizes[axis - 1];
    if (std::max(size, image.size(axis)) > kMaxResizedSize) {
      return LimitExceeded("an image is more than ", kMaxResizedSize, " pixels across");
    }
    GRAFT_ASSIGN_OR_RETURN(
        const geometry::ResizeAxis pixels,
        geometry::ResizeAxis::Make(site.node().operation(), image.size(axis), size));
    image = kResizeAxis({image, axis, size, pixels, site.attr("half_pixel_centers").boolean()});
  }
  return image;
}

// Where each box is sampled along one axis of the image, as [boxes, samples].
Array SamplePositions(Array boxes, int axis, int64_t samples, int64_t image_size) {
  const Array from = boxes.Part(1, axis, 1);
  const Array to = boxes.Part(1, axis + 2, 1);
  const auto last = static_cast<double>(image_size - 1);
  if (samples == 1) return (from + to) * 0.5 * last;
  const Array step = (to - from) * last / static_cast<double>(samples - 1);
  return (from * last) + (boxes.Iota(DataType::kFloat, samples) * step);
}

Outcome CropAndResize(Site& site) {
  const Array image = site.Input(0, 4);
  const Array boxes = site.Input(1, 2);
  const Sizes crop = site.SizesIn(3);
  site.Require(crop.size() == 2 && Product(crop) > 0, "the size must be a height and a width");
  site.Require(boxes.size(1) == 4, "a box must have four coordinates");
  GRAFT_RETURN_IF_ERROR(site.status());
  const auto height = static_cast<double>(image.size(1));
  const auto width = static_cast<double>(image.size(2));
  // Gathering checks which image each box names.
  const Array owners = image.Iota(DataType::kInt64, image.size(0)).Gather(site.Input(2, 1));
  const Array y = SamplePositions(boxes, 0, crop[0], image.size(1)).InsertAxis(2);
  const Array x = SamplePositions(boxes, 1, crop[1], image.size(2)).InsertAxis(1);

  const auto pixels = [&](Array row, Array column) {
    const Array first = owners.Along(0, 3) * height;
    const Array line = first + Clamp(row.As(DataType::kInt64), 0, height - 1);
    const Array index = (line * width) + Clamp(column.As(DataType::kInt64), 0, width - 1);
    return image.MergeAxes(0, 3).Gather(index).As(DataType::kFloat);
  };
  const auto between = [](Array from, Array to, Array position) {
    return from + ((to - from) * (position - Floor(position)).InsertAxis(3));
  };
  const auto along_row = [&](Array row) {
    const Array left = pixels(row, Floor(x));
    return between(left, pixels(row, Apply(Opcode::kCeil, x)), x);
  };
  Array crops = pixels(Floor(y + 0.5), Floor(x + 0.5));
  if (site.attr("method").string() == "bilinear") {
    const Array top = along_row(Floor(y));
    crops = between(top, along_row(Apply(Opcode::kCeil, y)), y);
  }
  const Array inside = (y >= 0) & (y <= height - 1) & (x >= 0) & (x <= width - 1);
  return Select(inside.InsertAxis(3), crops, site.attr("extrapolation_value").real());
}

constexpr Rule kResizeRules[] = {
    {Op::kCropAndResize, CropAndResize},           {Op::kResizeArea, Resize<Area>},
    {Op::kResizeBicubic, Resize<Cubic>},           {Op::kResizeBilinear, Resize<Linear>},
    {Op::kResizeNearestNeighbor, Resize<Nearest>},
};

}  // namespace

std::span<const Rule> ResizeRules() { return kResizeRules; }

}  // namespace graft::compile::lowering
