// What the masks and bounds of StridedSlice, its gradient and its assigning forms select.
#pragma once

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graft/ir/operation.h"

namespace graft::geometry {

// One subscript, with the ellipsis spelt out.
struct Subscript {
  enum class Kind : uint8_t {
    kWhole,    // x[:], from an ellipsis. It has no bounds.
    kRange,    // x[begin:end:stride].
    kIndex,    // x[begin], which drops the axis.
    kNewAxis,  // x[None], which reads no axis and adds one of size 1.
  };

  Kind kind = Kind::kWhole;
  bool has_begin = false;  // Otherwise the bound is masked and its value means nothing.
  bool has_end = false;
  int axis = -1;   // Of the input; -1 for kNewAxis.
  int bound = -1;  // Where in `begin`, `end` and `strides` it is; -1 for kWhole.
};
using Subscripts = absl::InlinedVector<Subscript, 6>;

// In order: each input axis appears once, and those that are not kIndex are the result's axes.
// Needs only the length of `begin` and the input's rank.
absl::StatusOr<Subscripts> DecodeSubscripts(const Operation& operation, int64_t num_bounds,
                                            int rank);

// The elements start, start + step, ... of one axis. With a count below 2 the step is 1.
struct SliceRange {
  bool operator==(const SliceRange&) const = default;

  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 0;
};

// What a kRange or kIndex subscript takes from an axis of `size`. Ranges are clamped; an index
// out of range or a zero stride fails.
absl::StatusOr<SliceRange> ResolveSubscript(const Subscript& subscript, int64_t size, int64_t begin,
                                            int64_t end, int64_t stride);

struct StaticSlice {
  absl::InlinedVector<SliceRange, 4> ranges;  // One for each input axis.
  Sizes result_sizes;                         // With axes dropped and added.
};

// Both steps, for when everything is known.
absl::StatusOr<StaticSlice> ResolveStridedSlice(const Operation& operation,
                                                std::span<const int64_t> sizes,
                                                std::span<const int64_t> begin,
                                                std::span<const int64_t> end,
                                                std::span<const int64_t> strides);

// The same for Slice, where a count of -1 means the rest of the axis.
absl::StatusOr<StaticSlice> ResolveSlice(std::span<const int64_t> sizes,
                                         std::span<const int64_t> begin,
                                         std::span<const int64_t> counts);

}  // namespace graft::geometry
