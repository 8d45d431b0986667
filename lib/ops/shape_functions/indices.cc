// Ops that measure tensors, or make them from sizes and indices.
#include <algorithm>
#include <cmath>

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// The kernel fails on a size that does not fit the result's type.
void SetMeasures(ShapeContext& c, int port, const Dims& shape, Dims sizes) {
  for (int i = 0; i < sizes.rank() && c.node().output(port).dtype() == DataType::kInt32; ++i) {
    if (sizes[i].value_or(0) > INT32_MAX) sizes.Set(i, Dim());
  }
  c.SetOutput(port, shape);
  c.SetOutputValues(port, sizes);
}

Dim RankOf(const Dims& shape) { return shape.has_rank() ? shape.rank() : Dim(); }

void ShapeOfEach(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    const Dims shape = c.node().op() == Op::kVariableShape ? c.Variable(i) : c.Input(i);
    SetMeasures(c, i, {RankOf(shape)}, shape);
  }
}

void CountOfElements(ShapeContext& c) { SetMeasures(c, 0, Dims::Scalar(), {Product(c.Input(0))}); }
void CountOfAxes(ShapeContext& c) { SetMeasures(c, 0, Dims::Scalar(), {RankOf(c.Input(0))}); }

void Fill(ShapeContext& c) {
  c.InputValue(1);
  c.SetOutput(0, c.Input(0).rank() == 0 ? Dims{c.InputAsSize(0)} : c.InputAsShape(0));
}

// A floating bound counts only if it is a small whole number, so that no rounding comes into it.
Dim RangeBound(ShapeContext& c, int index) {
  const Dim bound = c.InputValue(index);
  if (IsInteger(c.node().input_type(index))) return bound;
  constexpr double kMaxExact = 1 << 22;
  const Tensor* tensor = c.InputTensor(index);
  if (tensor == nullptr || tensor->num_elements() != 1 || ElementSize(tensor->dtype()) < 4) {
    return {};
  }
  const double real = tensor->GetReal(0);
  return std::abs(real) <= kMaxExact && real == std::floor(real) ? static_cast<int64_t>(real)
                                                                 : Dim();
}

void Range(ShapeContext& c) {
  const Dim start = RangeBound(c, 0);
  const Dim limit = RangeBound(c, 1);
  const Dim step = RangeBound(c, 2);
  c.Require(step != 0, "the step is zero");
  const bool rises = ProvablyAtLeast(step, 0);
  if (!rises && !ProvablyLess(step, 0)) return c.SetOutput(0, {Dim()});
  const Dim distance = rises ? limit - start : start - limit;
  c.Require(distance.value_or(0) >= 0, "steps of ", step, " never lead from ", start, " to ",
            limit);
  c.SetOutput(0, {CeilDiv(c.AsSize(distance), rises ? step : -step)});
}

void OneHot(ShapeContext& c) {
  const Dims indices = c.Input(0);
  const Dim depth = c.InputAsSize(1);
  if (!indices.has_rank()) return;
  c.SetOutput(0, indices.Inserting(c.Axis(c.attr("axis").integer(), indices.rank() + 1), depth));
}

void Where(ShapeContext& c) { c.SetOutput(0, {Dim(), RankOf(c.Input(0))}); }

// With no axis, the input is a vector.
void UniqueAlongAxis(ShapeContext& c) {
  const Dim num_axes = c.Input(1, 1)[0];
  c.Require(num_axes.value_or(0) <= 1, "there must be at most one axis");
  const Dims input = num_axes == 0 ? c.Input(0, 1) : c.InputAtLeast(0, 1);
  const Dim axis = input.rank() == 1 ? c.InputValues(1)[0].value_or(0) : c.InputValues(1)[0];
  const int along = c.Axis(axis.value_or(0), input.rank());
  const Dim count = c.NewSize();
  c.SetOutput(0, axis.is_constant() ? input.With(along, count) : Dims::OfRank(input.rank()));
  c.SetOutput(1, {axis.is_constant() ? input[along] : Dim()});
  c.SetOutput(2, {count});
}

void UnravelIndex(ShapeContext& c) { c.SetOutput(0, Concat(c.Input(1, 1), c.InputAtMost(0, 1))); }

void BroadcastArgs(ShapeContext& c) {
  c.SetOutput(0, {Max(c.Input(0, 1)[0], c.Input(1, 1)[0])});
  const Dims a = c.InputValues(0);
  const Dims b = c.InputValues(1);
  const auto is_size = [](Dim value) { return ProvablyAtLeast(value, 0); };
  if (std::ranges::all_of(a, is_size) && std::ranges::all_of(b, is_size)) {
    c.SetOutputValues(0, c.Broadcast(a, b));
  }
}

// The axes along which `shape` is stretched to meet `other`. They include those where both are 1,
// unless the shapes are the same.
Dims StretchedAxes(const Dims& shape, const Dims& other) {
  if (!shape.has_rank() || !other.has_rank()) return {};
  if (std::ranges::equal(shape, other, [](Dim a, Dim b) { return ProvablyEqual(a, b); })) {
    return Dims::Scalar();
  }
  const bool may_be_same =
      std::ranges::equal(shape, other, [](Dim a, Dim b) { return !ProvablyDifferent(a, b); });
  const int rank = std::max(shape.rank(), other.rank());
  Dims axes = Dims::Scalar();
  for (int axis = 0; axis < rank; ++axis) {
    const Dim size = rank - axis > shape.rank() ? 1 : shape[axis - rank];
    if (size == 1 && !may_be_same) {
      axes.Append(axis);
    } else if (!ProvablyDifferent(size, 1)) {
      return {};
    }
  }
  return axes;
}

void BroadcastGradientArgs(ShapeContext& c) {
  for (const int side : {0, 1}) {
    c.Input(side, 1);
    const Dims axes = StretchedAxes(c.InputValues(side), c.InputValues(1 - side));
    c.SetOutput(side, {RankOf(axes)});
    c.SetOutputValues(side, axes);
  }
}

constexpr ShapeRow kIndexRows[] = {
    {{Op::kShape, Op::kShapeN, Op::kVariableShape}, ShapeOfEach},
    {{Op::kSize}, CountOfElements},
    {{Op::kRank}, CountOfAxes},
    {{Op::kFill}, Fill},
    {{Op::kEmpty}, "-> $shape"},
    {{Op::kZerosLike, Op::kOnesLike}, Unchanged},
    {{Op::kRange}, Range},
    {{Op::kLinSpace}, "[], [], [] -> [$num]"},
    {{Op::kOneHot}, OneHot},
    {{Op::kWhere}, Where},
    {{Op::kUnique, Op::kUniqueWithCounts}, "[n] -> [distinct], [n], [distinct]"},
    {{Op::kUniqueV2, Op::kUniqueWithCountsV2}, UniqueAlongAxis},
    {{Op::kListDiff}, "[?], [?] -> [n], [n]"},
    {{Op::kInvertPermutation}, "[n] -> [n]"},
    {{Op::kUnravelIndex}, UnravelIndex},
    {{Op::kBroadcastArgs}, BroadcastArgs},
    {{Op::kBroadcastGradientArgs}, BroadcastGradientArgs},
};

}  // namespace

ShapeFamily IndexShapes() { return kIndexRows; }

}  // namespace graft::shape_functions
