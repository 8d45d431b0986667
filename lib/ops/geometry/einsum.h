// Einsum equations, such as "...ij,jk->...ik".
#pragma once

#include <span>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"

namespace graft::geometry {

// A label for each axis. Labels are numbered from 0, and axes of one label run together.
using Labels = absl::InlinedVector<int, 6>;

struct Einsum {
  // The first labels are those of the ellipsis, under which a size of 1 stretches. Under any other
  // label all sizes are equal.
  bool broadcasts(int label) const { return label < num_broadcast_labels; }

  absl::InlinedVector<Labels, 2> inputs;  // A label may repeat in one input: a diagonal.
  Labels output;  // The labels that it lacks are summed over. A repeated one makes a diagonal.
  int num_labels = 0;
  int num_broadcast_labels = 0;
};

// `ranks` has one entry for each of the one or two operands. -1 stands for an unknown rank, which
// the equation decides unless that operand has an ellipsis: then this fails with kUnimplemented.
// Fails with kInvalidArgument if the equation is malformed or does not fit the ranks.
absl::StatusOr<Einsum> ParseEinsum(std::string_view equation, std::span<const int> ranks);

}  // namespace graft::geometry
