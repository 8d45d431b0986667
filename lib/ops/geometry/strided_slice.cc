#include "ops/geometry/strided_slice.h"

#include <algorithm>
#include <bit>

#include "graft/support/status.h"

namespace graft::geometry {
namespace {

using Kind = Subscript::Kind;

constexpr int kMaxBounds = 31;  // A mask has 32 bits, and one is kept for an implied ellipsis.

struct Masks {
  uint32_t no_begin = 0;
  uint32_t no_end = 0;
  uint32_t ellipsis = 0;
  uint32_t new_axes = 0;
  uint32_t indices = 0;
};

// Most are 0, whether they are set or not.
Masks ReadMasks(const Operation& operation) {
  Masks masks;
  for (const Attr& attr : operation.attrs()) {
    const auto mask = static_cast<uint32_t>(attr.value.integer());
    if (mask == 0) continue;
    const std::string_view name = attr.name;
    if (name == "begin_mask") masks.no_begin = mask;
    if (name == "end_mask") masks.no_end = mask;
    if (name == "ellipsis_mask") masks.ellipsis = mask;
    if (name == "new_axis_mask") masks.new_axes = mask;
    if (name == "shrink_axis_mask") masks.indices = mask;
  }
  masks.new_axes &= ~masks.ellipsis;
  return masks;
}

// A backward range runs from size - 1 down to just before 0.
int64_t ClampBound(int64_t bound, int64_t size, bool backward) {
  const int64_t position = bound < 0 ? bound + size : bound;
  return backward ? std::clamp<int64_t>(position, -1, size - 1)
                  : std::clamp<int64_t>(position, 0, size);
}

}  // namespace

absl::StatusOr<Subscripts> DecodeSubscripts(const Operation& operation, int64_t num_bounds,
                                            int rank) {
  if (num_bounds > kMaxBounds) return InvalidArgument("more than ", kMaxBounds, " subscripts");
  const uint32_t given = (uint32_t{1} << num_bounds) - 1;
  const auto [no_begin, no_end, ellipsis, new_axes, indices] = ReadMasks(operation);
  if ((ellipsis & (ellipsis - 1)) != 0) return InvalidArgument("more than one ellipsis");

  const int num_named = std::popcount(given & ~ellipsis & ~new_axes);
  if (num_named > rank)
    return InvalidArgument(num_named, " subscripts are too many for rank ", rank);

  Subscripts subscripts;
  int axis = 0;
  for (int bound = 0; bound < num_bounds; ++bound) {
    const uint32_t bit = uint32_t{1} << bound;
    if ((ellipsis & bit) != 0) {
      for (int i = num_named; i < rank; ++i) subscripts.push_back({.axis = axis++});
    } else if ((new_axes & bit) != 0) {
      subscripts.push_back({.kind = Kind::kNewAxis, .bound = bound});
    } else if ((indices & bit) != 0) {
      subscripts.push_back({Kind::kIndex, true, false, axis++, bound});
    } else {
      subscripts.push_back(
          {Kind::kRange, (no_begin & bit) == 0, (no_end & bit) == 0, axis++, bound});
    }
  }
  while (axis < rank) subscripts.push_back({.axis = axis++});
  return subscripts;
}

absl::StatusOr<SliceRange> ResolveSubscript(const Subscript& subscript, int64_t size, int64_t begin,
                                            int64_t end, int64_t stride) {
  if (stride == 0) return InvalidArgument("the stride of axis ", subscript.axis, " is zero");
  const bool backward = stride < 0;
  if (subscript.kind == Kind::kIndex) {
    if (backward)
      return InvalidArgument("the index of axis ", subscript.axis, " has a negative stride");
    if (begin < -size || begin >= size) {
      return InvalidArgument("index ", begin, " is out of range for axis ", subscript.axis,
                             " of size ", size);
    }
    return SliceRange{.start = begin < 0 ? begin + size : begin, .count = 1};
  }
  if (!subscript.has_begin) begin = backward ? INT64_MAX : 0;
  if (!subscript.has_end) end = backward ? INT64_MIN : INT64_MAX;
  const int64_t start = ClampBound(begin, size, backward);
  const int64_t distance = ClampBound(end, size, backward) - start;
  if (distance == 0 || (distance < 0) != backward) return SliceRange{};
  const int64_t count = 1 + ((distance + (backward ? 1 : -1)) / stride);
  return SliceRange{start, count > 1 ? stride : 1, count};
}

absl::StatusOr<StaticSlice> ResolveStridedSlice(const Operation& operation,
                                                std::span<const int64_t> sizes,
                                                std::span<const int64_t> begin,
                                                std::span<const int64_t> end,
                                                std::span<const int64_t> strides) {
  if (begin.size() != end.size() || begin.size() != strides.size()) {
    return InvalidArgument("begin, end and strides have lengths ", begin.size(), ", ", end.size(),
                           " and ", strides.size());
  }
  GRAFT_ASSIGN_OR_RETURN(const Subscripts& subscripts,
                         DecodeSubscripts(operation, std::ssize(begin), std::ssize(sizes)));
  StaticSlice slice;
  for (const Subscript& subscript : subscripts) {
    if (subscript.kind == Kind::kNewAxis) {
      slice.result_sizes.push_back(1);
      continue;
    }
    SliceRange range = {.count = sizes[subscript.axis]};
    if (const int at = subscript.bound; at >= 0) {
      GRAFT_ASSIGN_OR_RETURN(
          range, ResolveSubscript(subscript, range.count, begin[at], end[at], strides[at]));
    }
    slice.ranges.push_back(range);
    if (subscript.kind != Kind::kIndex) slice.result_sizes.push_back(range.count);
  }
  return slice;
}

absl::StatusOr<StaticSlice> ResolveSlice(std::span<const int64_t> sizes,
                                         std::span<const int64_t> begin,
                                         std::span<const int64_t> counts) {
  const auto misfit = [&] {
    return InvalidArgument("a slice of [", Join(counts), "] at [", Join(begin),
                           "] does not fit in [", Join(sizes), "]");
  };
  if (begin.size() != sizes.size() || counts.size() != sizes.size()) return misfit();
  StaticSlice slice;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (begin[axis] < 0 || begin[axis] > sizes[axis]) return misfit();
    const int64_t rest = sizes[axis] - begin[axis];
    const int64_t count = counts[axis] == -1 ? rest : counts[axis];
    if (count < 0 || count > rest) return misfit();
    slice.ranges.push_back({.start = begin[axis], .count = count});
    slice.result_sizes.push_back(count);
  }
  return slice;
}

}  // namespace graft::geometry
