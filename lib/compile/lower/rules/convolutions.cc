// Convolutions: plain, grouped, depthwise and transposed.
#include <algorithm>

#include "compile/lower/rules.h"
#include "compile/lower/rules/images.h"

namespace graft::compile::lowering {
namespace {

bool IsDepthwise(Op op) {
  return op == Op::kDepthwiseConv2dNative || op == Op::kDepthwiseConv2dNativeBackpropInput;
}

// As [space..., channels in a group, outputs].
Array Filter(Site& site, int rank, int64_t channels) {
  const Array filter = site.Input(1, rank);
  if (filter.dtype() != DataType::kFloat) site.Fail(UnsupportedType(filter.dtype()));
  const int64_t depth = filter.size(-2);
  const bool is_depthwise = IsDepthwise(site.op());
  site.Require(is_depthwise ? depth == channels : depth > 0 && channels % depth == 0,
               "the filter takes ", depth, " channels, but the image has ", channels);
  return is_depthwise ? filter.MergeAxes(rank - 2, rank).InsertAxis(rank - 2) : filter;
}

absl::StatusOr<PlacedWindow> PlaceFilter(geometry::Window window, Array filter,
                                         const Sizes& image_sizes) {
  if (!window.is_spatial()) return InvalidArgument("only spatial axes can be strided or dilated");
  for (int i = 0; i < window.layout.num_spatial(); ++i) window.spatial(i).size = filter.size(i);
  GRAFT_ASSIGN_OR_RETURN(PlacedWindow placed, Place(window, image_sizes));
  placed.output_sizes.back() = filter.size(-1);
  return placed;
}

// `rank` is that of an image with one batch axis.
Outcome Convolve(Site& site, int rank) {
  GRAFT_ASSIGN_OR_RETURN(const geometry::Window window,
                         geometry::ReadWindow(site.node().operation(), rank));
  const int batch_rank =
      site.op() == Op::kConv
          ? static_cast<int>(std::clamp<int64_t>(site.attr("batch_dims").integer(), 0, kMaxRank))
          : 1;
  const Array input = site.Input(0, batch_rank + rank - 1);
  const Array x = ChannelsLast(input.MergeAxes(0, batch_rank), window.layout);
  const Array filter = Filter(site, rank, x.size(-1));
  GRAFT_ASSIGN_OR_RETURN(const PlacedWindow placed, PlaceFilter(window, filter, x.sizes()));
  const Array y =
      placed.is_empty()
          ? x.Like(0, placed.output_sizes)
          : x.With(x.builder().Convolution(x.value(), filter.value(), placed.spatial()));
  return InLayout(y, window.layout).Regroup(0, 1, input.sizes(0, batch_rank));
}

template <int kRank>
Outcome Convolution(Site& site) {
  return Convolve(site, kRank);
}

Outcome ConvolutionOfAnyRank(Site& site) { return Convolve(site, site.InputOfRank(1, 3).rank()); }

// The sizes of a transposed convolution's result, with the channels last.
Sizes TransposedSizes(Site& site, const geometry::Layout& layout, Array x) {
  const bool is_given_an_image =
      site.op() == Op::kConv2DBackpropInputV2 || site.op() == Op::kConv3DBackpropInput;
  const Sizes sizes = is_given_an_image ? site.Input(0).sizes() : site.SizesIn(0);
  if (site.op() == Op::kConv2DBackpropInput && sizes.size() == 2) {
    return {x.size(0), sizes[0], sizes[1], site.Input(1).size(-2)};
  }
  site.Require(std::ssize(sizes) == layout.rank, "the result must have rank ", layout.rank);
  return ChannelsLast(x.Like(0, sizes), layout).sizes();
}

template <int kRank>
Outcome TransposedConvolution(Site& site) {
  GRAFT_ASSIGN_OR_RETURN(const geometry::Window window,
                         geometry::ReadWindow(site.node().operation(), kRank));
  const Array x = ChannelsLast(site.Input(2, kRank), window.layout);
  const Sizes sizes = TransposedSizes(site, window.layout, x);
  GRAFT_RETURN_IF_ERROR(site.status());
  const Array filter = Filter(site, kRank, sizes.empty() ? 0 : sizes.back());
  GRAFT_ASSIGN_OR_RETURN(const PlacedWindow placed, PlaceFilter(window, filter, sizes));
  if (placed.output_sizes != x.sizes()) {
    return InvalidArgument("convolving ", ShapeSpec::Of(sizes), " gives ",
                           ShapeSpec::Of(placed.output_sizes), ", not ", ShapeSpec::Of(x.sizes()));
  }
  if (placed.is_empty()) return InLayout(x.Like(0, sizes), window.layout);
  const Value y =
      x.builder().TransposedConvolution(x.value(), filter.value(), placed.spatial(), sizes);
  return InLayout(x.With(y), window.layout);
}

constexpr Rule kConvolutionRules[] = {
    {Op::kConv, ConvolutionOfAnyRank},
    {Op::kConv2D, Convolution<4>},
    {Op::kConv2DBackpropInput, TransposedConvolution<4>},
    {Op::kConv2DBackpropInputV2, TransposedConvolution<4>},
    {Op::kConv3D, Convolution<5>},
    {Op::kConv3DBackpropInput, TransposedConvolution<5>},
    {Op::kConv3DBackpropInputV2, TransposedConvolution<5>},
    {Op::kDepthwiseConv2dNative, Convolution<4>},
    {Op::kDepthwiseConv2dNativeBackpropInput, TransposedConvolution<4>},
};

}  // namespace

std::span<const Rule> ConvolutionRules() { return kConvolutionRules; }

}  // namespace graft::compile::lowering
