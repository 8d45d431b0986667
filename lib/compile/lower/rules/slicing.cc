// Slices and splits. Where a slice starts may vary at run time; how long it is may not.
#include <algorithm>

#include "compile/lower/rules.h"
#include "compile/lower/rules/indexing.h"
#include "ops/geometry/strided_slice.h"

namespace graft::compile::lowering {
namespace {

using geometry::Subscript;

Array PartFrom(Array x, int axis, Array start, int64_t count, int64_t step = 1) {
  const Array offsets = x.Iota(start.dtype(), count) * static_cast<double>(step);
  return x.Gather(start + offsets, axis);
}

// A subscript with a bound that is known only at run time: x[i] or x[i : i + n]. Where TensorFlow
// would clamp the range, and so give another shape, the index is bad.
Array VaryingSubscript(Site& site, Array x, const Subscript& subscript, Affine begin, Affine end,
                       int64_t stride) {
  const int axis = subscript.axis;
  const auto size = static_cast<double>(x.size(axis));
  const Array start = site.ToArray(begin);
  if (subscript.kind == Subscript::Kind::kIndex) {
    return x.Gather(Select(start < 0, start + size, start), axis).InsertAxis(axis);
  }
  if (begin.base != end.base) {
    site.Fail(InputIsNotConstant(site.node(), end.base != nullptr ? 2 : 1));
    return x;
  }
  if (!site.Require(stride != 0 && stride >= -INT32_MAX && stride <= INT32_MAX, "a stride is ",
                    stride)) {
    return x;
  }
  const int64_t span = stride > 0 ? end.offset - begin.offset : begin.offset - end.offset;
  const int64_t count = CeilDiv(std::max<int64_t>(span, 0), std::abs(stride));
  // Bounds of different signs count from different ends, so they are not a constant apart.
  const Array same_sign = Equal(start < 0, site.ToArray(end) < 0);
  const Array first = Select(same_sign, Select(start < 0, start + size, start), -1);
  return PartFrom(x, axis, first, count, stride);
}

// Keeps the rank.
Array TakeSubscript(Site& site, Array x, const Subscript& subscript, int64_t stride) {
  const bool is_index = subscript.kind == Subscript::Kind::kIndex;
  const Affine begin =
      is_index || subscript.has_begin ? site.Element(1, subscript.bound) : Affine();
  const Affine end = !is_index && subscript.has_end ? site.Element(2, subscript.bound) : Affine();
  if (begin.base != nullptr || end.base != nullptr) {
    return VaryingSubscript(site, x, subscript, begin, end, stride);
  }
  const absl::StatusOr<geometry::SliceRange> range = geometry::ResolveSubscript(
      subscript, x.size(subscript.axis), begin.offset, end.offset, stride);
  site.Fail(range.status());
  return range.ok() ? x.Part(subscript.axis, range->start, range->count, range->step) : x;
}

// The bounds are inputs 1 to 3.
Array StridedSliceOf(Site& site, Array x) {
  const std::vector<int64_t> strides = site.Integers(3);
  for (const int input : {1, 2}) {
    const std::optional<Form> form = FormOf(site.datum(input));
    site.Require(form && form->sizes == Sizes{std::ssize(strides)},
                 "the bounds and strides must be vectors of one length");
  }
  const absl::StatusOr<geometry::Subscripts> subscripts =
      geometry::DecodeSubscripts(site.node().operation(), std::ssize(strides), x.rank());
  site.Fail(subscripts.status());
  if (!site.status().ok()) return x;
  Sizes sizes;
  for (const Subscript& subscript : *subscripts) {
    const Subscript::Kind kind = subscript.kind;
    if (kind == Subscript::Kind::kRange || kind == Subscript::Kind::kIndex) {
      x = TakeSubscript(site, x, subscript, strides[subscript.bound]);
    }
    if (kind == Subscript::Kind::kIndex) continue;
    sizes.push_back(kind == Subscript::Kind::kNewAxis ? 1 : x.size(subscript.axis));
  }
  return x.Reshape(sizes);
}

Outcome StridedSlice(Site& site) { return StridedSliceOf(site, site.Input(0)); }
Outcome StridedSliceUpdate(Site& site) { return AssignStridedSlice(site, site.Input(0)); }

Outcome Slice(Site& site) {
  Array x = site.Input(0);
  const std::vector<int64_t> counts = site.Integers(2);
  site.Require(std::ssize(counts) == x.rank() && site.Input(1, 1).count() == x.rank(),
               "there must be a beginning and a size for each axis");
  for (int axis = 0; site.status().ok() && axis < std::ssize(counts); ++axis) {
    const Affine begin = site.Element(1, axis);
    if (begin.base == nullptr) {
      GRAFT_ASSIGN_OR_RETURN(
          const geometry::StaticSlice slice,
          geometry::ResolveSlice(Sizes{x.size(axis)}, Sizes{begin.offset}, Sizes{counts[axis]}));
      x = x.Part(axis, slice.ranges[0].start, slice.ranges[0].count);
    } else if (counts[axis] == -1) {
      return InputIsNotConstant(site.node(), 1);
    } else {
      x = PartFrom(x, axis, site.ToArray(begin), counts[axis]);
    }
  }
  return x;
}

// XLA moves a slice that would stick out back inside.
Array InsideFrom(Site& site, int starts, Array x, int axis, int64_t count) {
  const Affine start = site.Element(starts, axis);
  if (start.base == nullptr && count == x.size(axis)) return x;
  const Array first = Clamp(site.ToArray(start), 0, static_cast<double>(x.size(axis) - count));
  return PartFrom(x, axis, first, count);
}

Array DynamicSliceOf(Site& site, int starts, Array x, const Sizes& counts) {
  site.Require(std::ssize(counts) == x.rank() && site.Input(starts, 1).count() == x.rank(),
               "there must be a start and a size for each axis");
  for (int axis = 0; site.status().ok() && axis < std::ssize(counts); ++axis) {
    site.Require(counts[axis] <= x.size(axis), "the slice is larger than axis ", axis);
    x = InsideFrom(site, starts, x, axis, counts[axis]);
  }
  return x;
}

// Each element's place in x. A slice of these says where an update goes.
Array PlacesIn(Array x) { return x.Iota(DataType::kInt64, x.count()).Reshape(x.sizes()); }

Array WriteAt(Array x, Array places, Array update) {
  return x.Reshape({x.count()})
      .Scatter(places, update.Broadcast(places.sizes()))
      .Reshape(x.sizes());
}

Outcome DynamicSlice(Site& site) {
  const Array x = site.Input(0);
  return DynamicSliceOf(site, 1, x, site.SizesIn(2));
}

Outcome DynamicUpdateSlice(Site& site) {
  const Array x = site.Input(0);
  const Array update = site.Input(1);
  return WriteAt(x, DynamicSliceOf(site, 2, PlacesIn(x), update.sizes()), update);
}

Outcome Unpack(Site& site) {
  const Array x = site.InputOfRank(0, 1);
  const int axis = site.Axis(site.attr("axis").integer(), x.rank());
  const int count = site.node().num_outputs();
  if (x.size(axis) != count) return InvalidArgument("axis ", axis, " is not of size ", count);
  std::vector<Array> items;
  items.reserve(count);
  for (int i = 0; i < count; ++i) items.push_back(x.Item(axis, i));
  return items;
}

// One of the sizes may be -1, for the rest.
Outcome SplitInto(Array x, int axis, std::vector<int64_t> sizes) {
  const absl::Status misfit =
      InvalidArgument("cannot split ", x.size(axis), " into ", Join(sizes, " + "));
  int64_t rest = x.size(axis);
  const auto open = std::ranges::find(sizes, -1);
  for (auto size = sizes.begin(); size != sizes.end(); ++size) {
    if (size == open) continue;
    if (*size < 0 || *size > rest) return misfit;
    rest -= *size;
  }
  if (open != sizes.end()) *open = std::exchange(rest, 0);
  if (rest != 0) return misfit;
  std::vector<Array> parts;
  parts.reserve(sizes.size());
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.push_back(x.Part(axis, std::exchange(start, start + size), size));
  }
  return parts;
}

Outcome Split(Site& site) {
  const Array x = site.InputOfRank(1, 1);
  const int axis = site.Axis(site.Integer(0), x.rank());
  const int count = site.node().num_outputs();
  return SplitInto(x, axis, std::vector<int64_t>(count, x.size(axis) / count));
}

Outcome SplitV(Site& site) {
  const Array x = site.InputOfRank(0, 1);
  const std::vector<int64_t> sizes = site.Integers(1);
  site.Require(std::ssize(sizes) == site.node().num_outputs(), "there must be a size per output");
  return SplitInto(x, site.Axis(site.Integer(2), x.rank()), sizes);
}

Outcome Roll(Site& site) {
  Array x = site.InputOfRank(0, 1);
  const std::vector<int64_t> axes = site.Integers(2);
  site.Require(site.InputOfRank(1, 0, 1).count() == std::ssize(axes),
               "there must be a shift per axis");
  for (int i = 0; site.status().ok() && x.count() > 0 && i < std::ssize(axes); ++i) {
    const int axis = site.Axis(axes[i], x.rank());
    const int64_t size = x.size(axis);
    const Affine shift = site.Element(1, i);
    if (shift.base == nullptr) {
      const int64_t tail = ((shift.offset % size) + size) % size;
      x = Concat({x.Part(axis, size - tail, tail), x.Part(axis, 0, size - tail)}, axis);
    } else {
      const auto period = static_cast<double>(size);
      const Array turn = Apply(Opcode::kRem, site.ToArray(shift).As(DataType::kInt64), period);
      x = x.Gather(Apply(Opcode::kRem, x.Iota(DataType::kInt64, size) + period - turn, period),
                   axis);
    }
  }
  return x;
}

constexpr Rule kSlicingRules[] = {
    {Op::kRoll, Roll},
    {Op::kSlice, Slice, {.first = 1, .count = 1}},
    {Op::kSplit, Split},
    {Op::kSplitV, SplitV},
    {Op::kStridedSlice, StridedSlice, {.first = 1, .count = 2}},
    {Op::kTensorStridedSliceUpdate, StridedSliceUpdate, {.first = 1, .count = 2}},
    {Op::kUnpack, Unpack},
    {Op::kXlaDynamicSlice, DynamicSlice},
    {Op::kXlaDynamicUpdateSlice, DynamicUpdateSlice},
};

}  // namespace

Array AssignStridedSlice(Site& site, Array x) {
  const Array places = StridedSliceOf(site, PlacesIn(x));
  return WriteAt(x, places, site.Input(4));
}

std::span<const Rule> SlicingRules() { return kSlicingRules; }

}  // namespace graft::compile::lowering
