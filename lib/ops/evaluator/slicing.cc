// Cutting blocks out of tensors, and putting them together.
#include <algorithm>

#include "ops/evaluator/kernels.h"
#include "ops/geometry/axes.h"
#include "ops/geometry/strided_slice.h"

namespace graft::evaluator {
namespace {

using geometry::StaticSlice;

// The part of a tensor that a slice selects.
struct Block {
  Block(SizesRef sizes, const StaticSlice& slice) : view(View::Dense(sizes)) {
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      view.start += slice.ranges[axis].start * view.strides[axis];
      view.strides[axis] *= slice.ranges[axis].step;
      extents.push_back(slice.ranges[axis].count);
    }
  }

  View view;
  Sizes extents;
};

absl::Status ExtractSlice(Call& call, const StaticSlice& slice) {
  const Block block(call.input(0).sizes(), slice);
  return call.Extract(call.input(0), block.view, block.extents, slice.result_sizes);
}

// The bounds are inputs 1 to 3.
absl::StatusOr<StaticSlice> ReadStridedSlice(Call& call, SizesRef sizes) {
  GRAFT_ASSIGN_OR_RETURN(const Sizes& begin, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes& end, call.Vector(2));
  GRAFT_ASSIGN_OR_RETURN(const Sizes& strides, call.Vector(3));
  return geometry::ResolveStridedSlice(call.operation(), sizes, begin, end, strides);
}

absl::Status Slice(Call& call) {
  GRAFT_ASSIGN_OR_RETURN(const Sizes& begin, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes& counts, call.Vector(2));
  GRAFT_ASSIGN_OR_RETURN(const StaticSlice& slice,
                         geometry::ResolveSlice(call.input(0).sizes(), begin, counts));
  return ExtractSlice(call, slice);
}

absl::Status StridedSlice(Call& call) {
  GRAFT_ASSIGN_OR_RETURN(const StaticSlice& slice, ReadStridedSlice(call, call.input(0).sizes()));
  return ExtractSlice(call, slice);
}

// `base` with input 4 in the place of a strided slice.
absl::Status OverwriteSlice(Call& call, const Tensor& base) {
  GRAFT_ASSIGN_OR_RETURN(const StaticSlice slice, ReadStridedSlice(call, base.sizes()));
  const Tensor sources[] = {base, call.input(4)};
  if (const absl::Status fits = call.RequireSizes(4, slice.result_sizes); !fits.ok()) {
    return call.op() == Op::kStridedSliceGrad ? fits : Unimplemented("a broadcast update");
  }
  return call.Assemble(base.sizes(), sources, [&](Assembly& out) {
    const Block block(base.sizes(), slice);
    out.Copy(base, 0, 0, base.num_elements());
    out.Copy(call.input(4), View::Dense(block.extents), block.view, block.extents);
  });
}

absl::Status StridedSliceGrad(Call& call) {
  GRAFT_ASSIGN_OR_RETURN(const Sizes sizes, call.Vector(0));
  GRAFT_RETURN_IF_ERROR(CheckedCount(sizes).status());
  GRAFT_ASSIGN_OR_RETURN(const Tensor zeros, Splat(Zero(call.input(4).dtype()), sizes));
  return OverwriteSlice(call, zeros);
}

absl::Status StridedSliceUpdate(Call& call) { return OverwriteSlice(call, call.input(0)); }

enum class CutAxis : bool { kKeep, kDrop };

// One result for each of `lengths`, which add up to the size of `axis`.
absl::Status Cut(Call& call, const Tensor& input, int axis, SizesRef lengths, CutAxis cut_axis) {
  View view = View::Dense(input.sizes());
  Sizes extents = ToSizes(input.sizes());
  for (const int64_t length : lengths) {
    extents[axis] = length;
    Sizes sizes = extents;
    if (cut_axis == CutAxis::kDrop) sizes.erase(sizes.begin() + axis);
    GRAFT_RETURN_IF_ERROR(call.Extract(input, view, extents, sizes));
    view.start += length * view.strides[axis];
  }
  return absl::OkStatus();
}

absl::Status Split(Call& call) {
  const Tensor& input = call.input(1);
  GRAFT_ASSIGN_OR_RETURN(const int axis, call.Axis(0, input.rank()));
  const int64_t parts = call.num_results();
  if (input.size(axis) % parts != 0) {
    return InvalidArgument("an axis of ", input.size(axis), " does not split into ", parts);
  }
  return Cut(call, input, axis, Sizes(parts, input.size(axis) / parts), CutAxis::kKeep);
}

absl::Status SplitV(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(Sizes lengths, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(const int axis, call.Axis(2, input.rank()));
  Integer rest = input.size(axis);
  for (const int64_t length : lengths) rest -= std::max<int64_t>(length, 0);
  if (const auto open = std::ranges::find(lengths, -1); open != lengths.end() && rest >= 0) {
    *open = static_cast<int64_t>(std::exchange(rest, 0));
  }
  if (rest != 0 || lengths.size() != call.num_results() || std::ranges::min(lengths) < 0) {
    return InvalidArgument("an axis of ", input.size(axis), " does not split into the ",
                           call.num_results(), " parts [", Join(lengths), "]");
  }
  return Cut(call, input, axis, lengths, CutAxis::kKeep);
}

absl::Status Unpack(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const int axis,
                         geometry::NormalizeAxis(call.attr("axis").integer(), input.rank()));
  if (std::cmp_not_equal(input.size(axis), call.num_results())) {
    return InvalidArgument("an axis of ", input.size(axis), " does not unpack into ",
                           call.num_results());
  }
  return Cut(call, input, axis, Sizes(call.num_results(), 1), CutAxis::kDrop);
}

// The parts take turns: each gives one row for each index of the axes before `axis`.
absl::Status Interleave(Call& call, std::span<const Tensor> parts, SizesRef sizes, int axis) {
  return call.Assemble(sizes, parts, [&](Assembly& out) {
    const int64_t rows = Product(sizes.first(axis));
    const int64_t row_length = Product(sizes.subspan(axis));
    int64_t column = 0;
    for (const Tensor& part : parts) {
      const int64_t length = part.num_elements() / rows;
      if (length == 0) continue;
      for (int64_t row = 0; row < rows; ++row) {
        out.Copy(part, row * length, (row * row_length) + column, length);
      }
      column += length;
    }
  });
}

absl::Status Pack(Call& call) {
  const Tensor& first = call.input(0);
  for (size_t i = 1; i < call.inputs().size(); ++i) {
    GRAFT_RETURN_IF_ERROR(call.RequireSizes(i, first.sizes()));
  }
  GRAFT_ASSIGN_OR_RETURN(const int axis,
                         geometry::NormalizeAxis(call.attr("axis").integer(), first.rank() + 1));
  Sizes sizes = ToSizes(first.sizes());
  sizes.insert(sizes.begin() + axis, std::ssize(call.inputs()));
  return Interleave(call, call.inputs(), sizes, axis);
}

absl::Status Concat(Call& call) {
  const size_t count = call.inputs().size() - 1;
  const size_t first = call.op() == Op::kConcat ? 1 : 0;
  Sizes sizes = ToSizes(call.input(first).sizes());
  if (sizes.empty()) return Unimplemented("joining scalars");
  GRAFT_ASSIGN_OR_RETURN(const int axis, call.Axis(first == 1 ? 0 : count, std::ssize(sizes)));
  Integer total = 0;
  for (size_t i = first; i < first + count; ++i) {
    if (call.input(i).rank() > axis) sizes[axis] = call.input(i).size(axis);
    GRAFT_RETURN_IF_ERROR(call.RequireSizes(i, sizes));
    total += sizes[axis];
  }
  sizes[axis] = Saturate(total);
  return Interleave(call, call.inputs().subspan(first, count), sizes, axis);
}

}  // namespace

Kernel SlicingKernel(Op op) {
  switch (op) {
    case Op::kSlice:
      return Slice;
    case Op::kStridedSlice:
      return StridedSlice;
    case Op::kStridedSliceGrad:
      return StridedSliceGrad;
    case Op::kTensorStridedSliceUpdate:
      return StridedSliceUpdate;
    case Op::kSplit:
      return Split;
    case Op::kSplitV:
      return SplitV;
    case Op::kUnpack:
      return Unpack;
    case Op::kPack:
      return Pack;
    case Op::kConcat:
    case Op::kConcatV2:
      return Concat;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
