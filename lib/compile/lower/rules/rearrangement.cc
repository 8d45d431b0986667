// Ops that make, reshape, repeat, pad or reorder a tensor without looking at its elements.
#include <algorithm>
#include <cmath>

#include "compile/lower/rules.h"
#include "compile/lower/rules/images.h"
#include "ops/geometry/axes.h"

namespace graft::compile::lowering {
namespace {

Outcome FromShapes(Site& site) {
  GRAFT_ASSIGN_OR_RETURN(const Tensors results, site.EvaluateOnZeros());
  return Data(results.begin(), results.end());
}

// The elements stay in order, under the sizes that the evaluator finds.
Outcome Reshaping(Site& site) {
  GRAFT_ASSIGN_OR_RETURN(const Tensors like, site.EvaluateOnZeros());
  return site.Input(0).Reshape(ToSizes(like[0].sizes()));
}

Outcome Fill(Site& site) { return site.Input(1, 0).Broadcast(site.SizesIn(0)); }
Outcome Empty(Site& site) { return site.Splat(site.output_type(), 0, site.SizesIn(0)); }
Outcome BroadcastTo(Site& site) { return site.Input(0).Broadcast(site.SizesIn(1)); }

// The bounds of integers may vary if they are a constant apart, as in range(i, i + 4).
Outcome Range(Site& site) {
  if (site.constant(0) != nullptr && site.constant(1) != nullptr) return FromShapes(site);
  const absl::Status varies = InputIsNotConstant(site.node(), site.constant(1) != nullptr ? 0 : 1);
  if (!IsInteger(site.output_type())) return varies;
  const Array start = site.Input(0, 0);
  const Array delta = site.Input(2, 0);
  site.Input(1, 0);
  GRAFT_RETURN_IF_ERROR(site.status());
  const Affine first = site.Element(0, 0);
  const Affine limit = site.Element(1, 0);
  if (first.base != limit.base) return varies;
  const double count = std::ceil(static_cast<double>(limit.offset - first.offset) /
                                 static_cast<double>(site.Integer(2)));
  if (!std::isfinite(count) || count < 0) return InvalidArgument("delta leads away from the limit");
  return start + (start.Iota(start.dtype(), static_cast<int64_t>(count)) * delta);
}

Outcome LinSpace(Site& site) {
  const Array start = site.Input(0, 0);
  const Array stop = site.Input(1, 0);
  const int64_t count = site.Integer(2);
  if (count < 1) return InvalidArgument("num must be positive");
  if (count == 1) return start.Reshape({1});
  const Array step = (stop - start) / static_cast<double>(count - 1);
  const Array front = start + (start.Iota(DataType::kFloat, count - 1) * step);
  return Concat({front, stop.Reshape({1})}, 0);
}

Outcome Transpose(Site& site) {
  const Array x = site.Input(0);
  GRAFT_ASSIGN_OR_RETURN(const Sizes order,
                         geometry::NormalizePermutation(site.Integers(1), x.rank()));
  return x.Transpose(Axes(order.begin(), order.end()));
}

Outcome Reverse(Site& site) {
  const Array x = site.Input(0);
  const std::vector<int64_t> given = site.Integers(1);
  const bool has_flags = site.op() == Op::kReverse;
  site.Require(!has_flags || std::ssize(given) == x.rank(), "there must be a flag for each axis");
  Axes axes;
  for (int i = 0; i < std::ssize(given); ++i) {
    if (!has_flags || given[i] != 0) axes.push_back(has_flags ? i : site.Axis(given[i], x.rank()));
  }
  return x.Reverse(axes);
}

Outcome Tile(Site& site) {
  Array x = site.Input(0);
  const Sizes multiples = site.SizesIn(1);
  if (std::ssize(multiples) != x.rank())
    return InvalidArgument("there must be a multiple per axis");
  for (int axis = 0; axis < std::ssize(multiples); ++axis)
    x = x.Repeat(axis, multiples[axis]).MergeAxes(axis, axis + 2);
  return x;
}

Outcome Pack(Site& site) {
  std::vector<Array> parts = site.Inputs(0, site.num_inputs());
  const int axis = site.Axis(site.attr("axis").integer(), parts[0].rank() + 1);
  for (Array& part : parts) part = part.InsertAxis(axis);
  return Concat(parts, axis);
}

Outcome Concatenation(Site& site) {
  const int count = site.num_inputs() - 1;
  const int first = site.op() == Op::kConcat ? 1 : 0;
  const std::vector<Array> parts = site.Inputs(first, first + count);
  return Concat(parts, site.Axis(site.Integer(first == 0 ? count : 0), parts[0].rank()));
}

Outcome Pad(Site& site) {
  const Array x = site.Input(0);
  const Array filler = site.op() == Op::kPadV2 ? site.Input(2, 0) : x.Like(0);
  return x.Pad(filler, site.Paddings(1, x.rank()));
}

Outcome MirrorPad(Site& site) {
  Array x = site.Input(0);
  const std::vector<Padding> padding = site.Paddings(1, x.rank());
  const int64_t edge = site.attr("mode").string() == "REFLECT" ? 1 : 0;  // Is not repeated.
  for (int axis = 0; axis < std::ssize(padding); ++axis) {
    const auto [low, high, interior] = padding[axis];
    if (low == 0 && high == 0) continue;
    const int64_t size = x.size(axis);
    if (std::max(low, high) > size - edge) {
      return InvalidArgument("axis ", axis, " is too short to mirror ", std::max(low, high));
    }
    const Array before = x.Part(axis, edge, low).Reverse({axis});
    const Array after = x.Part(axis, size - edge - high, high).Reverse({axis});
    x = Concat({before, x, after}, axis);
  }
  return x;
}

// The block of SpaceToBatch and its inverse, and the margins that they add or crop.
struct Blocking {
  Sizes block;
  std::vector<Padding> margins;  // For every axis.
};

Blocking ReadBlocking(Site& site, Array x) {
  const bool is_square = site.num_inputs() == 2;
  Blocking blocking = {is_square ? Sizes(2, site.attr("block_size").integer()) : site.SizesIn(1)};
  const int count = static_cast<int>(blocking.block.size());
  if (!site.Require(count < x.rank(), "the block has too many axes")) return {};
  const absl::StatusOr<int64_t> volume = CountElements(blocking.block);
  if (!site.Require(volume.ok() && *volume > 0, "the block is empty or too large")) return {};
  blocking.margins = site.Paddings(site.num_inputs() - 1, count);
  blocking.margins.insert(blocking.margins.begin(), Padding());
  blocking.margins.resize(x.rank());
  return blocking;
}

Outcome SpaceToBatch(Site& site) {
  Array x = site.Input(0);
  const auto [block, margins] = ReadBlocking(site, x);
  x = x.Pad(x.Like(0), margins);
  for (int axis = static_cast<int>(block.size()); axis > 0; --axis) {
    const int64_t size = block[axis - 1];
    site.Require(x.size(axis) % size == 0, "the block does not divide axis ", axis);
    x = x.Regroup(axis, axis + 1, {x.size(axis) / size, size})
            .MoveAxis(axis + 1, 0)
            .MergeAxes(0, 2);
  }
  return x;
}

Outcome BatchToSpace(Site& site) {
  Array x = site.Input(0);
  const auto [block, margins] = ReadBlocking(site, x);
  for (int axis = 1; axis <= std::ssize(block); ++axis) {
    const int64_t size = block[axis - 1];
    site.Require(x.size(0) % size == 0, "the block does not divide the batch");
    x = x.Regroup(0, 1, {size, x.size(0) / size}).MoveAxis(0, axis + 1).MergeAxes(axis, axis + 2);
  }
  for (int axis = 1; axis <= std::ssize(block); ++axis) {
    x = x.Part(axis, margins[axis].low, x.size(axis) - margins[axis].low - margins[axis].high);
  }
  return x;
}

// SpaceToDepth and its inverse both swap the two middle axes of six.
Outcome TradeSpaceAndDepth(Site& site) {
  if (site.attr("data_format").string() == "NCHW_VECT_C") return Unimplemented("in NCHW_VECT_C");
  const geometry::Layout layout = geometry::ReadLayout(site.node().operation(), 4);
  const Array x = ChannelsLast(site.Input(0, 4), layout);
  const int64_t block = site.attr("block_size").integer();
  const bool to_depth = site.op() == Op::kSpaceToDepth;
  const bool divides = to_depth ? x.size(1) % block == 0 && x.size(2) % block == 0
                                : x.size(3) % block == 0 && x.size(3) / block % block == 0;
  if (!divides) return InvalidArgument("blocks of ", block, " do not fit ", Describe(x.value()));
  const Array split = to_depth
                          ? x.Regroup(1, 3, {x.size(1) / block, block, x.size(2) / block, block})
                          : x.Regroup(3, 4, {block, block, x.size(3) / block / block});
  const Array swapped = split.MoveAxis(2, 3);
  return InLayout(to_depth ? swapped.MergeAxes(3, 6) : swapped.MergeAxes(3, 5).MergeAxes(1, 3),
                  layout);
}

constexpr Rule kRearrangementRules[] = {
    {Op::kBatchToSpace, BatchToSpace},
    {Op::kBatchToSpaceND, BatchToSpace},
    {Op::kBroadcastArgs, FromShapes},
    {Op::kBroadcastTo, BroadcastTo},
    {Op::kConcat, Concatenation},
    {Op::kConcatV2, Concatenation},
    {Op::kConjugateTranspose, Transpose},
    {Op::kDepthToSpace, TradeSpaceAndDepth},
    {Op::kEmpty, Empty},
    {Op::kEnsureShape, Reshaping},
    {Op::kExpandDims, Reshaping},
    {Op::kFill, Fill},
    {Op::kLinSpace, LinSpace},
    {Op::kMirrorPad, MirrorPad},
    {Op::kOnesLike, FromShapes},
    {Op::kPack, Pack},
    {Op::kPad, Pad},
    {Op::kPadV2, Pad},
    {Op::kRange, Range, {.first = 0, .count = 2}},
    {Op::kRank, FromShapes},
    {Op::kReshape, Reshaping},
    {Op::kReverse, Reverse},
    {Op::kReverseV2, Reverse},
    {Op::kShape, FromShapes},
    {Op::kShapeN, FromShapes},
    {Op::kSize, FromShapes},
    {Op::kSpaceToBatch, SpaceToBatch},
    {Op::kSpaceToBatchND, SpaceToBatch},
    {Op::kSpaceToDepth, TradeSpaceAndDepth},
    {Op::kSqueeze, Reshaping},
    {Op::kTile, Tile},
    {Op::kTranspose, Transpose},
    {Op::kZerosLike, FromShapes},
};

}  // namespace

std::span<const Rule> RearrangementRules() { return kRearrangementRules; }

}  // namespace graft::compile::lowering
