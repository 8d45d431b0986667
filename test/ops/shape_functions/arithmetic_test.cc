#include "gtest/gtest.h"
#include "ops/shape_functions/cases.h"

namespace graft::test {
namespace {

TEST(ElementwiseShapes, Broadcasting) {
  ExpectShapes({
      {"Tanh(<n, 3>)", "[n, 3]"},
      {"AddV2(<n, 1, 3>, <m, 1>)", "[n, m, 3]"},
      {"Mul(<n, 3>, <4, 1>)", "[4, 3]"},
      {"Sub(<*>, <3>)", "[*]"},
      {"AddV2(<2, 3>, <4>)", "error: [2, 3]"},
      {"SelectV2(bool<n, 1>, <4>, <>)", "[n, 4]"},
  });
}

TEST(ElementwiseShapes, OperandsThatMustAgree) {
  ExpectShapes({
      {"AddN(<n, ?>, <?, 3>, <*>)", "[n, 3]"},
      {"AddN(<2>, <1>)", "error: AddN"},
      {"Betainc(<>, <n, 2>, <*>)", "[n, 2]"},
      {"Betainc(<>, <*>, <*>)", "[*]"},
      {"TanhGrad(<2, 3>, <6>)", "[2, 3]"},
      {"AccumulateNV2(<9, 4>, <?, 4>) {shape=<8, ?>}", "[9, 4]"},
      {"Select(bool<5>, <?, 3>, <*>)", "[5, 3]"},
      {"Select(bool<>, <n>, <n>)", "[n]"},
      {"Select(bool<5>, <>, <>)", "error: rank"},
  });
}

TEST(ElementwiseShapes, ComparisonThatToleratesAMismatch) {
  ExpectShapes({
      {"Equal(<n, 4>, <4>) {incompatible_shape_error=false}", "[n, 4]"},
      {"Equal(<n, 4>, <3>) {incompatible_shape_error=false}", "[]"},
      {"NotEqual(<n, m>, <k>) {incompatible_shape_error=false}", "[*]"},
  });
}

TEST(ReductionShapes, KnownAxes) {
  ExpectShapes({
      {"Sum(<n, 3, m>, int32<2>[1, -1])", "[n]"},
      {"Mean(<n, 3, m>, int32<>[1]) {keep_dims=true}", "[n, 1, m]"},
      {"Max(<n, 3>, int32<0>[])", "[n, 3]"},
      {"Sum(<n, 3>, int32<>[2])", "error: axis 2"},
      {"ArgMax(<n, 3, m>, int32<>[-2])", "[n, m]"},
  });
}

TEST(ReductionShapes, UnknownAxes) {
  ExpectShapes({
      {"Sum(<n, 3, m>, int32<2>)", "[?]"},
      {"Sum(<n, 3>, int32<?>)", "[*]"},
      {"Sum(<n, 1>, int32<?>) {keep_dims=true}", "[?, 1]"},
      {"Sum(<n, 3>, int32<2>) {keep_dims=true}", "[1, 1]"},
      {"ArgMin(<n>, int32<>)", "[]"},
  });
}

TEST(ReductionShapes, RankingAndCounting) {
  ExpectShapes({
      {"TopKV2(<n, m>, size<k>)", "[n, k], [n, k]"},
      {"TopKV2(<n, 3>, int32<>[4])", "error: top 4 of 3"},
      {"ApproxTopK(<*>) {k=5}", "[*], [*]"},
      {"ApproxTopK(<40, n>) {k=5, reduction_dimension=0}", "[5, n], [5, n]"},
      {"NthElement(<n, 3>, int32<>[3])", "error: no element 3"},
      {"DenseBincount(int32<n, 5>, int32<>[7], <0>)", "[n, 7]"},
      {"DenseBincount(int32<n>, int32<>[-7], <0>)", "error: -7"},
  });
}

TEST(MatMulShapes, Products) {
  ExpectShapes({
      {"MatMul(<n, 3>, <3, m>)", "[n, m]"},
      {"MatMul(<3, n>, <*>) {transpose_a=true}", "[n, ?]"},
      {"MatMul(<n, 3>, <4, 5>)", "error: [4, 5]"},
      {"BatchMatMul(<b, 2, 3>, <*>)", "[b, 2, ?]"},
      {"BatchMatMulV2(<b, 1, n, 3>, <h, m, 3>) {adj_y=true}", "[b, h, n, m]"},
  });
}

TEST(MatMulShapes, Einsum) {
  ExpectShapes({
      {"Einsum(<b, s, 8>, <8, 2, 4>) {equation='abc,cde->abde'}", "[b, s, 2, 4]"},
      {"Einsum(<b, 1, 3>, <h, 3>) {equation='...i,...i->...'}", "[b, h]"},
      {"Einsum(<?, 3>) {equation='ii->i'}", "[3]"},
      {"Einsum(<*>, <3, m>) {equation='...i,ij->j'}", "[m]"},
      {"Einsum(<*>, <3, m>) {equation='...i,ij->...j'}", "[*]"},
      {"Einsum(<2, 3>, <1, 4>) {equation='ij,jk->ik'}", "error: Einsum"},
  });
}

TEST(LinearAlgebraShapes, DecompositionsAndSolvers) {
  ExpectShapes({
      {"Cholesky(<b, ?, 3>)", "[b, 3, 3]"},
      {"MatrixInverse(<2, 3>)", "error: [2, 3]"},
      {"SelfAdjointEigV2(<b, 3, 3>) {compute_v=false}", "[b, 3], []"},
      {"Svd(<b, 6, 3>)", "[b, 3], [b, 6, 3], [b, 3, 3]"},
      {"Svd(<6, 3>) {compute_uv=false}", "[3], [], []"},
      {"Qr(<n, 3>) {full_matrices=true}", "[n, n], [n, 3]"},
      {"MatrixTriangularSolve(<b, 1, 3, 3>, <h, ?, k>)", "[b, h, 3, k]"},
  });
}

TEST(LinearAlgebraShapes, Diagonals) {
  ExpectShapes({
      {"MatrixDiagPart(<b, n, n>)", "[b, n]"},
      {"MatrixDiagPartV3(<b, 3, 6>, int32<2>[-1, 1], <>)", "[b, 3, 3]"},
      {"MatrixDiagPartV3(<3, 6>, int32<>[6], <>)", "error: not all in the matrix"},
      {"MatrixDiagV3(<n>, int32<>[1], int32<>[-1], int32<>[-1], <>)", "[n+1, n+1]"},
      {"MatrixDiagV3(<b, ?, n>, int32<2>[-1, 1], int32<>[9], int32<>[10], <>)", "[b, 9, 10]"},
      {"MatrixDiagV3(<3>, int32<>[0], int32<>[4], int32<>[5], <>)", "error: too short"},
      {"MatrixSetDiagV3(<n, 6>, <?, ?>, int32<2>[-1, 0])", "[n, 6]"},
      {"MatrixSetDiag(<3, 6>, <4>)", "error: [4]"},
  });
}

TEST(SignalShapes, TransformsAndAudio) {
  ExpectShapes({
      {"RFFT2D(<b, 7, 9>, int32<2>[7, 8])", "[b, 7, 5]"},
      {"RFFT(<b, 4>, int32<1>[0])", "[b, 0]"},
      {"IRFFT(complex64<b, 5>, shape<n>)", "[b, n]"},
      {"FFT2D(complex64<5>)", "error: rank"},
      {"AudioSpectrogram(<16000, c>) {window_size=480, stride=160}", "[c, 98, 257]"},
      {"AudioSpectrogram(<100, 1>) {window_size=480, stride=160}", "[1, 0, 257]"},
      {"AudioSpectrogram(<100, 1>) {window_size=480, stride=0}", "error: by 0"},
      {"DecodeWav(string<>) {desired_channels=1}", "[?, 1], []"},
  });
}

TEST(RandomShapes, Samples) {
  ExpectShapes({
      {"RandomUniform(shape<n, 3>) {dtype=float}", "[n, 3]"},
      {"RandomUniform(int32<2>) {dtype=float}", "[?, ?]"},
      {"TruncatedNormal(int32<2>[2, -3]) {dtype=float}", "error: -3"},
      {"RandomGamma(shape<n>, <m, 2>)", "[n, m, 2]"},
      {"StatelessMultinomial(<b, 9>, size<n>, int32<2>)", "[b, n]"},
      {"StatelessRandomNormal(shape<n>, int32<3>)", "error: [3]"},
  });
}

}  // namespace
}  // namespace graft::test
