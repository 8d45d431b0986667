#include "gtest/gtest.h"
#include "ops/shape_functions/cases.h"

namespace graft::test {
namespace {

TEST(GatherScatterShapes, Gathers) {
  ExpectShapes({
      {"GatherV2(<v, 8>, int32<b, s>, int32<>[0])", "[b, s, 8]"},
      {"GatherV2(<?, 5, 7>, int32<b, k>, int32<>[-1]) {batch_dims=1}", "[b, 5, k]"},
      {"GatherV2(<5, 2, 7>, int32<5, 4>, int32<>) {batch_dims=-1}", "[5, ?, ?]"},
      {"GatherV2(<v>, int32<b, s>, int32<>)", "[b, s]"},
      {"GatherV2(<5, 2>, int32<5, 4>, int32<>[0]) {batch_dims=1}", "error: batch_dims"},
      {"ResourceGather(VarHandleOp() {dtype=float, shape=<5, 9>}, int32<1, 4>) {dtype=float, "
       "batch_dims=1}",
       "[5, 4]"},
      {"GatherNd(<5, 6, d>, int32<n, 2>)", "[n, d]"},
      {"GatherNd(<5>, int32<n, 2>)", "error: 2 coordinates"},
  });
}

TEST(GatherScatterShapes, ScattersAndStitches) {
  ExpectShapes({
      {"ScatterNd(int32<n, 1>, <n, 3>, shape<m, 3>)", "[m, 3]"},
      {"TensorScatterAdd(<m, 3>, int32<n, 1>, <n, 4>)", "error: [n, 4]"},
      {"TensorScatterAdd(<m, 3>, int32<5>, <5, 3>)", "[m, 3]"},
      {"TensorScatterAdd(<m, 3>, int32<1>, <3>)", "[m, 3]"},
      {"TensorScatterAdd(<m, 3>, int32<1>, <5, 3>)", "error: [5, 3]"},
      {"DynamicPartition(<n, d>, int32<n>) {num_partitions=2}", "[?, d], [?, d]"},
      {"DynamicStitch(int32<2>[0, 6], int32<>[1], <2, ?>, <d>)", "[7, d]"},
      {"DynamicStitch(int32<n>, <n, d>)", "[?, d]"},
  });
}

TEST(SegmentShapes, Reductions) {
  ExpectShapes({
      {"SegmentSum(<n, d>, int32<n>)", "[?, d]"},
      {"UnsortedSegmentSum(<b, s, d>, int32<b, s>, size<v>)", "[v, d]"},
      {"UnsortedSegmentSum(<4, d>, int32<5>, int32<>)", "error: [5]"},
      {"SparseSegmentMeanWithNumSegments(<v, d>, int32<n>, int32<n>, size<b>)", "[b, d]"},
  });
}

TEST(LookupShapes, Find) {
  ExpectShapes({
      {"LookupTableFindV2(HashTableV2() {key_dtype=string, value_dtype=int64}, string<b, s>, "
       "int64<>)",
       "[b, s]"},
      {"LookupTableFindV2(MutableDenseHashTableV2(int64<2>, int64<2>) {value_dtype=float, "
       "value_shape=<8>}, int64<b, 2>, <8>)",
       "[b, 8]"},
      {"LookupTableFindV2(resource<>, string<b>, int64<>)", "[*]"},
      {"LookupTableImportV2(resource<>, string<7>, int64<8>)", "error: 7 keys for 8 values"},
  });
}

TEST(SparseShapes, Counts) {
  ExpectShapes({
      {"SparseConcat(int64<n, 2>, int64<m, ?>, <n>, <m>, int64<2>, int64<2>) {concat_dim=0}",
       "[n+m, 2], [n+m], [2]"},
      {"SparseReorder(int64<4, 2>, <5>, int64<2>)", "error: [5]"},
      {"SparseFillEmptyRows(int64<n, 2>, <n>, Shape(<b, 9>) {out_type=int64}, <>)",
       "[?, 2], [?], [b], [n]"},
      {"DenseToSparseSetOperation(int32<*>, int64<?, ?>, int32<?>, int64<3>) "
       "{set_operation='union'}",
       "[?, 3], [?], [3]"},
  });
}

TEST(SparseShapes, DenseResults) {
  ExpectShapes({
      {"SparseReduceSum(int64<n, 2>, <n>, int64<2>[8, 9], int32<1>[0])", "[9]"},
      {"SparseReduceSum(int64<n, 2>, <n>, int64<2>[8, 9], int32<2>)", "[*]"},
      {"SparseTensorDenseMatMul(int64<n, 2>, <n>, Shape(<b, 9>) {out_type=int64}, <9, 7>)",
       "[b, 7]"},
      {"EditDistance(int64<?, 2>, <?>, int64<2>[3, 9], int64<?, 2>, <?>, int64<2>[4, 2])", "[4]"},
  });
}

TEST(RaggedShapes, Rows) {
  ExpectShapes({
      {"RaggedRange(int32<>, int32<n>, int32<>)", "[n+1], [?]"},
      {"RaggedRange(int32<>, int32<>, int32<>)", "[2], [?]"},
      {"RaggedTensorToSparse(int64<9>, <n, 7>)", "[7*n, 3], [7*n], [3]"},
      {"RaggedTensorToTensor(int64<>[-1], <n, 7>, <>, int64<9>) "
       "{row_partition_types=['ROW_SPLITS']}",
       "[8, ?, 7]"},
      {"RaggedTensorToTensor(int64<>, <n>, <>, size<b>, int32<n>) "
       "{row_partition_types=['FIRST_DIM_SIZE', 'VALUE_ROWIDS']}",
       "[b, ?]"},
      {"RaggedTensorToTensor(int64<2>, <n>, <>, int64<9>) {row_partition_types=['ROW_SPLITS']}",
       "[?, ?]"},
  });
}

}  // namespace
}  // namespace graft::test
