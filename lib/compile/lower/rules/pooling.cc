// Pooling, and the other ops that look at an image through a sliding window.
#include <algorithm>
#include <limits>

#include "compile/lower/rules.h"
#include "compile/lower/rules/images.h"

namespace graft::compile::lowering {
namespace {

struct Pool {
  Array Reduce(Opcode combiner) const {
    if (placed.is_empty()) return image.Like(0, placed.output_sizes);
    return image.With(image.builder().ReduceWindow(combiner, image.value(), placed.axes));
  }

  // [batch, places..., window..., channels], for a window that is only spatial.
  Array Patches(Array of, double padding) const {
    const int rank = layout.rank;
    Sizes window;
    for (const WindowAxis& axis : placed.spatial()) window.push_back(axis.size);
    const Sizes& places = placed.output_sizes;
    if (placed.is_empty())
      return of.Like(0, places).Regroup(rank - 1, rank, Joined(window, {places.back()}));
    const Array all =
        of.With(of.builder().Windows(of.value(), of.Like(padding).value(), placed.axes));
    return all.Regroup(rank, 2 * rank, window).MoveAxis(rank - 1, (2 * rank) - 3);
  }

  Array image;  // With its channels last.
  geometry::Layout layout;
  PlacedWindow placed;
};

absl::StatusOr<Pool> PoolWith(Site& site, const geometry::Window& window) {
  if (site.attr("data_format").string() == "NCHW_VECT_C") return Unimplemented("in NCHW_VECT_C");
  const Array image = ChannelsLast(site.Input(0, window.layout.rank), window.layout);
  GRAFT_ASSIGN_OR_RETURN(const PlacedWindow placed, Place(window, image.sizes()));
  return Pool{image, window.layout, placed};
}

absl::StatusOr<Pool> ReadPool(Site& site, int rank) {
  const Operation& operation = site.node().operation();
  GRAFT_ASSIGN_OR_RETURN(
      const geometry::Window window,
      site.op() == Op::kMaxPoolV2
          ? geometry::ReadWindow(operation, rank, site.Integers(1), site.Integers(2))
          : geometry::ReadWindow(operation, rank));
  return PoolWith(site, window);
}

template <int kRank>
Outcome MaxPool(Site& site) {
  GRAFT_ASSIGN_OR_RETURN(const Pool pool, ReadPool(site, kRank));
  return InLayout(pool.Reduce(Opcode::kMax), pool.layout);
}

// How many elements of the image each place of the window covers along one axis.
Array Coverage(const Pool& pool, int axis) {
  const WindowAxis& window = pool.placed.axes[axis];
  const auto size = static_cast<double>(window.size);
  if (window.pad_low == 0 && window.pad_high == 0) return pool.image.Like(size);
  const Array places = pool.image.Iota(DataType::kInt64, pool.placed.output_sizes[axis]);
  const Array start =
      (places * static_cast<double>(window.stride)) - static_cast<double>(window.pad_low);
  const Array covered =
      Min(start + size, static_cast<double>(pool.image.size(axis))) - Max(start, 0);
  return covered.As(DataType::kFloat).Along(axis, pool.layout.rank);
}

// Padding does not count towards the mean.
template <int kRank>
Outcome AveragePool(Site& site) {
  GRAFT_ASSIGN_OR_RETURN(const Pool pool, ReadPool(site, kRank));
  Array count = pool.image.Like(1);
  for (int axis = 0; axis < kRank; ++axis) count = count * Coverage(pool, axis);
  return InLayout(pool.Reduce(Opcode::kAdd) * (1 / count), pool.layout);
}

// The place of a maximum is the first in its window, counted through the flattened image.
Outcome MaxPoolWithArgmax(Site& site) {
  GRAFT_ASSIGN_OR_RETURN(const Pool pool, ReadPool(site, 4));
  const Array& image = pool.image;
  const int first = site.attr("include_batch_in_index").boolean() ? 0 : 1;
  const Sizes counted = image.sizes(first, 4);
  const auto nowhere = static_cast<double>(Product(counted));
  const Array places =
      image.Iota(DataType::kInt64, Product(counted)).Reshape(counted).Broadcast(image.sizes());
  const Array maxima = pool.Reduce(Opcode::kMax);
  const Array is_maximum = !(pool.Patches(image, 0) < maxima.InsertAxis(3).InsertAxis(3));
  const Array argmax =
      Select(is_maximum, pool.Patches(places, nowhere), nowhere).Reduce(Opcode::kMin, {3, 4});
  return std::vector{maxima, argmax.As(site.output_type(1))};
}

template <int kRank>
Outcome ExtractPatches(Site& site) {
  GRAFT_ASSIGN_OR_RETURN(const Pool pool, ReadPool(site, kRank));
  return pool.Patches(pool.image, 0).MergeAxes(kRank - 1, kMaxRank);
}

Outcome Dilation(Site& site) {
  const Array filter = site.Input(1, 3);
  if (filter.dtype() != DataType::kFloat) return UnsupportedType(filter.dtype());
  GRAFT_ASSIGN_OR_RETURN(geometry::Window window, geometry::ReadWindow(site.node().operation(), 4));
  for (const int i : {0, 1}) window.spatial(i).size = filter.size(i);
  GRAFT_ASSIGN_OR_RETURN(const Pool pool, PoolWith(site, window));
  const Array sums = pool.Patches(pool.image, -std::numeric_limits<double>::infinity()) + filter;
  return Max(sums.Reduce(Opcode::kMax, {3, 4}), std::numeric_limits<float>::lowest());
}

constexpr Rule kPoolingRules[] = {
    {Op::kAvgPool, AveragePool<4>},
    {Op::kAvgPool3D, AveragePool<5>},
    {Op::kDilation2D, Dilation},
    {Op::kExtractImagePatches, ExtractPatches<4>},
    {Op::kExtractVolumePatches, ExtractPatches<5>},
    {Op::kMaxPool, MaxPool<4>},
    {Op::kMaxPool3D, MaxPool<5>},
    {Op::kMaxPoolV2, MaxPool<4>},
    {Op::kMaxPoolWithArgmax, MaxPoolWithArgmax},
};

}  // namespace

std::span<const Rule> PoolingRules() { return kPoolingRules; }

}  // namespace graft::compile::lowering
