// Decompositions, solvers and diagonals, each over a batch of matrices.

#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// A result that was not asked for is a scalar in a run.
void Eigen(ShapeContext& c) {
  c.Match(c.attr("compute_v").boolean() ? "[b..., n, n] -> [b..., n], [b..., n, n]"
                                        : "[b..., n, n] -> [b..., n], []");
}

void Qr(ShapeContext& c) {
  const Dims input = c.InputAtLeast(0, 2);
  const Dim inner = c.attr("full_matrices").boolean() ? input[-2] : Min(input[-2], input[-1]);
  c.SetOutput(0, input.With(-1, inner));
  c.SetOutput(1, input.With(-2, inner));
}

void Svd(ShapeContext& c) {
  const Dims input = c.InputAtLeast(0, 2), batch = input.UpTo(-2);
  const Dim rows = input[-2], columns = input[-1], least = Min(rows, columns);
  c.SetOutput(0, Concat(batch, least));
  const bool has_vectors = c.attr("compute_uv").boolean(),
             is_full = c.attr("full_matrices").boolean();
  c.SetOutput(1, has_vectors ? Concat(batch, rows, is_full ? rows : least) : Dims::Scalar());
  c.SetOutput(2, has_vectors ? Concat(batch, columns, is_full ? columns : least) : Dims::Scalar());
}

// The batches broadcast. A banded matrix is stored as [bands, size].
void TriangularSolve(ShapeContext& c) {
  const Dims matrix = c.InputAtLeast(0, 2), sides = c.InputAtLeast(1, 2);
  Dim size = c.Unify(matrix[-1], sides[-2]);
  if (c.node().op() != Op::kBandedTriangularSolve) size = c.Unify(size, matrix[-2]);
  c.SetOutput(0, Concat(c.Broadcast(matrix.UpTo(-2), sides.UpTo(-2)), size, sides[-1]));
}

// The diagonals from `lower` to `upper`, where 0 is the main one and 1 is above it.
struct Band {
  Dim lower = 0;
  Dim upper = 0;
  Dims stack = Dims::Scalar();  // [their number], or no axis for a single one.
};

// The first versions of the ops lack this input, and use the main diagonal.
Band InputBand(ShapeContext& c, int index) {
  if (index >= c.num_inputs()) return {};
  c.InputAtMost(index, 1);
  const Dims k = c.InputValues(index);
  c.Require(k.rank() != 0 && k.rank() <= 2, "k must have one or two elements, not ", k.rank());
  if (k.rank() == 1 || ProvablyEqual(k[0], k[1])) return {k[0], k[0]};
  c.Require(!ProvablyLess(k[1], k[0]), "the diagonals ", k, " are in the wrong order");
  return {k[0], k[1], ProvablyLess(k[0], k[1]) ? Dims{k[1] - k[0] + 1} : Dims()};
}

// The shape that holds a band of `matrices`, each diagonal padded to the longest.
Dims DiagonalsOf(ShapeContext& c, const Dims& matrices, const Band& band) {
  const Dim rows = matrices[-2], columns = matrices[-1];
  const bool is_outside = (band.lower != 0 && ProvablyAtLeast(-band.lower, Max(rows, 1))) ||
                          (band.upper != 0 && ProvablyAtLeast(band.upper, Max(columns, 1)));
  c.Require(!is_outside, "the diagonals from ", band.lower, " to ", band.upper,
            " are not all in the matrix");
  const Dim longest = Min(rows + Min(band.upper, 0), columns - Max(band.lower, 0));
  return Concat(matrices.UpTo(-2), band.stack, longest);
}

void MatrixDiagPart(ShapeContext& c) {
  const Dims matrices = c.InputAtLeast(0, 2);
  c.InputValue(2);  // The padding value.
  c.SetOutput(0, DiagonalsOf(c, matrices, InputBand(c, 1)));
}

void MatrixSetDiag(ShapeContext& c) {
  Dims matrices = c.InputAtLeast(0, 2);
  const Dims diagonals = c.InputAtLeast(1, 1);
  const Band band = InputBand(c, 2);
  if (diagonals.has_rank() && band.stack.has_rank()) {
    matrices = c.WithRank(matrices, diagonals.rank() + 1 - band.stack.rank());
  }
  c.Unify(diagonals, DiagonalsOf(c, matrices, band));
  c.SetOutput(0, matrices);
}

// A number of rows or columns that is -1 is as small as can be; if both are, the result is square.
void MatrixDiag(ShapeContext& c) {
  c.Input(4, 0);  // The padding value.
  const Band band = InputBand(c, 1);
  if (!band.stack.has_rank()) return;
  const int num_inner = band.stack.rank() + 1;
  const Dims diagonals = c.InputAtLeast(0, num_inner);
  if (num_inner == 2) c.Unify(diagonals[-2], band.stack[0]);

  const Dim least_rows = diagonals[-1] - Min(band.upper, 0);
  const Dim least_columns = diagonals[-1] + Max(band.lower, 0);
  const Dim rows = c.InputValue(2), columns = c.InputValue(3);
  const auto resolve = [&](Dim given, Dim least, Dim other) {
    if (given != -1) {
      c.Require(!ProvablyLess(given, least), "the diagonals need a size of ", least, ", not ",
                given);
      return ProvablyAtLeast(given, 0) ? given : Dim();
    }
    if (other == -1) return Max(least_rows, least_columns);
    return ProvablyAtLeast(other, 0) ? least : Dim();
  };
  c.Require(!ProvablyLess(least_rows, rows) || !ProvablyLess(least_columns, columns),
            "the diagonals are too short for a matrix of ", rows, " by ", columns);
  c.SetOutput(0, Concat(diagonals.UpTo(-num_inner), resolve(rows, least_rows, columns),
                        resolve(columns, least_columns, rows)));
}

constexpr ShapeRow kLinearAlgebraRows[] = {
    {{Op::kCholesky, Op::kCholeskyGrad, Op::kMatrixExponential, Op::kMatrixInverse,
      Op::kMatrixLogarithm, Op::kMatrixSquareRoot},
     "[b..., n, n], [b..., n, n] -> [b..., n, n]"},
    {{Op::kLogMatrixDeterminant, Op::kMatrixDeterminant}, "[b..., n, n] -> b, b"},
    {{Op::kLu}, "[b..., n, n] -> [b..., n, n], [b..., n]"},
    {{Op::kEig, Op::kSelfAdjointEigV2}, Eigen},
    {{Op::kQr}, Qr},
    {{Op::kSvd}, Svd},

    {{Op::kMatrixSolve}, "[b..., n, n], [b..., n, k] -> [b..., n, k]"},
    {{Op::kMatrixSolveLs}, "[b..., m, n], [b..., m, k], [] -> [b..., n, k]"},
    {{Op::kBandedTriangularSolve, Op::kMatrixTriangularSolve}, TriangularSolve},
    {{Op::kTridiagonalSolve}, "[b..., 3, n], [b..., n, k] -> [b..., n, k]"},
    {{Op::kTridiagonalMatMul},
     "[b..., 1, n], [b..., 1, n], [b..., 1, n], [b..., n, k] -> [b..., n, k]"},

    {{Op::kMatrixBandPart}, Unchanged},
    {{Op::kMatrixDiag}, "[b..., n] -> [b..., n, n]"},
    {{Op::kMatrixDiagV2, Op::kMatrixDiagV3}, MatrixDiag},
    {{Op::kMatrixDiagPart, Op::kMatrixDiagPartV2, Op::kMatrixDiagPartV3}, MatrixDiagPart},
    {{Op::kMatrixSetDiag, Op::kMatrixSetDiagV2, Op::kMatrixSetDiagV3}, MatrixSetDiag},
};

}  // namespace

ShapeFamily LinearAlgebraShapes() { return kLinearAlgebraRows; }

}  // namespace graft::shape_functions
