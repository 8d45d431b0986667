// Ops that take parts of a tensor.
#include <algorithm>

#include "graft/ir/limits.h"
#include "ops/geometry/strided_slice.h"
#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

using geometry::Subscript;

// Of inputs [first, first + count), which are vectors.
Dim CommonLength(ShapeContext& c, int first, int count) {
  Dim length;
  for (int i = first; i < first + count; ++i) {
    const Shape shape = c.InputShape(i);
    length = c.Unify(length, shape.rank() == 1 ? shape[0] : c.WithRank(shape, 1)[0]);
  }
  return length;
}

// Where a bound lies before it is clamped, if its sign is known.
Dim BoundPosition(Dim bound, Dim size) {
  if (ProvablyAtLeast(bound, 0)) return bound;
  return ProvablyLess(bound, 0) ? bound + size : Dim();
}

// How many elements a subscript takes from an axis. If all is constant, `taken` says which.
Dim SubscriptCount(ShapeContext& c, const Subscript& subscript, Dim size, Dim begin, Dim end,
                   Dim stride, geometry::SliceRange& taken) {
  if (!subscript.has_begin) begin = 0;
  if (!subscript.has_end) end = 0;
  if (size.is_constant() && begin.is_constant() && end.is_constant() && stride.is_constant()) {
    const auto range = geometry::ResolveSubscript(subscript, size.value(), begin.value(),
                                                  end.value(), stride.value());
    if (!RequireOk(c, range.status())) return {};
    taken = *range;
    return range->count;
  }
  if (subscript.kind == Subscript::Kind::kIndex) {
    if (begin.is_constant()) c.AsSize(begin.value() < 0 ? size + begin : size - begin - 1);
    return 1;
  }
  if (size == 0) return 0;
  c.Require(stride != 0, "the stride of axis ", subscript.axis, " is zero");
  if (ProvablyAtLeast(stride, 0)) {
    const Dim first = Max(BoundPosition(begin, size), 0);
    const Dim limit = subscript.has_end ? Min(BoundPosition(end, size), size) : size;
    return CeilDiv(Max(limit - first, 0), stride);
  }
  if (!ProvablyLess(stride, 0)) return {};
  const Dim first = subscript.has_begin ? Min(BoundPosition(begin, size), size - 1) : size - 1;
  const Dim limit = subscript.has_end ? Max(BoundPosition(end, size), -1) : -1;
  return CeilDiv(Max(first - limit, 0), -stride);
}

// Picking sizes out of a shape is too common to leave to the evaluator.
void PickElements(ShapeContext& c, const geometry::SliceRange& range) {
  if (!IsInteger(c.node().input_type(0)) || c.InputShape(0)[0].value_or(0) > kMaxRank) return;
  const Dims elements = c.InputValues(0);
  Dims picked = Dims::Scalar();
  for (int64_t i = 0; i < range.count; ++i) picked.Append(elements[range.start + (i * range.step)]);
  c.SetOutputValues(0, picked);
}

void StridedSlice(ShapeContext& c) {
  const Dim num_bounds = CommonLength(c, 1, 3);
  const Dims input = c.Input(0);
  if (!input.has_rank() || !num_bounds.is_constant()) return;
  const auto subscripts =
      geometry::DecodeSubscripts(c.node().operation(), num_bounds.value(), input.rank());
  if (!RequireOk(c, subscripts.status())) return;

  const Dims begin = c.InputValues(1);
  const Dims end = c.InputValues(2);
  const Dims strides = c.InputValues(3);
  Dims output = Dims::Scalar();
  geometry::SliceRange taken;
  for (const Subscript& subscript : *subscripts) {
    if (subscript.kind == Subscript::Kind::kNewAxis) {
      output.Append(1);
    } else if (subscript.kind == Subscript::Kind::kWhole) {
      output.Append(input[subscript.axis]);
    } else {
      const int at = subscript.bound;
      const Dim count = SubscriptCount(c, subscript, input[subscript.axis], begin[at], end[at],
                                       strides[at], taken);
      if (subscript.kind == Subscript::Kind::kRange) output.Append(count);
    }
  }
  c.SetOutput(0, output);
  if (input.rank() == 1 && (taken.count > 0 || output[0] == 0)) PickElements(c, taken);
}

void Slice(ShapeContext& c) {
  const int input_rank = c.InputShape(0).rank();
  const Dim rank = CommonLength(c, 1, 2);
  Dims output = Dims::OfRank(c.Unify(rank, input_rank >= 0 ? input_rank : Dim()));
  if (!output.has_rank()) return;
  const Dims input = c.Input(0, output.rank());
  const Dims begin = c.InputValues(1);
  const Dims counts = c.InputValues(2);
  for (int axis = 0; axis < output.rank(); ++axis) {
    const Dim rest = input[axis] - begin[axis];
    Dim count = counts[axis] == -1 ? rest : counts[axis];
    c.Require(
        begin[axis].value_or(0) >= 0 && count.value_or(0) >= 0 && (rest - count).value_or(0) >= 0,
        "a slice of ", counts, " at ", begin, " does not fit");
    // An unknown count may be the -1 that means the rest.
    if (count != rest && !ProvablyAtLeast(count, 0)) count = Dim();
    c.AsSize(begin[axis]);
    c.AsSize(rest - count);
    output.Set(axis, count);
  }
  c.SetOutput(0, output);
}

// The axis to split, or -1 with the outputs set as well as they can be without it.
int AxisToSplit(ShapeContext& c, const Dims& input, int axis_input) {
  const Dim axis = c.InputValue(axis_input);
  if (input.has_rank() && (axis.is_constant() || input.rank() == 1)) {
    return c.Axis(axis.value_or(0), input.rank());
  }
  for (int port = 0; port < c.num_outputs(); ++port) {
    c.SetOutput(port, c.num_outputs() == 1 ? input : Dims::OfRank(input.rank()));
  }
  return -1;
}

void SplitEvenly(ShapeContext& c) {
  const Dims input = c.InputAtLeast(1, 1);
  const int axis = AxisToSplit(c, input, 0);
  if (axis >= 0) c.SetAllOutputs(input.With(axis, c.DivideExactly(input[axis], c.num_outputs())));
}

void SplitBySizes(ShapeContext& c) {
  const Dims input = c.InputAtLeast(0, 1);
  c.Unify(c.Input(1, 1)[0], c.num_outputs());
  const int axis = AxisToSplit(c, input, 2);
  if (axis < 0) return;
  const Dims given = c.InputValues(1);
  const auto num_missing = std::ranges::count(given, Dim(-1));
  c.Require(num_missing <= 1, "the sizes ", given, " have more than one -1");

  // At most one size is -1, and whether or not it is, it is what the others leave.
  const auto is_open = [&](Dim size) {
    return num_missing == 1 ? size == -1 : !size.is_constant() && !ProvablyAtLeast(size, 0);
  };
  Dim rest = input[axis];
  int num_open = 0;
  for (int port = 0; port < c.num_outputs(); ++port) {
    if (is_open(given[port])) {
      ++num_open;
    } else {
      rest = rest - c.AsSize(given[port]);
    }
  }
  c.Require(rest.value_or(0) == 0 || (num_open > 0 && rest.value() > 0), "the sizes ", given,
            " do not add up to ", input[axis]);
  if (num_open == 0) c.Unify(rest, 0);
  for (int port = 0; port < c.num_outputs(); ++port) {
    const Dim size = given[port];
    c.SetOutput(port, input.With(axis, !is_open(size) ? size : num_open == 1 ? rest : Dim()));
  }
}

constexpr ShapeRow kSlicingRows[] = {
    {{Op::kStridedSlice}, StridedSlice},
    {{Op::kStridedSliceGrad}, "-> $shape"},
    {{Op::kTensorStridedSliceUpdate, Op::kStridedSliceAssign}, Unchanged},
    {{Op::kSlice}, Slice},
    {{Op::kSplit}, SplitEvenly},
    {{Op::kSplitV}, SplitBySizes},
};

}  // namespace

ShapeFamily SlicingShapes() { return kSlicingRows; }

}  // namespace graft::shape_functions
