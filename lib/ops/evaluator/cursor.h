// Strided access to row-major elements: the one loop nest behind broadcasting, slicing,
// transposing, reducing and contracting.
#pragma once

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "graft/ir/tensor.h"
#include "ops/geometry/axes.h"

namespace graft::evaluator {

// Index (i, j, ...) is the element at start + i * strides[0] + j * strides[1] + ...
struct View {
  static View Dense(std::span<const int64_t> sizes) { return {geometry::RowMajorStrides(sizes)}; }

  Sizes strides;
  int64_t start = 0;
};

// Steps through the indices of `sizes` in row-major order, in amortized constant time.
class Cursor {
 public:
  // Strides beyond the number of sizes are ignored.
  Cursor(std::span<const int64_t> sizes, const View& view) : offset_(view.start) {
    for (size_t axis = sizes.size(); axis-- > 0;) {
      if (sizes[axis] != 1) axes_.push_back({sizes[axis], view.strides[axis], 0});
    }
  }
  // Reads `operand` as if it were broadcast to `sizes`.
  Cursor(std::span<const int64_t> sizes, const Tensor& operand)
      : Cursor(sizes, View{geometry::BroadcastStrides(operand.sizes(), std::ssize(sizes))}) {}

  // The view's element for the current index, which then advances.
  int64_t Next() {
    const int64_t current = offset_;
    for (Axis& axis : axes_) {
      offset_ += axis.stride;
      if (++axis.index < axis.size) break;
      offset_ -= axis.size * axis.stride;
      axis.index = 0;
    }
    return current;
  }

 private:
  struct Axis {
    int64_t size;
    int64_t stride;
    int64_t index;
  };

  absl::InlinedVector<Axis, 4> axes_;  // The fastest first.
  int64_t offset_;
};

// Moves `index` to the next one of `sizes` in row-major order, and from the last to the first.
inline void Advance(std::span<int64_t> index, std::span<const int64_t> sizes) {
  for (size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < sizes[axis]) return;
    index[axis] = 0;
  }
}

}  // namespace graft::evaluator
