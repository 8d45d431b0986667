// Sparse tensors, each given as indices [n, rank], values [n] and a dense shape [rank].

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

struct SparseTensor {
  Dim count;
  Dim rank;
};

// The indices are input `first`, and the other two parts follow `step` apart.
SparseTensor InputSparse(ShapeContext& c, int first, int step = 1) {
  const Dims indices = c.Input(first, 2);
  return {c.Unify(indices[0], c.Input(first + step, 1)[0]),
          c.Unify(indices[1], c.Input(first + (2 * step), 1)[0])};
}

Dims InputDenseShape(ShapeContext& c, int first) {
  const Dims of_rank = Dims::OfRank(InputSparse(c, first).rank);
  return c.Unify(of_rank, c.InputAsShape(first + 2));
}

void SetSparseOutput(ShapeContext& c, Dim count, Dim rank) {
  c.SetOutput(0, {count, rank});
  c.SetOutput(1, {count});
  c.SetOutput(2, {rank});
}

void SparseConcat(ShapeContext& c) {
  const int num_parts = c.num_inputs() / 3;
  SparseTensor all = {.count = 0, .rank = {}};
  for (int i = 0; i < num_parts; ++i) {
    const SparseTensor part = InputSparse(c, i, num_parts);
    all = {all.count + part.count, c.Unify(all.rank, part.rank)};
  }
  SetSparseOutput(c, all.count, all.rank);
}

// The new dense shape is passed on as a value, since it sizes the tensors that are made from it.
void SparseReshape(ShapeContext& c) {
  c.Match("[n, r], [r], [s] -> [n, s], [s]");
  const Dims target = c.InputValues(2);
  Dims sizes = target;
  for (int axis = 0; axis < target.rank(); ++axis) {
    if (ProvablyAtLeast(target[axis], 0)) continue;
    const Dim others = Product(target.Without(axis));
    const bool is_solvable = target[axis] == -1 && ProvablyAtLeast(others, 1);
    sizes.Set(axis, is_solvable ? FloorDiv(Product(c.InputValues(1)), others) : Dim());
  }
  c.SetOutputValues(1, sizes);
}

void SparseFillEmptyRows(ShapeContext& c) {
  c.Match("[n, r], [n], [r], [] -> [m, r], [m], _, [n]");
  c.SetOutput(2, {c.AsSize(c.InputValues(2)[0])});
}

// Unlike a dense reduction, it allows an axis twice.
Dims ReducedDenseShape(ShapeContext& c) {
  const Dims shape = InputDenseShape(c, 0), axes = c.InputValues(3);
  const bool may_repeat = axes.rank() > 1 && !axes.constants();
  return ReducedShape(c, shape, may_repeat ? Dims() : axes, c.attr("keep_dims").boolean());
}

void ReduceToDense(ShapeContext& c) { c.SetOutput(0, ReducedDenseShape(c)); }

void ReduceToSparse(ShapeContext& c) {
  const Dims shape = ReducedDenseShape(c);
  SetSparseOutput(c, c.NewSize(), shape.has_rank() ? shape.rank() : c.NewSize());
}

void SparseDenseMatMul(ShapeContext& c) {
  const Dims a = c.WithRank(InputDenseShape(c, 0), 2), b = c.Input(3, 2);
  c.SetOutput(0, MatrixProduct(c, a, b, "adjoint_a", "adjoint_b"));
}

// A matrix is counted row by row.
void SparseBincount(ShapeContext& c) {
  const Dims shape = c.WithRankAtLeast(InputDenseShape(c, 0), 1);
  const Dim size = c.InputAsSize(3);
  if (shape.has_rank()) c.SetOutput(0, shape.rank() == 1 ? Dims{size} : Dims{shape[0], size});
}

// Sequences lie along the last axis, and a missing one counts as empty.
void EditDistance(ShapeContext& c) {
  const Dims hypothesis = InputDenseShape(c, 0), truth = InputDenseShape(c, 3);
  Dims result = c.Unify(Dims::OfRank(c.Input(2)[0]), Dims::OfRank(c.Input(5)[0])).UpTo(-1);
  for (int axis = 0; axis < result.rank(); ++axis) {
    result.Set(axis, Max(hypothesis[axis], truth[axis]));
  }
  c.SetOutput(0, result);
}

// Sets lie along the last axis too.
void SetSize(ShapeContext& c) {
  c.SetOutput(0, c.WithRankAtLeast(InputDenseShape(c, 0), 2).UpTo(-1));
}

void CombineSets(ShapeContext& c, const Dims& a, const Dims& b) {
  const Dims groups = c.Unify(c.WithRankAtLeast(a, 2).UpTo(-1), c.WithRankAtLeast(b, 2).UpTo(-1));
  SetSparseOutput(c, c.NewSize(), groups.has_rank() ? groups.rank() + 1 : c.NewSize());
}

void DenseToDenseSets(ShapeContext& c) { CombineSets(c, c.Input(0), c.Input(1)); }

void DenseToSparseSets(ShapeContext& c) { CombineSets(c, c.Input(0), InputDenseShape(c, 1)); }

void SparseToSparseSets(ShapeContext& c) {
  const Dims a = InputDenseShape(c, 0);
  CombineSets(c, a, InputDenseShape(c, 3));
}

void SerializeManySparse(ShapeContext& c) { c.SetOutput(0, {InputDenseShape(c, 0)[0], 3}); }

constexpr ShapeRow kSparseRows[] = {
    {{Op::kSparseToDense}, "_ -> $output_shape"},
    {{Op::kSparseReorder}, "[n, r], [n], [r] -> [n, r], [n]"},
    {{Op::kSparseReshape}, SparseReshape},
    {{Op::kSparseConcat}, SparseConcat},
    {{Op::kSparseSlice}, "[n, r], [n], [r], [r], [r] -> [m, r], [m], [r]"},
    {{Op::kSparseSliceGrad}, "_, [n, ?] -> [n]"},
    {{Op::kSparseSplit}, "[], [n, r], [n], [r] -> [?, r], [?], [r]"},
    {{Op::kSparseFillEmptyRows}, SparseFillEmptyRows},
    {{Op::kRaggedFillEmptyRowsGrad, Op::kSparseFillEmptyRowsGrad}, "[n], [?] -> [n], []"},
    {{Op::kSparseCross, Op::kSparseCrossHashed, Op::kSparseCrossV2}, "_ -> [n, 2], [n], [2]"},

    {{Op::kSparseDenseCwiseAdd, Op::kSparseDenseCwiseDiv, Op::kSparseDenseCwiseMul,
      Op::kSparseSoftmax},
     "[n, r], [n], [r] -> [n]"},
    {{Op::kSparseAdd, Op::kSparseSparseMaximum, Op::kSparseSparseMinimum},
     "[a, r], [a], [r], [b, r], [b], [r] -> [n, r], [n], [r]"},
    {{Op::kSparseAddGrad}, "_, [a, ?], [b, ?] -> [a], [b]"},
    {{Op::kSparseTensorDenseAdd}, "[n, r], [n], [r], s -> s"},
    {{Op::kSparseTensorDenseMatMul}, SparseDenseMatMul},
    {{Op::kSparseReduceMax, Op::kSparseReduceSum}, ReduceToDense},
    {{Op::kSparseReduceMaxSparse, Op::kSparseReduceSumSparse}, ReduceToSparse},
    {{Op::kSparseBincount}, SparseBincount},
    {{Op::kDenseCountSparseOutput, Op::kRaggedCountSparseOutput, Op::kSparseCountSparseOutput,
      Op::kTakeManySparseFromTensorsMap},
     "_ -> [n, r], [n], [r]"},
    {{Op::kEditDistance}, EditDistance},

    {{Op::kSetSize}, SetSize},
    {{Op::kDenseToDenseSetOperation}, DenseToDenseSets},
    {{Op::kDenseToSparseSetOperation}, DenseToSparseSets},
    {{Op::kSparseToSparseSetOperation}, SparseToSparseSets},

    {{Op::kSerializeSparse}, "[n, r], [n], [r] -> [3]"},
    {{Op::kSerializeManySparse}, SerializeManySparse},
    {{Op::kDeserializeSparse}, "[..., 3] -> [n, r], [n], [r]"},
    {{Op::kDeserializeManySparse}, "[?, 3] -> [n, r], [n], [r]"},
    {{Op::kAddSparseToTensorsMap}, ScalarOutputs},
    {{Op::kAddManySparseToTensorsMap}, "_ -> [?]"},
};

}  // namespace

ShapeFamily SparseShapes() { return kSparseRows; }

}  // namespace graft::shape_functions
