#include "ops/geometry/axes.h"

#include <algorithm>

#include "graft/support/status.h"

namespace graft::geometry {

absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    return InvalidArgument("axis ", axis, " is out of range for rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

absl::StatusOr<AxisSet> NormalizeAxes(std::span<const int64_t> axes, int rank, Repeats repeats) {
  if (rank > kMaxRank) return InvalidArgument("rank ", rank, " is above ", kMaxRank);
  AxisSet set;
  for (const int64_t given : axes) {
    GRAFT_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given, rank));
    if (set[axis] && repeats == Repeats::kRefuse) {
      return InvalidArgument("axis ", axis, " is given twice");
    }
    set[axis] = true;
  }
  return set;
}

absl::StatusOr<Sizes> NormalizePermutation(std::span<const int64_t> permutation, int rank) {
  if (std::ssize(permutation) != rank) {
    return InvalidArgument("a permutation of ", permutation.size(), " axes does not fit rank ",
                           rank);
  }
  GRAFT_RETURN_IF_ERROR(NormalizeAxes(permutation, rank, Repeats::kRefuse).status());
  Sizes axes;
  for (const int64_t axis : permutation) axes.push_back(axis < 0 ? axis + rank : axis);
  return axes;
}

absl::StatusOr<Sizes> BroadcastSizes(std::span<const int64_t> a, std::span<const int64_t> b) {
  const std::span<const int64_t> longer = a.size() >= b.size() ? a : b;
  const std::span<const int64_t> shorter = a.size() >= b.size() ? b : a;
  Sizes sizes(longer.begin(), longer.end());
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = sizes[longer.size() - shorter.size() + i];
    if (size == 1) {
      size = shorter[i];
    } else if (shorter[i] != 1 && shorter[i] != size) {
      return InvalidArgument("shapes [", Join(a), "] and [", Join(b), "] do not broadcast");
    }
  }
  return sizes;
}

Sizes RowMajorStrides(std::span<const int64_t> sizes) {
  Sizes strides(sizes.size());
  // The other sizes of an empty tensor may have a product that overflows.
  int64_t stride = std::ranges::count(sizes, 0) == 0 ? 1 : 0;
  for (size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= sizes[axis];
  }
  return strides;
}

Sizes BroadcastStrides(std::span<const int64_t> sizes, int rank) {
  Sizes strides = RowMajorStrides(sizes);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), rank - sizes.size(), 0);
  return strides;
}

}  // namespace graft::geometry
