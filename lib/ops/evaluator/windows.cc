// Convolution and pooling, as plainly as they can be written: these are the compiler's reference.
#include <algorithm>
#include <vector>

#include "ops/evaluator/kernels.h"
#include "ops/geometry/window.h"

namespace graft::evaluator {
namespace {

using geometry::Placement;
using geometry::Window;

// A window laid over an image.
struct Sliding {
  // `visit(input, output, tap)` for each element under each position of the window, padding aside.
  // `input` and `output` are offsets, and `tap` counts through the window.
  void ForEachTap(SizesRef positions,
                  absl::FunctionRef<void(int64_t, int64_t, int64_t)> visit) const {
    const size_t rank = input_sizes.size();
    const Sizes input_strides = geometry::RowMajorStrides(input_sizes);
    Cursor outputs(positions, View::Dense(output_sizes));
    Sizes position(rank);
    Sizes tap(rank);
    for (int64_t left = Product(positions); left > 0; --left, Advance(position, positions)) {
      const int64_t output = outputs.Next();
      for (int64_t k = 0, count = Product(taps); k < count; ++k, Advance(tap, taps)) {
        int64_t input = 0;
        size_t axis = 0;
        for (; axis < rank; ++axis) {
          const int64_t at = (position[axis] * window.axes[axis].stride) - pad_before[axis] +
                             (tap[axis] * window.axes[axis].dilation);
          if (at < 0 || at >= input_sizes[axis]) break;
          input += at * input_strides[axis];
        }
        if (axis == rank) visit(input, output, k);
      }
    }
  }

  Window window;
  Sizes input_sizes;
  Sizes output_sizes = {};
  Sizes pad_before = {};
  Sizes taps = {};
};

absl::StatusOr<Sliding> Slide(const Window& window, SizesRef input_sizes) {
  Sliding sliding = {window, ToSizes(input_sizes)};
  for (size_t axis = 0; axis < input_sizes.size(); ++axis) {
    GRAFT_ASSIGN_OR_RETURN(const Placement placement,
                           PlaceWindow(window.axes[axis], window.padding, input_sizes[axis]));
    sliding.output_sizes.push_back(placement.output_size);
    sliding.pad_before.push_back(placement.pad_before);
    sliding.taps.push_back(window.axes[axis].size);
  }
  return sliding;
}

absl::StatusOr<Window> ReadPoolingWindow(Call& call, int rank) {
  if (call.op() != Op::kMaxPoolV2) return geometry::ReadWindow(call.operation(), rank);
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(1, Sizes{rank}));
  GRAFT_ASSIGN_OR_RETURN(const Sizes sizes, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes strides, call.Vector(2));
  return geometry::ReadWindow(call.operation(), rank, sizes, strides);
}

// An average leaves the padding out of its count.
template <typename T>
absl::Status Pool(Call& call) {
  const Op op = call.op();
  const bool averages = op == Op::kAvgPool || op == Op::kAvgPool3D;
  const int rank = op == Op::kMaxPool3D || op == Op::kAvgPool3D ? 5 : 4;
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, rank));
  GRAFT_ASSIGN_OR_RETURN(const Window window, ReadPoolingWindow(call, rank));
  if (!window.is_spatial()) return Unimplemented("pooling across the batch or the channels");
  for (const geometry::WindowAxis& axis : window.axes) {
    if (std::max(axis.pad_before, axis.pad_after) >= axis.size) {
      return Unimplemented("a window that may hold only padding");
    }
  }
  if (!averages) GRAFT_RETURN_IF_ERROR(call.RefuseNonFinite(0));
  GRAFT_ASSIGN_OR_RETURN(const Sliding sliding, Slide(window, call.input(0).sizes()));
  GRAFT_RETURN_IF_ERROR(call.Spend(Product(Concatenate(sliding.output_sizes, sliding.taps))));
  GRAFT_ASSIGN_OR_RETURN(const Numbers<T> image, call.Widen<T>(0));

  const Reducer reducer = averages ? Reducer::kSum : Reducer::kMaximum;
  const T neutral = NeutralValue<T>(reducer, call.input(0).dtype());
  return call.Accumulate<T>(sliding.output_sizes, neutral, [&](std::span<T> out) {
    Numbers<T> counts(out.size(), 0);
    sliding.ForEachTap(sliding.output_sizes, [&](int64_t input, int64_t output, int64_t) {
      out[output] = Reduce(reducer, out[output], image[input]);
      counts[output] += 1;
    });
    for (size_t i = 0; averages && i < out.size(); ++i) out[i] /= counts[i];
  });
}

// Each input channel of a group meets each output channel of that group. A depthwise filter
// [..., channels, multiplier] is the grouped filter [..., 1, channels * multiplier].
struct Convolution {
  // `visit(input, weight, output)` with the offsets of each product that the convolution sums.
  template <typename Visit>
  void ForEachProduct(Visit visit) const {
    const int channel_axis = sliding.window.layout.channel_axis();
    const int64_t input_step = geometry::RowMajorStrides(sliding.input_sizes)[channel_axis];
    const int64_t output_step = geometry::RowMajorStrides(sliding.output_sizes)[channel_axis];
    const int64_t num_outputs = sliding.output_sizes[channel_axis];
    if (num_outputs == 0) return;
    const int64_t group_outputs = num_outputs / (sliding.input_sizes[channel_axis] / group_inputs);
    Sizes pixels = sliding.output_sizes;
    pixels[channel_axis] = 1;
    sliding.ForEachTap(pixels, [&](int64_t input, int64_t output, int64_t tap) {
      for (int64_t o = 0; o < num_outputs; ++o) {
        const int64_t first = o / group_outputs * group_inputs;
        for (int64_t i = 0; i < group_inputs; ++i) {
          visit(input + ((first + i) * input_step), (((tap * group_inputs) + i) * num_outputs) + o,
                output + (o * output_step));
        }
      }
    });
  }

  Sliding sliding;
  int64_t group_inputs = 1;
};

int ImageRank(Op op) { return op == Op::kConv3D || op == Op::kConv3DBackpropInputV2 ? 5 : 4; }

// The filter is input 1.
absl::StatusOr<Convolution> PlanConvolution(Call& call, SizesRef image) {
  const int rank = ImageRank(call.op());
  GRAFT_RETURN_IF_ERROR(call.RequireRank(1, rank));
  GRAFT_RETURN_IF_ERROR(call.RefuseNonFinite(1));  // It may be multiplied by padding, or not.
  const SizesRef filter = call.input(1).sizes();
  GRAFT_ASSIGN_OR_RETURN(Window window, geometry::ReadWindow(call.operation(), rank));
  if (!window.is_spatial()) return InvalidArgument("it strides or pads the batch or the channels");
  for (int i = 0; i < rank - 2; ++i) window.spatial(i).size = filter[i];
  const int64_t channels = image[window.layout.channel_axis()];
  if (channels == 0 || Product(filter) == 0) return Unimplemented("an empty filter");

  const bool is_depthwise = call.op() == Op::kDepthwiseConv2dNative ||
                            call.op() == Op::kDepthwiseConv2dNativeBackpropInput;
  const int64_t depth = filter[rank - 2];
  const int64_t num_outputs = is_depthwise ? depth * filter.back() : filter.back();
  if (is_depthwise ? channels != depth
                   : channels % depth != 0 || num_outputs % (channels / depth) != 0) {
    return InvalidArgument("a filter of [", Join(filter), "] does not fit ", channels, " channels");
  }
  Convolution convolution = {{}, is_depthwise ? 1 : depth};
  GRAFT_ASSIGN_OR_RETURN(convolution.sliding, Slide(window, image));
  Sliding& sliding = convolution.sliding;
  sliding.output_sizes[window.layout.channel_axis()] = num_outputs;
  GRAFT_RETURN_IF_ERROR(call.Spend(
      Product(Concatenate(sliding.output_sizes, sliding.taps, Sizes{convolution.group_inputs}))));
  return convolution;
}

template <typename T>
absl::Status Convolve(Call& call) {
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, ImageRank(call.op())));
  GRAFT_ASSIGN_OR_RETURN(const Convolution convolution,
                         PlanConvolution(call, call.input(0).sizes()));
  GRAFT_ASSIGN_OR_RETURN(const Numbers<T> image, call.Widen<T>(0));
  GRAFT_ASSIGN_OR_RETURN(const Numbers<T> filter, call.Widen<T>(1));
  return call.Accumulate<T>(convolution.sliding.output_sizes, 0, [&](std::span<T> out) {
    convolution.ForEachProduct([&](int64_t input, int64_t weight, int64_t output) {
      out[output] += Multiply(image[input], filter[weight]);
    });
  });
}

// The same products, summed into the image instead.
absl::Status ConvolveTransposed(Call& call) {
  if (!IsFloating(call.input(1).dtype())) return Unimplemented("no kernel for integers");
  const int rank = ImageRank(call.op());
  GRAFT_RETURN_IF_ERROR(call.RequireRank(1, rank));
  GRAFT_RETURN_IF_ERROR(call.RequireRank(2, rank));
  GRAFT_ASSIGN_OR_RETURN(Sizes sizes, call.Vector(0));
  if (call.op() == Op::kConv2DBackpropInput && sizes.size() == 2) {  // Only height and width.
    sizes.insert(sizes.begin(), call.input(2).size(0));
    const int channel_axis = geometry::ReadLayout(call.operation(), rank).channel_axis();
    sizes.insert(sizes.begin() + channel_axis, call.input(1).size(2));
  } else {
    GRAFT_RETURN_IF_ERROR(call.RequireSizes(0, Sizes{rank}));
  }
  GRAFT_RETURN_IF_ERROR(CheckedCount(sizes).status());
  GRAFT_ASSIGN_OR_RETURN(const Convolution convolution, PlanConvolution(call, sizes));
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(2, convolution.sliding.output_sizes));
  GRAFT_ASSIGN_OR_RETURN(const Numbers<Real> filter, call.Widen<Real>(1));
  GRAFT_ASSIGN_OR_RETURN(const Numbers<Real> features, call.Widen<Real>(2));
  return call.Accumulate<Real>(sizes, 0, [&](std::span<Real> image) {
    convolution.ForEachProduct([&](int64_t input, int64_t weight, int64_t output) {
      image[input] += features[output] * filter[weight];
    });
  });
}

}  // namespace

Kernel WindowKernel(Op op) {
  switch (op) {
    case Op::kConv2D:
    case Op::kConv3D:
    case Op::kDepthwiseConv2dNative:
      return ByType<Convolve<Real>, Convolve<Integer>>;
    case Op::kConv2DBackpropInput:
    case Op::kConv3DBackpropInputV2:
    case Op::kDepthwiseConv2dNativeBackpropInput:
      return ConvolveTransposed;
    case Op::kMaxPool:
    case Op::kMaxPoolV2:
    case Op::kMaxPool3D:
    case Op::kAvgPool:
    case Op::kAvgPool3D:
      return ByType<Pool<Real>, Pool<Integer>>;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
