// Axes, strides and broadcasting of static sizes.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "graft/ir/limits.h"
#include "graft/ir/tensor.h"

namespace graft::geometry {

using AxisSet = std::bitset<kMaxRank + 1>;

// `axis` is in [-rank, rank), where negative ones count from the end.
absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank);

enum class Repeats : uint8_t { kRefuse, kAllow };
absl::StatusOr<AxisSet> NormalizeAxes(std::span<const int64_t> axes, int rank, Repeats repeats);

// Each axis of a tensor of this rank, once.
absl::StatusOr<Sizes> NormalizePermutation(std::span<const int64_t> permutation, int rank);

// NumPy's rule: sizes are aligned at the end, and a 1 stretches.
absl::StatusOr<Sizes> BroadcastSizes(std::span<const int64_t> a, std::span<const int64_t> b);

// In elements. CountElements(sizes) must succeed. An empty tensor's are all 0.
Sizes RowMajorStrides(std::span<const int64_t> sizes);
// The strides that read a tensor as if it were broadcast to `rank`: 0 where it stretches.
Sizes BroadcastStrides(std::span<const int64_t> sizes, int rank);

}  // namespace graft::geometry
