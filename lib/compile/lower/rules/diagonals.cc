// Diagonals and bands of matrices.
#include <algorithm>

#include "compile/lower/rules.h"

namespace graft::compile::lowering {
namespace {

// How far above the main diagonal each element of a matrix lies.
Array Heights(Array like, int64_t rows, int64_t columns) {
  const Array row = like.Iota(DataType::kInt64, rows).Along(0, 2);
  return like.Iota(DataType::kInt64, columns) - row;
}

// Which diagonal the V2 and V3 ops mean. The older ones have no such input.
int64_t ChosenDiagonal(Site& site, int input) {
  if (input >= site.num_inputs()) return 0;
  const std::vector<int64_t> range = site.Integers(input);
  if (!site.Require(range.size() == 1 || range.size() == 2, "k must be one or two numbers") ||
      !site.Require(range[0] >= -INT32_MAX && range[0] <= INT32_MAX, "k is out of range")) {
    return 0;
  }
  if (range.front() != range.back()) site.Fail(Unimplemented("of several diagonals"));
  return range[0];
}

int64_t DiagonalLength(int64_t rows, int64_t columns, int64_t k) {
  return std::min(rows + std::min<int64_t>(k, 0), columns - std::max<int64_t>(k, 0));
}

Array WithDiagonal(Site& site, Array matrices, Array diagonal, int64_t k) {
  const int64_t rows = matrices.size(-2);
  const int64_t columns = matrices.size(-1);
  const int64_t length = DiagonalLength(rows, columns, k);
  site.Require(diagonal.size(-1) == length, "diagonal ", k, " has ", length, " elements, not ",
               diagonal.size(-1));
  const int axis = diagonal.rank() - 1;
  const int64_t first_column = std::max<int64_t>(k, 0);
  const Array by_column = diagonal.Pad(axis, first_column, columns - first_column - length);
  const Array is_on = Equal(Heights(matrices, rows, columns), static_cast<double>(k));
  return Select(is_on, by_column.InsertAxis(axis), matrices);
}

Array DiagonalOf(Array matrices, int64_t k) {
  const int64_t columns = matrices.size(-1);
  const int axis = matrices.rank() - 2;
  return matrices.MergeAxes(axis, axis + 2)
      .Part(axis, k >= 0 ? k : -k * columns, DiagonalLength(matrices.size(-2), columns, k),
            columns + 1);
}

Outcome MatrixDiag(Site& site) {
  const Array diagonal = site.InputOfRank(0, 1);
  const int64_t k = ChosenDiagonal(site, 1);
  const bool is_plain = site.num_inputs() == 1;
  int64_t rows = is_plain ? -1 : site.Integer(2);
  int64_t columns = is_plain ? -1 : site.Integer(3);
  const int64_t fewest_rows = diagonal.size(-1) - std::min<int64_t>(k, 0);
  const int64_t fewest_columns = diagonal.size(-1) + std::max<int64_t>(k, 0);
  if (rows == -1 && columns == -1) rows = columns = std::max(fewest_rows, fewest_columns);
  const Sizes matrix = {rows == -1 ? fewest_rows : rows, columns == -1 ? fewest_columns : columns};
  const Array filler = is_plain ? diagonal.Like(0) : site.Input(4, 0);
  return WithDiagonal(site, filler.Broadcast(matrix), diagonal, k);
}

Outcome MatrixSetDiag(Site& site) {
  const Array matrices = site.InputOfRank(0, 2);
  const int64_t k = ChosenDiagonal(site, 2);
  return WithDiagonal(site, matrices, site.Input(1, matrices.rank() - 1), k);
}

Outcome MatrixDiagPart(Site& site) {
  const Array matrices = site.InputOfRank(0, 2);
  return DiagonalOf(matrices, ChosenDiagonal(site, 1));
}

Outcome Diag(Site& site) {
  const Array x = site.InputOfRank(0, 1);
  const Array matrix =
      WithDiagonal(site, x.Like(0, {x.count(), x.count()}), x.Reshape({x.count()}), 0);
  return matrix.Reshape(Joined(x.sizes(), x.sizes()));
}

Outcome DiagPart(Site& site) {
  const Array x = site.InputOfRank(0, 2);
  const Sizes half = x.sizes(0, x.rank() / 2);
  site.Require(Joined(half, half) == x.sizes(), "the two halves of the shape differ");
  return DiagonalOf(x.Reshape({Product(half), Product(half)}), 0).Reshape(half);
}

// A negative count keeps that whole triangle.
Outcome MatrixBandPart(Site& site) {
  const Array x = site.InputOfRank(0, 2);
  const Array below = site.Input(1, 0).As(DataType::kInt64);
  const Array above = site.Input(2, 0).As(DataType::kInt64);
  const Array heights = Heights(x, x.size(-2), x.size(-1));
  const Array is_high_enough = (below < 0) | (-heights <= below);
  const Array is_low_enough = (above < 0) | (heights <= above);
  return Select(is_high_enough & is_low_enough, x, 0);
}

constexpr Rule kDiagonalRules[] = {
    {Op::kDiag, Diag},
    {Op::kDiagPart, DiagPart},
    {Op::kMatrixBandPart, MatrixBandPart},
    {Op::kMatrixDiag, MatrixDiag},
    {Op::kMatrixDiagPart, MatrixDiagPart},
    {Op::kMatrixDiagPartV2, MatrixDiagPart},
    {Op::kMatrixDiagPartV3, MatrixDiagPart},
    {Op::kMatrixDiagV2, MatrixDiag},
    {Op::kMatrixDiagV3, MatrixDiag},
    {Op::kMatrixSetDiag, MatrixSetDiag},
    {Op::kMatrixSetDiagV2, MatrixSetDiag},
    {Op::kMatrixSetDiagV3, MatrixSetDiag},
};

}  // namespace

std::span<const Rule> DiagonalRules() { return kDiagonalRules; }

}  // namespace graft::compile::lowering
