// Ops that pass elements on untouched, and ops on shapes themselves.
#include <algorithm>
#include <string>

#include "ops/evaluator/kernels.h"
#include "ops/geometry/axes.h"

namespace graft::evaluator {
namespace {

absl::Status Const(Call& call) { return call.Forward(call.attr("value").tensor()); }

absl::Status Identity(Call& call) {
  for (const Tensor& input : call.inputs()) GRAFT_RETURN_IF_ERROR(call.Forward(input));
  return absl::OkStatus();
}

absl::Status EnsureShape(Call& call) {
  const ShapeSpec& shape = call.attr("shape").shape();
  const auto fits = [](const DimSpec& dim, int64_t size) {
    return dim.size < 0 || dim.size == size;
  };
  if (shape.has_rank() && !std::ranges::equal(shape.dims(), call.input(0).sizes(), fits)) {
    return InvalidArgument("shape [", Join(call.input(0).sizes()), "] is not ", shape);
  }
  return Identity(call);
}

absl::Status Reshape(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(Sizes sizes, call.Vector(1));
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) {
    // Zeros on both sides cancel, so that [0, 6] reshapes to [0, -1].
    const bool cancels_zeros = std::ranges::count(sizes, 0) > 0;
    *open = 1;
    GRAFT_RETURN_IF_ERROR(CheckedCount(sizes).status());
    int64_t count = 1;
    for (const int64_t size : input.sizes()) count *= size == 0 && cancels_zeros ? 1 : size;
    for (const int64_t size : sizes) count /= std::max<int64_t>(size, 1);
    *open = count;
  }
  return call.Reshape(input, sizes);
}

absl::Status ExpandDims(Call& call) {
  const Tensor& input = call.input(0);
  if (call.input(1).num_elements() != 1) return InvalidArgument("the axis must be one value");
  GRAFT_ASSIGN_OR_RETURN(const int axis,
                         geometry::NormalizeAxis(call.input(1).GetInteger(0), input.rank() + 1));
  Sizes sizes = ToSizes(input.sizes());
  sizes.insert(sizes.begin() + axis, 1);
  return call.Reshape(input, sizes);
}

absl::Status Squeeze(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_ASSIGN_OR_RETURN(const geometry::AxisSet axes,
                         geometry::NormalizeAxes(call.attr("squeeze_dims").integers(), input.rank(),
                                                 geometry::Repeats::kAllow));
  Sizes sizes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t size = input.size(axis);
    if (axes[axis] && size != 1)
      return InvalidArgument("axis ", axis, " has size ", size, ", not 1");
    if (axes.any() ? !axes[axis] : size != 1) sizes.push_back(size);
  }
  return call.Reshape(input, sizes);
}

absl::Status Bitcast(Call& call) {
  const Tensor& input = call.input(0);
  const DataType type = call.next_result_type();
  const int from = ElementSize(input.dtype());
  const int to = ElementSize(type);
  if (from == 0 || to == 0) return NoArithmetic(call);
  if (from == to) return call.Forward(input.Reinterpreted(type));

  Sizes sizes = ToSizes(input.sizes());
  if (from > to) {
    sizes.push_back(from / to);
  } else if (!sizes.empty() && sizes.back() == to / from) {
    sizes.pop_back();
  } else {
    return InvalidArgument("the last size of [", Join(sizes), "] must be ", to / from);
  }
  GRAFT_RETURN_IF_ERROR(call.Reserve(input.dtype(), input.num_elements()));
  std::string bytes(input.num_elements() * from, '\0');
  input.ExpandInto(std::as_writable_bytes(std::span(bytes)));
  return call.Emit(Tensor::FromBytes(type, sizes, std::move(bytes)));
}

absl::Status Shape(Call& call) {
  for (const Tensor& input : call.inputs()) GRAFT_RETURN_IF_ERROR(call.EmitVector(input.sizes()));
  return absl::OkStatus();
}

absl::Status Size(Call& call) { return call.EmitIntegers({}, Sizes{call.input(0).num_elements()}); }

absl::Status Rank(Call& call) { return call.EmitIntegers({}, Sizes{call.input(0).rank()}); }

absl::Status BroadcastArgs(Call& call) {
  GRAFT_ASSIGN_OR_RETURN(const Sizes a, call.Vector(0));
  GRAFT_ASSIGN_OR_RETURN(const Sizes b, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes sizes, geometry::BroadcastSizes(a, b));
  return call.EmitVector(sizes);
}

// For each operand, the axes of the result along which it has size 1; none if the shapes are equal.
absl::Status BroadcastGradientArgs(Call& call) {
  GRAFT_ASSIGN_OR_RETURN(const Sizes a, call.Vector(0));
  GRAFT_ASSIGN_OR_RETURN(const Sizes b, call.Vector(1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes sizes, geometry::BroadcastSizes(a, b));
  for (const Sizes* operand : {&a, &b}) {
    const int64_t missing = std::ssize(sizes) - std::ssize(*operand);
    Sizes axes;
    for (int64_t axis = 0, rank = a == b ? 0 : std::ssize(sizes); axis < rank; ++axis) {
      if (axis < missing || (*operand)[axis - missing] == 1) axes.push_back(axis);
    }
    GRAFT_RETURN_IF_ERROR(call.EmitVector(axes));
  }
  return absl::OkStatus();
}

absl::Status ConcatOffset(Call& call) {
  GRAFT_ASSIGN_OR_RETURN(Sizes common, call.Vector(1));
  GRAFT_RETURN_IF_ERROR(call.RequireRank(1, 1));
  GRAFT_ASSIGN_OR_RETURN(const int axis, call.Axis(0, std::ssize(common)));
  Sizes offset(common.size());
  for (size_t i = 1; i < call.inputs().size(); ++i) {
    GRAFT_ASSIGN_OR_RETURN(const Sizes sizes, call.Vector(i));
    if (sizes.size() == common.size()) common[axis] = sizes[axis];
    if (sizes != common) {
      return InvalidArgument("shapes [", Join(common), "] and [", Join(sizes), "] do not join");
    }
    if (sizes[axis] < 0) return Unimplemented("a negative size");
    GRAFT_RETURN_IF_ERROR(call.EmitVector(offset));
    offset[axis] = Saturate(Integer(offset[axis]) + sizes[axis]);
  }
  return absl::OkStatus();
}

absl::Status InvertPermutation(Call& call) {
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes permutation, call.Integers(0));
  Sizes inverse(permutation.size(), -1);
  for (int64_t i = 0; i < std::ssize(permutation); ++i) {
    const int64_t to = permutation[i];
    if (to < 0 || to >= std::ssize(inverse) || inverse[to] >= 0) {
      return InvalidArgument(to, " is repeated or out of range in a permutation of ",
                             inverse.size());
    }
    inverse[to] = i;
  }
  return call.EmitVector(inverse);
}

}  // namespace

Kernel ShapeKernel(Op op) {
  switch (op) {
    case Op::kConst:
      return Const;
    case Op::kIdentity:
    case Op::kIdentityN:
    case Op::kSnapshot:
    case Op::kStopGradient:
    case Op::kPreventGradient:
      return Identity;
    case Op::kEnsureShape:
      return EnsureShape;
    case Op::kReshape:
      return Reshape;
    case Op::kExpandDims:
      return ExpandDims;
    case Op::kSqueeze:
      return Squeeze;
    case Op::kBitcast:
      return Bitcast;
    case Op::kShape:
    case Op::kShapeN:
      return Shape;
    case Op::kSize:
      return Size;
    case Op::kRank:
      return Rank;
    case Op::kBroadcastArgs:
      return BroadcastArgs;
    case Op::kBroadcastGradientArgs:
      return BroadcastGradientArgs;
    case Op::kConcatOffset:
      return ConcatOffset;
    case Op::kInvertPermutation:
      return InvertPermutation;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
