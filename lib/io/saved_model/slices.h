// Parts of a tensor that a checkpoint stores in pieces.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/tensor.h"
#include "graft/proto/model.pb.h"

namespace graft::io {

// A box within a tensor.
struct Slice {
  static Slice Whole(const Sizes& sizes) { return {Sizes(sizes.size(), 0), sizes}; }

  bool operator==(const Slice&) const = default;

  Sizes starts;
  Sizes sizes;
};

// Both check that the slice lies within a tensor of the sizes `whole`.
absl::StatusOr<Slice> DecodeSlice(const tf::BundleEntryProto::Slice& slice, const Sizes& whole);
// "10 4 0,5:-" is the sizes, and a start and a length or a dash for each. Empty means all.
absl::StatusOr<Slice> ParseSlice(std::string_view text, const Sizes& whole);

// Its sizes have a zero if the two do not meet.
Slice Intersection(const Slice& a, const Slice& b);

// The key under which a piece of the tensor `name` is stored.
std::string PieceKey(std::string_view name, const tf::BundleEntryProto::Slice& slice);

struct Piece {
  Slice slice;
  Tensor tensor;  // Dense, with the slice's sizes.
};

// Copies the elements of `wanted` out of the pieces. Fails unless they hold as many as it has.
absl::StatusOr<Tensor> Assemble(DataType dtype, const Slice& wanted, std::span<const Piece> pieces);

}  // namespace graft::io
