// Ops that reshape, join, repeat and reorder tensors.
#include "ops/shape_functions/array.h"

#include <algorithm>

#include "graft/ir/limits.h"
#include "ops/geometry/axes.h"
#include "ops/shape_functions/common.h"
#include "ops/shape_functions/context/node_inference.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// The size that a Reshape's -1 stands for. With a 0 in the target, the kernel ignores all zeros.
Dim MissingSize(ShapeContext& c, const Dims& input, const Dims& others) {
  const Dim known = Product(others);
  if (known != 0) return c.DivideExactly(Product(input), known);
  if (!input.constants() || !others.constants()) return {};
  const auto nonzero_product = [](const Dims& sizes) {
    Dim product = 1;
    for (const Dim size : sizes) product = product * Max(size, 1);
    return product;
  };
  return FloorDiv(nonzero_product(input), nonzero_product(others));
}

// `output`, which must have as many elements as `input`. That may fix its one unknown size.
Dims WithAllElements(ShapeContext& c, const Dims& input, Dims output) {
  const Dim before = Product(input);
  const Dim after = Product(output);
  if (before == after || !c.Require(!ProvablyDifferent(before, after), "cannot reshape ", before,
                                    " elements to ", output)) {
    return output;
  }
  c.Unify(before, after);
  for (int axis = 0; before.is_constant() && axis < output.rank(); ++axis) {
    const Dim others = Product(output.Without(axis));
    if (others.value_or(0) > 0) output.Set(axis, c.DivideExactly(before, others));
  }
  return output;
}

// The rank of the first of these inputs that has one, or -1.
int CommonRank(ShapeContext& c, int first, int count) {
  for (int i = first; i < first + count; ++i) {
    if (const int rank = c.InputShape(i).rank(); rank >= 0) return rank;
  }
  return -1;
}

void Reshape(ShapeContext& c) {
  // Old graphs give a scalar for a vector of one, so the operand's rank is not insisted on.
  const Dims operand = c.InputAtMost(1, 1);
  const bool is_packed = !operand.has_rank() &&
                         c.inference().surroundings.Producer(c.node().input(1)).op() == Op::kPack;
  const Dims target = is_packed ? c.InputVector(1) : c.InputValues(1);
  c.SetOutput(0, ReshapeShape(c, c.Input(0), target));
}

void ConcatAxisFirst(ShapeContext& c) {
  c.SetOutput(0, ConcatShape(c, 1, c.num_inputs() - 1, c.InputValue(0)));
}

void ConcatAxisLast(ShapeContext& c) {
  c.SetOutput(0, ConcatShape(c, 0, c.num_inputs() - 1, c.InputValue(-1)));
}

void ConcatOffset(ShapeContext& c) {
  const Dims shape = c.WithRank(UnifyInputs(c, 1, c.num_outputs()), 1);
  c.SetAllOutputs(shape);
  const std::optional<int64_t> axis = c.InputInt(0);
  const Dims zeros = Dims::OfRank(shape[0], 0);
  if (!axis || !zeros.has_rank()) return;
  const int along = c.Axis(*axis, zeros.rank());
  Dim offset = 0;
  for (int port = 0; port < c.num_outputs(); ++port) {
    c.SetOutputValues(port, zeros.With(along, offset));
    const Dim size = c.InputValues(port + 1)[along];
    offset = ProvablyAtLeast(size, 0) ? offset + size : Dim();
  }
}

void Pack(ShapeContext& c) {
  const Dims each = UnifyInputs(c, 0, c.num_inputs());
  if (!each.has_rank()) return;
  c.SetOutput(0, each.Inserting(c.Axis(c.attr("axis").integer(), each.rank() + 1), c.num_inputs()));
}

void Unpack(ShapeContext& c) {
  const Dims input = c.Input(0);
  const int axis = c.Axis(c.attr("axis").integer(), input.rank());
  c.Unify(input[axis], c.num_outputs());
  c.SetAllOutputs(input.Without(axis));
}

void ExpandDims(ShapeContext& c) {
  const Dims input = c.Input(0);
  const std::optional<int64_t> axis = input.rank() == 0 ? c.InputInt(1).value_or(0) : c.InputInt(1);
  if (!input.has_rank()) return;
  c.SetOutput(0, axis ? input.Inserting(c.Axis(*axis, input.rank() + 1), 1)
                      : Dims::OfRank(input.rank() + 1));
}

void Squeeze(ShapeContext& c) {
  const Dims input = c.Input(0);
  if (!input.has_rank()) return;
  const std::span<const int64_t> listed = c.attr("squeeze_dims").integers();
  const auto axes = geometry::NormalizeAxes(listed, input.rank(), geometry::Repeats::kAllow);
  if (!RequireOk(c, axes.status())) return;
  Dims kept = Dims::Scalar();
  for (int axis = 0; axis < input.rank(); ++axis) {
    if ((*axes)[axis]) {
      c.Unify(input[axis], 1);
    } else if (!listed.empty() || ProvablyDifferent(input[axis], 1)) {
      kept.Append(input[axis]);
    } else if (input[axis] != 1) {
      return;  // It goes if it turns out to be 1.
    }
  }
  c.SetOutput(0, kept);
}

// The first input, which has an axis for each entry of the second.
Dims InputWithRankOfVector(ShapeContext& c) {
  const Dims input = c.Input(0);
  const Dim length = c.Input(1, 1)[0];
  if (input.has_rank()) c.Unify(length, input.rank());
  const int64_t rank = length.value_or(-1);
  return rank >= 0 && rank <= kMaxRank ? c.WithRank(input, static_cast<int>(rank)) : input;
}

void Transpose(ShapeContext& c) {
  const Dims input = InputWithRankOfVector(c);
  if (!input.has_rank()) return;
  const Dims order = c.InputValues(1);
  const bool is_cube = std::ranges::all_of(input, [&](Dim size) { return size == input[0]; });
  Dims output = Dims::OfRank(input.rank(), is_cube ? input[0] : Dim());
  geometry::AxisSet taken;
  for (int i = 0; i < output.rank(); ++i) {
    if (!order[i].is_constant()) continue;
    const int axis = c.Axis(order[i].value(), input.rank());
    c.Require(!taken[axis], "axis ", axis, " appears twice in the permutation");
    taken.set(axis);
    output.Set(i, input[axis]);
  }
  c.SetOutput(0, output);
}

void Tile(ShapeContext& c) {
  Dims shape = InputWithRankOfVector(c);
  const Dims multiples = c.InputValues(1);
  for (int i = 0; i < shape.rank(); ++i) shape.Set(i, shape[i] * c.AsSize(multiples[i]));
  c.SetOutput(0, shape);
}

void BroadcastTo(ShapeContext& c) {
  Dims output = c.InputAsShape(1);
  if (!output.has_rank()) return;
  const Dims input = c.InputAtMost(0, output.rank());
  for (int axis = -input.rank(); axis < 0; ++axis) {
    if (input[axis].value_or(1) != 1) output.Set(axis, c.Unify(output[axis], input[axis]));
  }
  c.SetOutput(0, output);
}

void ReverseByMask(ShapeContext& c) { c.SetOutput(0, InputWithRankOfVector(c)); }

void ReverseByAxes(ShapeContext& c) {
  c.Input(1, 1);
  const int rank = c.Input(0).rank();
  if (const std::optional<Sizes> axes = c.InputInts(1); axes && rank >= 0) {
    RequireOk(c, geometry::NormalizeAxes(*axes, rank, geometry::Repeats::kRefuse).status());
  }
  c.CopyShape(0, 0);
}

void ReverseSequence(ShapeContext& c) {
  const Dims input = c.Input(0);
  c.Axis(c.attr("seq_dim").integer(), input.rank());
  const int batch = c.Axis(c.attr("batch_dim").integer(), input.rank());
  c.SetOutput(0, input.With(batch, c.Unify(input[batch], c.Input(1, 1)[0])));
}

void Roll(ShapeContext& c) {
  c.InputAtLeast(0, 1);
  c.Unify(c.InputAtMost(1, 1), c.InputAtMost(2, 1));
  c.CopyShape(0, 0);
}

void Bitcast(ShapeContext& c) {
  const int from = ElementSize(c.node().input_type(0));
  const int to = ElementSize(c.node().output().dtype());
  if (from == to) return c.CopyShape(0, 0);
  if (from == 0 || to == 0) return;
  if (from > to) return c.SetOutput(0, Concat(c.Input(0), from / to));
  const Dims input = c.InputAtLeast(0, 1);
  c.Unify(input[-1], to / from);
  c.SetOutput(0, input.UpTo(-1));
}

void Diag(ShapeContext& c) {
  const Dims diagonal = c.InputAtLeast(0, 1);
  c.SetOutput(0, Concat(diagonal, diagonal));
}

void DiagPart(ShapeContext& c) {
  const Dims input = c.InputAtLeast(0, 2);
  if (!input.has_rank() || !c.Require(input.rank() % 2 == 0, "the rank must be even")) return;
  c.SetOutput(0, c.Unify(input.UpTo(input.rank() / 2), input.From(input.rank() / 2)));
}

constexpr ShapeRow kArrayRows[] = {
    {{Op::kReshape}, Reshape},
    {{Op::kConcat}, ConcatAxisFirst},
    {{Op::kConcatV2}, ConcatAxisLast},
    {{Op::kConcatOffset}, ConcatOffset},
    {{Op::kPack}, Pack},
    {{Op::kUnpack}, Unpack},
    {{Op::kExpandDims}, ExpandDims},
    {{Op::kSqueeze}, Squeeze},
    {{Op::kTranspose, Op::kConjugateTranspose}, Transpose},
    {{Op::kTile}, Tile},
    {{Op::kBroadcastTo}, BroadcastTo},
    {{Op::kReverse}, ReverseByMask},
    {{Op::kReverseV2}, ReverseByAxes},
    {{Op::kReverseSequence}, ReverseSequence},
    {{Op::kRoll}, Roll},
    {{Op::kBitcast}, Bitcast},
    {{Op::kDiag}, Diag},
    {{Op::kDiagPart}, DiagPart},
    {{Op::kParallelConcat, Op::kInternalParallelConcatStart}, "-> $shape"},
    {{Op::kInplaceAdd, Op::kInplaceSub, Op::kInplaceUpdate, Op::kInternalParallelConcatUpdate,
      Op::kDataFormatDimMap, Op::kDataFormatVecPermute},
     Unchanged},
};

}  // namespace

Dims ReshapeShape(ShapeContext& c, const Dims& input, const Dims& target) {
  if (!target.has_rank()) return {};
  const auto num_missing = std::ranges::count(target, Dim(-1));
  if (!c.Require(num_missing <= 1, "the new shape ", target, " has more than one -1")) return {};

  // Only one element can be -1, so beside it every other is a size.
  Dims output = target;
  int open = -1;
  int num_open = 0;
  for (int axis = 0; axis < target.rank(); ++axis) {
    const Dim size = target[axis];
    if (size != -1 && (num_missing == 1 || size.is_constant() || ProvablyAtLeast(size, 0) ||
                       std::ranges::count(input, size) > 0)) {
      output.Set(axis, c.AsSize(size));
    } else {
      output.Set(axis, Dim());
      open = axis;
      ++num_open;
    }
  }
  if (num_open == 0) return WithAllElements(c, input, output);
  const Dims others = output.Without(open);
  if (num_missing == 1 || (num_open == 1 && ProvablyAtLeast(Product(others), 1))) {
    output.Set(open, MissingSize(c, input, others));
  }
  return output;
}

Dims ConcatShape(ShapeContext& c, int first, int count, Dim axis) {
  const int rank = CommonRank(c, first, count);
  if (rank < 0 || !c.Require(rank > 0, "scalars cannot be concatenated")) return {};
  const bool is_known = axis.is_constant() || rank == 1;
  const int along = c.Axis(axis.value_or(0), rank);
  Dims output = Dims::OfRank(rank).With(along, is_known ? 0 : Dim());
  for (int input = first; input < first + count; ++input) {
    const Dims part = c.Input(input, rank);
    for (int i = 0; is_known && i < rank; ++i) {
      output.Set(i, i == along ? output[i] + part[i] : c.Unify(output[i], part[i]));
    }
  }
  return output;
}

ShapeFamily ArrayShapes() { return kArrayRows; }

}  // namespace graft::shape_functions
