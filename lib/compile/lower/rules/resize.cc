// Resizing images, one axis at a time: each output pixel is a weighted sum of a few input pixels.
#include "ops/geometry/resize.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "compile/lower/rules.h"

namespace graft::compile::lowering {
namespace {

// Taps are worked out at compile time, a few for each row and column.
constexpr int64_t kMaxTaps = int64_t{1} << 22;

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
  // For taps that come in runs of `span`, one run for each output pixel.
  Array SumRuns(Array image, int axis, int64_t span) const {
    const Array terms = Pixels(image, axis) * Weights(image, axis);
    return terms.Regroup(axis, axis + 1, {std::ssize(indices) / span, span})
        .Reduce(Opcode::kAdd, {axis + 1});
  }
  // Scales the last `span` weights so that they add up to 1, unless they are all but 0.
  void NormalizeRun(int64_t span) {
    const std::span<float> run = std::span(weights).last(span);
    const float total = std::accumulate(run.begin(), run.end(), 0.0F);
    for (float& weight : run) weight = std::abs(total) > 1e-35F ? weight / total : 0;
  }

  std::vector<int64_t> indices;
  std::vector<float> weights;
};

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
  Taps taps;
  for (int64_t i = 0; i < to.size; ++i) {
    const float position = to.pixels.Position(i);
    const float below = std::floor(position);
    const float fraction = std::nearbyint((position - below) * kFractions) / kFractions;
    for (int k = -1; k <= 2; ++k) {
      const int64_t index = static_cast<int64_t>(below) + k;
      const int64_t inside = std::clamp<int64_t>(index, 0, last);
      const float weight = CubicWeight(std::abs(static_cast<float>(k) - fraction),
                                       to.has_half_pixel_centers ? -0.5F : -0.75F);
      // The newer mode leaves out what lies beyond the edge; the older repeats the edge.
      taps.Add(inside, to.has_half_pixel_centers && index != inside ? 0 : weight);
    }
    taps.NormalizeRun(4);
  }
  return taps.SumRuns(to.image, to.axis, 4);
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
  return taps.SumRuns(to.image, to.axis, span);
}

// The height and width in an input, which are positive unless the site has failed.
Sizes TargetSize(Site& site, int input) {
  const Sizes sizes = site.SizesIn(input);
  const bool is_size = sizes.size() == 2 && Product(sizes) > 0;
  return site.Require(is_size, "the size must be a height and a width") ? sizes : Sizes{1, 1};
}

absl::Status CheckTaps(int64_t count) {
  if (count <= kMaxTaps) return absl::OkStatus();
  return LimitExceeded("resizing an axis reads more than ", kMaxTaps, " pixels");
}

template <Array (*kResizeAxis)(const Resizing&)>
Outcome Resize(Site& site) {
  Array image = site.Input(0, 4).As(site.output_type());
  const Sizes sizes = TargetSize(site, 1);
  for (const int axis : {2, 1}) {
    const int64_t size = sizes[axis - 1];
    GRAFT_RETURN_IF_ERROR(CheckTaps(std::max(size, image.size(axis))));
    GRAFT_ASSIGN_OR_RETURN(
        const geometry::ResizeAxis pixels,
        geometry::ResizeAxis::Make(site.node().operation(), image.size(axis), size));
    image = kResizeAxis({image, axis, size, pixels, site.attr("half_pixel_centers").boolean()});
  }
  return image;
}

// How much a pixel counts, by its distance. From `radius` on it does not.
struct SamplingKernel {
  std::string_view name;
  float radius;
  float (*weight)(float distance);
};

template <int kLobes>
float Lanczos(float distance) {
  const float x = std::numbers::pi_v<float> * distance;
  return distance <= 1e-3F ? 1 : kLobes * std::sin(x) * std::sin(x / kLobes) / (x * x);
}

float Mitchell(float d) {
  if (d < 1) return ((((7 * d) - 12) * d * d) + (16.0F / 3)) / 6;
  return ((((((-7.0F / 3 * d) + 12) * d) - 20) * d) + (32.0F / 3)) / 6;
}

constexpr SamplingKernel kSamplingKernels[] = {
    {"box", 1, [](float d) { return d < 0.5F ? 1 : (d == 0.5F ? 0.5F : 0); }},
    {"gaussian", 1.5, [](float d) { return std::exp(-2 * d * d); }},
    {"keyscubic", 2, [](float d) { return CubicWeight(d, -0.5F); }},
    {"lanczos1", 1, Lanczos<1>},
    {"lanczos3", 3, Lanczos<3>},
    {"lanczos5", 5, Lanczos<5>},
    {"mitchellcubic", 2, Mitchell},
    {"triangle", 1, [](float d) { return 1 - d; }},
};

// Output pixel i is centred on input position (i + 0.5 - shift) / scale.
absl::StatusOr<Array> Resample(Site& site, const SamplingKernel& kernel, Array image, int axis,
                               int64_t size) {
  const float step = 1 / site.constant(2)->Get<float>(axis - 1);
  const float origin = -step * site.constant(3)->Get<float>(axis - 1);
  if (!(step > 0) || !std::isfinite(step + origin))
    return InvalidArgument("a scale is not positive");
  const float width = site.attr("antialias").boolean() ? std::max(step, 1.0F) : 1;
  const auto length = static_cast<float>(image.size(axis));
  const auto span =
      static_cast<int64_t>(std::clamp((2 * kernel.radius * width) + 2, 1.0F, length + 1));
  GRAFT_RETURN_IF_ERROR(CheckTaps(std::min(span, kMaxTaps + 1) * size));
  Taps taps;
  for (int64_t i = 0; i < size; ++i) {
    const float centre = ((static_cast<float>(i) + 0.5F) * step) + origin;
    const float first =
        std::clamp(std::ceil(centre - (kernel.radius * width) - 0.5F), 0.0F, length);
    for (int64_t k = 0; k < span; ++k) {
      const float pixel = first + static_cast<float>(k);
      const float distance = std::abs((pixel + 0.5F - centre) * (1 / width));
      const bool counts =
          centre >= 0 && centre <= length && pixel < length && distance < kernel.radius;
      taps.Add(std::min(static_cast<int64_t>(pixel), image.size(axis) - 1),
               counts ? kernel.weight(distance) : 0);
    }
    taps.NormalizeRun(span);
  }
  return taps.SumRuns(image, axis, span);
}

// What tf.image.resize uses to antialias, and for its other kernels.
Outcome ScaleAndTranslate(Site& site) {
  Array image = site.Input(0, 4).As(DataType::kFloat);
  const Sizes sizes = TargetSize(site, 1);
  for (const int input : {2, 3}) {
    if (site.constant(input) == nullptr) return InputIsNotConstant(site.node(), input);
    if (site.constant(input)->num_elements() != 2)
      return InvalidArgument("each axis needs a scale and a shift");
  }
  const std::string_view name = site.attr("kernel_type").string();
  const auto* kernel = std::ranges::find(kSamplingKernels, name, &SamplingKernel::name);
  if (kernel == std::end(kSamplingKernels))
    return InvalidArgument("there is no kernel '", name, "'");
  for (const int axis : {1, 2}) {
    GRAFT_ASSIGN_OR_RETURN(image, Resample(site, *kernel, image, axis, sizes[axis - 1]));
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
  const Sizes crop = TargetSize(site, 3);
  site.Require(boxes.size(1) == 4, "a box must have four coordinates");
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
    {Op::kResizeNearestNeighbor, Resize<Nearest>}, {Op::kScaleAndTranslate, ScaleAndTranslate},
};

}  // namespace

std::span<const Rule> ResizeRules() { return kResizeRules; }

}  // namespace graft::compile::lowering
