// Convolutions and their gradients, dilation, and patch extraction. kRank is that of an image.

#include "graft/ir/limits.h"
#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"
#include "ops/shape_functions/sliding_window.h"

namespace graft::shape_functions {
namespace {

using geometry::Layout;
using geometry::Window;

Layout LayoutOf(const ShapeContext& c, int rank) {
  return geometry::ReadLayout(c.node().operation(), rank);
}

// `image` after a filter has passed over it. The filter's spatial sizes come first.
Dims Filtered(ShapeContext& c, Dims image, const Dims& filter, Dim channels) {
  const absl::StatusOr<Window> window = geometry::ReadWindow(c.node().operation(), image.rank());
  if (!RequireOk(c, window.status())) return {};
  for (int i = 0; i < window->layout.num_spatial(); ++i) {
    const int axis = window->layout.spatial_axis(i);
    image.Set(axis, CountPlaces(c, image[axis], filter[i], window->spatial(i), window->padding));
  }
  image.Set(window->layout.channel_axis(), channels);
  return image;
}

// The filter is [spatial..., in, out]. An image may have a multiple of `in` channels, which makes
// a grouped convolution, so the two cannot be unified.
Dims Convolved(ShapeContext& c, const Dims& image, const Dims& filter) {
  const Dim channels = image[LayoutOf(c, image.rank()).channel_axis()];
  const Dim in = filter[-2], out = filter[-1];
  if (channels.is_constant() && in.is_constant() && channels != in) {
    c.Require(FloorMod(channels, in) == 0, "the input's ", channels,
              " channels are not a multiple of the filter's ", in);
    const Dim groups = FloorDiv(channels, in);
    c.Require(FloorMod(out, groups).value_or(0) == 0, "the filter's ", out,
              " outputs cannot be split into ", groups, " groups");
  }
  return Filtered(c, image, filter, out);
}

template <int kRank>
void Convolve(ShapeContext& c) {
  const Dims image = c.Input(0, kRank), filter = c.Input(1, kRank);
  c.SetOutput(0, Convolved(c, image, filter));
}

// Any number of batch axes and of spatial ones, and explicit groups.
void Conv(ShapeContext& c) {
  const int64_t rank = c.attr("strides").list_size(), num_batch = c.attr("batch_dims").integer();
  if (!c.Require(rank == 4 || rank == 5, "strides must have 4 or 5 entries, not ", rank) ||
      !c.Require(num_batch >= 0 && num_batch <= kMaxRank - rank, "batch_dims is ", num_batch)) {
    return;
  }
  const Dims input = c.Input(0, num_batch + rank - 1), filter = c.Input(1, rank);
  const Dims image = Concat(Dim(1), input.From(num_batch));
  c.Unify(image[LayoutOf(c, rank).channel_axis()], filter[-2] * c.attr("groups").integer());
  c.SetOutput(0, Concat(input.UpTo(num_batch), Convolved(c, image, filter).From(1)));
}

// The filter as [height, width, in, out], whatever its format.
Dims FusedFilter(ShapeContext& c) {
  const std::string_view format = c.attr("filter_format").string();
  if (format == "HWIO") return c.Input(1, 4);
  const bool is_packed = format == "OIHW_VECT_I";
  const Dims filter = c.Input(1, is_packed ? 5 : 4);
  return {filter[2], filter[3], is_packed ? filter[1] * filter[4] : filter[1], filter[0]};
}

void FusedConv2D(ShapeContext& c) {
  const Dims image = c.Input(0, 4 + NumPackedAxes(c)), filter = FusedFilter(c);
  if (NumPackedAxes(c) == 0) return c.SetOutput(0, Convolved(c, image, filter));
  const Dim packed = image[4];
  const Dims result = Convolved(c, image.UpTo(4).With(1, image[1] * packed), filter);
  c.SetOutput(0, Concat(result.With(1, c.DivideExactly(result[1], packed)), packed));
}

// The last two inputs are the paddings and the filter.
void PadAndConvolve(ShapeContext& c, Dims image) {
  c.Unify(c.Input(-2), Dims{4, 2});
  const Dims paddings = c.InputValues(-2);
  for (int axis = 0; axis < 4; ++axis) {
    image.Set(axis,
              image[axis] + c.AsSize(paddings[2 * axis]) + c.AsSize(paddings[(2 * axis) + 1]));
  }
  c.SetOutput(0, Convolved(c, image, c.Input(-1, 4)));
}

void FusedPadConv2D(ShapeContext& c) { PadAndConvolve(c, c.Input(0, 4)); }

void FusedResizeAndPadConv2D(ShapeContext& c) {
  const Dims image = c.Input(0, 4);
  PadAndConvolve(c, Concat(image[0], InputSizes(c, 1, 2), image[3]));
}

void DepthwiseConv2D(ShapeContext& c) {
  const Dims image = c.Input(0, 4), filter = c.Input(1, 4);
  const Dim channels = c.Unify(image[LayoutOf(c, 4).channel_axis()], filter[2]);
  c.SetOutput(0, Filtered(c, image, filter, channels * filter[3]));
}

void Dilation2D(ShapeContext& c) {
  const Dims image = c.Input(0, 4), filter = c.Input(1, 3);
  c.SetOutput(0, Filtered(c, image, filter, c.Unify(image[3], filter[2])));
}

template <int kRank>
void ExtractPatches(ShapeContext& c) {
  const Dims image = c.Input(0, kRank);
  const Dims patch = Dims::Of(c.attr("ksizes").integers()).Slice(1, -1);
  c.SetOutput(0, Filtered(c, image, patch, image[-1] * Product(patch)));
}

// The operands are the sizes of the forward input, the filter and the gradient of the output.
void SetInputGradient(ShapeContext& c, const Dims& sizes) {
  c.SetOutput(0, sizes.With(0, c.Unify(sizes[0], c.Input(2, sizes.rank())[0])));
}

// The sizes may be the height and width alone.
void Conv2DBackpropInput(ShapeContext& c) {
  const Layout layout = LayoutOf(c, 4);
  const Dims filter = c.Input(1, 4);
  c.Unify(filter[3], c.Input(2, 4)[layout.channel_axis()]);
  const Dims sizes = c.InputAsShape(0);
  if (sizes.rank() == 2) {
    SetInputGradient(c, Concat(Dim(), sizes).Inserting(layout.channel_axis(), filter[2]));
  } else {
    SetInputGradient(c, c.WithRank(sizes.has_rank() ? sizes : Dims(), 4));
  }
}

template <int kRank>
void BackpropInput(ShapeContext& c) {
  SetInputGradient(c, InputSizes(c, 0, kRank));
}

template <int kRank>
void BackpropFilter(ShapeContext& c) {
  c.SetOutput(0, InputSizes(c, 1, kRank));
}

constexpr ShapeRow kConvolutionRows[] = {
    {{Op::kConv}, Conv},
    {{Op::kConv2D}, Convolve<4>},
    {{Op::kQuantizedConv2D}, Quantized<Convolve<4>>},
    {{Op::kConv3D, Op::kInternalFusedConv3D}, Convolve<5>},
    {{Op::kInternalFusedConv2D}, FusedConv2D},
    {{Op::kFusedPadConv2D}, FusedPadConv2D},
    {{Op::kFusedResizeAndPadConv2D}, FusedResizeAndPadConv2D},
    {{Op::kDepthwiseConv2dNative, Op::kInternalFusedDepthwiseConv2dNative}, DepthwiseConv2D},
    {{Op::kDilation2D}, Dilation2D},
    {{Op::kExtractImagePatches}, ExtractPatches<4>},
    {{Op::kExtractVolumePatches}, ExtractPatches<5>},

    {{Op::kConv2DBackpropInput}, Conv2DBackpropInput},
    {{Op::kDepthwiseConv2dNativeBackpropInput}, BackpropInput<4>},
    {{Op::kConv3DBackpropInputV2}, BackpropInput<5>},
    {{Op::kConv2DBackpropFilter, Op::kDepthwiseConv2dNativeBackpropFilter}, BackpropFilter<4>},
    {{Op::kConv3DBackpropFilterV2}, BackpropFilter<5>},
    {{Op::kConv2DBackpropInputV2, Op::kDilation2DBackpropInput}, "[a, b, c, d] -> [a, b, c, d]"},
    {{Op::kConv3DBackpropInput}, "[a, b, c, d, e] -> [a, b, c, d, e]"},
    {{Op::kDilation2DBackpropFilter}, "_, [a, b, c] -> [a, b, c]"},
    {{Op::kConv2DBackpropFilterV2}, "_, [a, b, c, d] -> [a, b, c, d]"},
    {{Op::kConv3DBackpropFilter}, "_, [a, b, c, d, e] -> [a, b, c, d, e]"},
};

}  // namespace

ShapeFamily ConvolutionShapes() { return kConvolutionRows; }

}  // namespace graft::shape_functions
