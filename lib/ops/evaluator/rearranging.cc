// Ops that put one tensor's elements in other places, decided by shapes and small operands.
#include <algorithm>

#include "graft/ir/limits.h"
#include "ops/evaluator/kernels.h"
#include "ops/geometry/axes.h"
#include "ops/geometry/window.h"

namespace graft::evaluator {
namespace {

// Input 0, seen as having `split` sizes, with those axes in the given order.
absl::Status Permute(Call& call, SizesRef split, SizesRef order, SizesRef sizes) {
  const Sizes strides = geometry::RowMajorStrides(split);
  View view;
  Sizes extents;
  for (const int64_t axis : order) {
    view.strides.push_back(strides[axis]);
    extents.push_back(split[axis]);
  }
  return call.Extract(call.input(0), view, extents, sizes);
}

absl::Status Transpose(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const Sizes given, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes order, geometry::NormalizePermutation(given, input.rank()));
  Sizes sizes;
  for (const int64_t axis : order) sizes.push_back(input.size(axis));
  return Permute(call, input.sizes(), order, sizes);
}

absl::Status Reverse(Call& call) {
  const Tensor& input = call.input(0);
  if (input.rank() == 0) return call.Forward(input);
  GRAFT_ASSIGN_OR_RETURN(const Sizes given, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(const geometry::AxisSet axes,
                         geometry::NormalizeAxes(given, input.rank(), geometry::Repeats::kRefuse));
  View view = View::Dense(input.sizes());
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!axes[axis]) continue;
    view.start += (input.size(axis) - 1) * view.strides[axis];
    view.strides[axis] *= -1;
  }
  return call.Extract(input, view, input.sizes(), input.sizes());
}

absl::Status BroadcastTo(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const Sizes sizes, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes joint, geometry::BroadcastSizes(input.sizes(), sizes));
  if (joint != sizes) {
    return InvalidArgument("[", Join(input.sizes()), "] does not broadcast to [", Join(sizes), "]");
  }
  const View view = {geometry::BroadcastStrides(input.sizes(), std::ssize(sizes))};
  return call.Extract(input, view, sizes, sizes);
}

absl::Status Tile(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(1, Sizes{input.rank()}));
  GRAFT_ASSIGN_OR_RETURN(const Sizes multiples, call.Integers(1));
  const Sizes strides = geometry::RowMajorStrides(input.sizes());
  View view;
  Sizes extents;
  Sizes sizes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (multiples[axis] < 0) return InvalidArgument("multiple ", multiples[axis], " is negative");
    view.strides.insert(view.strides.end(), {0, strides[axis]});
    extents.insert(extents.end(), {multiples[axis], input.size(axis)});
    sizes.push_back(Saturate(Integer(multiples[axis]) * input.size(axis)));
  }
  return call.Extract(input, view, extents, sizes);
}

// An amount before and an amount after, for each of some axes.
struct Margins {
  Sizes before;
  Sizes after;
};

absl::StatusOr<Margins> ReadMargins(Call& call, size_t index, int64_t num_axes) {
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(index, Sizes{num_axes, 2}));
  GRAFT_ASSIGN_OR_RETURN(const Sizes amounts, call.Integers(index));
  Margins margins;
  for (size_t i = 0; i < amounts.size(); ++i) {
    if (amounts[i] < 0) return InvalidArgument("margin ", amounts[i], " is negative");
    (i % 2 == 0 ? margins.before : margins.after).push_back(amounts[i]);
  }
  return margins;
}

Sizes Padded(SizesRef sizes, const Margins& margins) {
  Sizes padded;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    padded.push_back(Saturate(Integer(sizes[axis]) + margins.before[axis] + margins.after[axis]));
  }
  return padded;
}

absl::Status Pad(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const Margins margins, ReadMargins(call, 1, input.rank()));
  const bool has_value = call.op() == Op::kPadV2;
  if (has_value) GRAFT_RETURN_IF_ERROR(call.RequireRank(2, 0));
  const Tensor sources[] = {input, has_value ? call.input(2) : Zero(input.dtype())};
  const Sizes sizes = Padded(input.sizes(), margins);
  return call.Assemble(sizes, sources, [&](Assembly& out) {
    if (has_value) out.Fill(sources[1]);
    View interior = View::Dense(sizes);
    for (int axis = 0; axis < input.rank() && input.num_elements() > 0; ++axis) {
      interior.start += margins.before[axis] * interior.strides[axis];
    }
    out.Copy(input, View::Dense(input.sizes()), interior, input.sizes());
  });
}

// For ops that map each axis by itself: `source(axis, index)` is the coordinate in input 0.
absl::Status MapCoordinates(Call& call, SizesRef sizes,
                            absl::FunctionRef<int64_t(int axis, SizesRef index)> source) {
  const Tensor& input = call.input(0);
  return call.Pick(input, sizes, [&](SizesRef index) {
    int64_t offset = 0;
    for (int axis = 0; axis < input.rank(); ++axis) {
      offset = (offset * input.size(axis)) + source(axis, index);
    }
    return offset;
  });
}

absl::Status MirrorPad(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const Margins margins, ReadMargins(call, 1, input.rank()));
  const int64_t skipped = call.attr("mode").string() == "REFLECT" ? 1 : 0;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t widest = std::max(margins.before[axis], margins.after[axis]);
    if (widest > 0 && widest > input.size(axis) - skipped) {
      return InvalidArgument("an axis of ", input.size(axis), " has no ", widest, " to mirror");
    }
  }
  return MapCoordinates(call, Padded(input.sizes(), margins), [&](int axis, SizesRef index) {
    const int64_t at = index[axis] - margins.before[axis];
    if (at < 0) return skipped - 1 - at;
    return at < input.size(axis) ? at : (2 * input.size(axis)) - 1 - skipped - at;
  });
}

absl::Status Roll(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 1, kMaxRank));
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(2, call.input(1).sizes()));
  GRAFT_ASSIGN_OR_RETURN(const Sizes shifts, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes axes, call.Vector(2));
  Sizes first(input.rank());  // What lands at index 0.
  for (size_t i = 0; i < axes.size(); ++i) {
    GRAFT_ASSIGN_OR_RETURN(const int axis, geometry::NormalizeAxis(axes[i], input.rank()));
    const int64_t size = std::max<int64_t>(input.size(axis), 1);
    first[axis] = (first[axis] + size - (shifts[i] % size)) % size;
  }
  return MapCoordinates(call, input.sizes(), [&](int axis, SizesRef index) {
    return (first[axis] + index[axis]) % input.size(axis);
  });
}

absl::Status ReverseSequence(Call& call) {
  const Tensor& input = call.input(0);
  const int64_t batch = call.attr("batch_dim").integer();
  const int64_t time = call.attr("seq_dim").integer();
  if (batch == time || std::min(batch, time) < 0 || std::max(batch, time) >= input.rank()) {
    return InvalidArgument("axes ", batch, " and ", time, " do not fit rank ", input.rank());
  }
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(1, Sizes{input.size(batch)}));
  GRAFT_ASSIGN_OR_RETURN(const Sizes lengths, call.Integers(1));
  for (const int64_t length : lengths) {
    if (length < 0 || length > input.size(time)) {
      return InvalidArgument("length ", length, " does not fit an axis of ", input.size(time));
    }
  }
  return MapCoordinates(call, input.sizes(), [&](int axis, SizesRef index) {
    const int64_t length = lengths[index[batch]];
    return axis == time && index[axis] < length ? length - 1 - index[axis] : index[axis];
  });
}

absl::Status MoveDepth(Call& call) {
  const Tensor& input = call.input(0);
  if (call.attr("data_format").string() == "NCHW_VECT_C") return Unimplemented("NCHW_VECT_C");
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 4));
  const geometry::Layout layout = geometry::ReadLayout(call.operation(), 4);
  const int64_t b = call.attr("block_size").integer();
  const int64_t area = Saturate(Integer(b) * b);
  const int64_t n = input.size(0);
  const int64_t h = input.size(layout.spatial_axis(0));
  const int64_t w = input.size(layout.spatial_axis(1));
  const int64_t c = input.size(layout.channel_axis());
  const bool to_depth = call.op() == Op::kSpaceToDepth;
  if (to_depth ? h % b != 0 || w % b != 0 : c % area != 0) {
    return InvalidArgument("[", Join(input.sizes()), "] does not divide into blocks of ", b);
  }
  const auto times = [](int64_t x, int64_t y) { return Saturate(Integer(x) * y); };
  const Sizes space = to_depth ? Sizes{h / b, w / b} : Sizes{times(h, b), times(w, b)};
  const Sizes depth = {to_depth ? times(c, area) : c / area};
  if (!layout.channels_first) {
    const Sizes split = to_depth ? Sizes{n, h / b, b, w / b, b, c} : Sizes{n, h, w, b, b, c / area};
    return Permute(call, split, Sizes{0, 1, 3, 2, 4, 5}, Concatenate(Sizes{n}, space, depth));
  }
  const Sizes split = to_depth ? Sizes{n, c, h / b, b, w / b, b} : Sizes{n, b, b, c / area, h, w};
  const Sizes order = to_depth ? Sizes{0, 3, 5, 1, 2, 4} : Sizes{0, 3, 4, 1, 5, 2};
  return Permute(call, split, order, Concatenate(Sizes{n}, depth, space));
}

// The blocks and margins of SpaceToBatchND and BatchToSpaceND, extended to every axis.
struct Blocking {
  Sizes block;
  Margins margins;
};

absl::StatusOr<Blocking> ReadBlocking(Call& call) {
  const int rank = call.input(0).rank();
  Blocking blocking;
  GRAFT_ASSIGN_OR_RETURN(blocking.block, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(blocking.margins, ReadMargins(call, 2, std::ssize(blocking.block)));
  if (std::ssize(blocking.block) >= rank ||
      std::ranges::any_of(blocking.block, [](int64_t size) { return size < 1; })) {
    return InvalidArgument("blocks of [", Join(blocking.block), "] do not fit rank ", rank);
  }
  const auto extend = [&](Sizes& values, int64_t neutral) {
    values.insert(values.begin(), neutral);
    values.resize(rank, neutral);
  };
  extend(blocking.block, 1);
  extend(blocking.margins.before, 0);
  extend(blocking.margins.after, 0);
  return blocking;
}

// The result's batch index counts places in a block first, then the input's batch.
absl::Status SpaceToBatch(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const Blocking blocking, ReadBlocking(call));
  Sizes sizes = Padded(input.sizes(), blocking.margins);
  GRAFT_RETURN_IF_ERROR(CheckedCount(sizes).status());
  for (int axis = 1; axis < input.rank(); ++axis) {
    if (sizes[axis] % blocking.block[axis] != 0) {
      return InvalidArgument(sizes[axis], " does not divide into blocks of ", blocking.block[axis]);
    }
    sizes[axis] /= blocking.block[axis];
  }
  sizes[0] = Saturate(Integer(sizes[0]) * Product(blocking.block));
  const Sizes strides = geometry::RowMajorStrides(input.sizes());
  return call.Pick(input, sizes, [&](SizesRef index) -> int64_t {
    int64_t place = index[0] / input.size(0);
    int64_t offset = index[0] % input.size(0) * strides[0];
    for (int axis = input.rank() - 1; axis > 0; --axis) {
      const int64_t block = blocking.block[axis];
      const int64_t at = (index[axis] * block) + (place % block) - blocking.margins.before[axis];
      if (at < 0 || at >= input.size(axis)) return -1;
      offset += at * strides[axis];
      place /= block;
    }
    return offset;
  });
}

absl::Status BatchToSpace(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const Blocking blocking, ReadBlocking(call));
  const Sizes& block = blocking.block;
  const Margins& crops = blocking.margins;
  if (input.size(0) % Product(block) != 0) {
    return InvalidArgument("a batch of ", input.size(0), " does not divide by ", Product(block));
  }
  Sizes sizes = {input.size(0) / Product(block)};
  for (int axis = 1; axis < input.rank(); ++axis) {
    const Integer size =
        (Integer(input.size(axis)) * block[axis]) - crops.before[axis] - crops.after[axis];
    if (size < 0) return InvalidArgument("the crops of axis ", axis, " are larger than it is");
    sizes.push_back(Saturate(size));
  }
  return MapCoordinates(call, sizes, [&](int axis, SizesRef index) {
    if (axis > 0) return (index[axis] + crops.before[axis]) / block[axis];
    int64_t place = 0;
    for (size_t i = 1; i < block.size(); ++i) {
      place = (place * block[i]) + ((index[i] + crops.before[i]) % block[i]);
    }
    return (place * sizes[0]) + index[0];
  });
}

absl::Status MatrixBandPart(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 2, kMaxRank));
  GRAFT_ASSIGN_OR_RETURN(const int64_t lower, call.Scalar(1));
  GRAFT_ASSIGN_OR_RETURN(const int64_t upper, call.Scalar(2));
  const int rows = input.rank() - 2;
  if (lower > input.size(rows) || upper > input.size(rows + 1)) {
    return InvalidArgument("a band of ", lower, " and ", upper, " is wider than its matrix");
  }
  int64_t offset = -1;
  return call.Pick(input, input.sizes(), [&](SizesRef index) {
    const int64_t below = index[rows] - index[rows + 1];
    ++offset;
    return (lower < 0 || below <= lower) && (upper < 0 || -below <= upper) ? offset : -1;
  });
}

// Diag spreads a whole tensor along a diagonal, and MatrixDiag each of its last rows.
absl::Status Diag(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 1, kMaxRank));
  const SizesRef row = call.op() == Op::kDiag ? input.sizes() : input.sizes().last(1);
  const Tensor sources[] = {input, Zero(input.dtype())};
  return call.Assemble(Concatenate(input.sizes(), row), sources, [&](Assembly& out) {
    const int64_t length = Product(row);
    for (int64_t i = 0; i < input.num_elements(); ++i)
      out.Copy(input, i, (i * length) + (i % length));
  });
}

absl::Status DiagPart(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 2, kMaxRank));
  const SizesRef sizes = input.sizes().first(input.rank() / 2);
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(0, Concatenate(sizes, sizes)));
  return call.Extract(input, {{Product(sizes) + 1}}, Sizes{Product(sizes)}, sizes);
}

}  // namespace

Kernel RearrangingKernel(Op op) {
  switch (op) {
    case Op::kTranspose:
      return Transpose;
    case Op::kReverseV2:
      return Reverse;
    case Op::kBroadcastTo:
      return BroadcastTo;
    case Op::kTile:
      return Tile;
    case Op::kPad:
    case Op::kPadV2:
      return Pad;
    case Op::kMirrorPad:
      return MirrorPad;
    case Op::kRoll:
      return Roll;
    case Op::kReverseSequence:
      return ReverseSequence;
    case Op::kSpaceToDepth:
    case Op::kDepthToSpace:
      return MoveDepth;
    case Op::kSpaceToBatchND:
      return SpaceToBatch;
    case Op::kBatchToSpaceND:
      return BatchToSpace;
    case Op::kMatrixBandPart:
      return MatrixBandPart;
    case Op::kDiag:
    case Op::kMatrixDiag:
      return Diag;
    case Op::kDiagPart:
      return DiagPart;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
