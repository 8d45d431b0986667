// Indices that name rows of a tensor, as gathers and scatters take them.
#pragma once

#include "ops/evaluator/call.h"

namespace graft::evaluator {

inline absl::Status CheckIndex(int64_t index, int64_t size) {
  if (index >= 0 && index < size) return absl::OkStatus();
  return InvalidArgument("index ", index, " is out of range for an axis of ", size);
}

// The last axis of the indices holds tuples, each of which indexes the first axes of a tensor.
struct IndexTuples {
  Sizes rows;            // For each tuple, its number in row-major order.
  int64_t row_length;    // The elements of the remaining axes.
  Sizes selected_sizes;  // Of all those rows together.
};

absl::StatusOr<IndexTuples> ReadIndexTuples(Call& call, size_t index, SizesRef sizes);

// The sizes of one row of input `data`, which has a row for each element of input `indices`.
absl::StatusOr<SizesRef> RowSizes(const Call& call, size_t data, size_t indices);

}  // namespace graft::evaluator
