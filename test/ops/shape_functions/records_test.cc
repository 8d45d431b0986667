#include "gtest/gtest.h"
#include "ops/shape_functions/cases.h"

namespace graft::test {
namespace {

TEST(StringShapes, Strings) {
  ExpectShapes({
      {"StringJoin(string<>, string<b, 2>)", "[b, 2]"},
      {"Substr(string<b, 1>, int32<6>, int32<*>)", "[b, 6]"},
      {"StringSplitV2(string<b>, string<>)", "[?, 2], [?], [2]"},
      {"UnicodeDecode(string<b, 2>) {input_encoding='UTF-8'}", "[2*b+1], [?]"},
      {"RegexReplace(string<b>, string<2>, string<>)", "error: [2]"},
  });
}

TEST(ParsingShapes, Records) {
  ExpectShapes({
      {"ParseExampleV2(string<b>, string<0>, string<1>, string<1>, string<1>, <0>) {num_sparse=1, "
       "sparse_types=[string], ragged_value_types=[int64], ragged_split_types=[int64], "
       "dense_shapes=[<?, 3>]}",
       "[?, 2], [?], [2], [b, ?, 3], [?], [b+1]"},
      {"ParseSingleExample(string<>, <0>) {num_sparse=0, sparse_keys=[], dense_keys=['x'], "
       "sparse_types=[], dense_shapes=[]}",
       "error: 0 shapes for 1 dense"},
      {"ParseSequenceExample(string<b>, string<0>) {feature_list_dense_missing_assumed_empty=[], "
       "context_sparse_keys=[], context_dense_keys=[], feature_list_sparse_keys=[], "
       "feature_list_dense_keys=['x'], Nfeature_list_dense=1, feature_list_dense_types=[float], "
       "feature_list_dense_shapes=[<3>]}",
       "[b, ?, 3], [b]"},
      {"DecodeCSV(string<b>, <1>, int32<0>)", "[b], [b]"},
      {"DecodeCSV(string<b>, <2>)", "error: more than one default"},
      {"DecodePaddedRaw(string<b>, int32<>[24]) {out_type=int32}", "[b, 6]"},
  });
}

TEST(IoShapes, CheckpointsAndDatasets) {
  ExpectShapes({
      {"RestoreV2(string<>, string<2>, string<2>['8 6 0,2:-', '']) {dtypes=[float, float]}",
       "[2, 6], [*]"},
      {"RestoreV2(string<>, string<1>, string<1>['8 6 0,2']) {dtypes=[float]}",
       "error: not a shape and a slice"},
      {"IteratorGetNext(resource<>) {output_types=[float, int32], output_shapes=[<?, 3>, <>]}",
       "[?, 3], []"},
      {"IteratorGetNext(resource<>) {output_types=[float, int32], output_shapes=[<>]}",
       "error: 1 shapes for 2 outputs"},
      {"RangeDataset(int64<>, int64<>, int64<>) {output_types=[int64], output_shapes=[<>]}", "[]"},
  });
}

TEST(RuntimeShapes, Copies) {
  ExpectShapes({
      {"RandomUniform(_EagerConst(shape<n, 3>)) {dtype=float}", "[n, 3]"},
      {"HostConst() {value=int32<2>[1, 2], dtype=int32}", "[2]"},
      {"PyFunc(<n>) {token='f', Tout=[float]}", "[*]"},
  });
}

TEST(XlaShapes, Operations) {
  ExpectShapes({
      {"XlaPad(<8, 9>, <>, int32<2>[1, -1], int32<2>[0, 7], int32<2>[0, 1])", "[9, 23]"},
      {"XlaDynamicSlice(<8, 9>, int32<2>, int32<*>)", "[?, ?]"},
      {"XlaSplitND(<15, n>) {N=2, num_splits=[2, 1], paddings=[1, 0]}", "[8, n], [8, n]"},
      {"XlaConcatND(<n, 9>, <n, 9>) {num_concats=[2, 1]}", "[2*n, 9]"},
      {"XlaDot(<n, 9>, <9, m>) {dimension_numbers='\\x08\\x01\\x10\\x00', precision_config=''}",
       "[n, m]"},
      {"XlaDot(<b, n, 9>, <b, m, 9>) "
       "{dimension_numbers='\\x0a\\x01\\x02\\x12\\x01\\x02\\x1a\\x01\\x00\\x22\\x01\\x00', "
       "precision_config=''}",
       "[b, n, m]"},
      {"XlaDot(<n, 9>, <9, m>) {dimension_numbers='\\x0a\\x05', precision_config=''}",
       "error: malformed"},
  });
}

}  // namespace
}  // namespace graft::test
