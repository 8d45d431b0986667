#include "gtest/gtest.h"
#include "ops/shape_functions/cases.h"

namespace graft::test {
namespace {

TEST(ShapeFunctionsTest, Reshapes) {
  ExpectShapes({
      {"Reshape(<b, s, 768>, int32<2>[-1, 768])", "[b*s, 768]"},
      {"Reshape(<b, 4, 6>, Pack(size<b>, int32<>[-1]))", "[b, 24]"},
      {"Reshape(Reshape(<n>, int32<2>[-1, 4]), int32<1>[-1])", "[n]"},
      {"Reshape(<55, 27>, Pack(size<5, a, b>))", "[1485]"},
      {"Reshape(<0, 6>, int32<2>[0, -1])", "[0, 6]"},
      {"Reshape(<b, 6>, Pack(int32<>, int32<>[3]))", "[2*b, 3]"},
      {"Reshape(<b, 6>, int32<2>)", "[?, ?]"},
      {"Reshape(<*>, Pack(int32<*>, int32<*>))", "[?, ?]"},
      {"Reshape(<6>, int32<2>[-1, 4])", "error: 6 is not a multiple of 4"},
      {"Reshape(<6>, int32<2>[2, 4])", "error: cannot reshape 6 elements"},
      {"Reshape(<6>, int32<2>[-1, -1])", "error: more than one -1"},
      {"Reshape(<6>, int32<2>[-2, 3])", "error: -2 is negative"},
      {"Squeeze(<1, n, 1>) {squeeze_dims=[-1]}", "[1, n]"},
      {"Squeeze(<1, n>)", "[*]"},
      {"ExpandDims(<n, 2>, int32<>[-1])", "[n, 2, 1]"},
      {"ExpandDims(<n, 2>, int32<>)", "[?, ?, ?]"},
      {"Bitcast(<n, 2>) {type=double}", "[n]"},
  });
}

TEST(ShapeFunctionsTest, JoinsAndReorders) {
  ExpectShapes({
      {"ConcatV2(<b, past>, <?, seq>, int32<>[-1])", "[b, past+seq]"},
      {"ConcatV2(<2, 3>, <*>, int32<>)", "[?, ?]"},
      {"ConcatV2(<2, 3>, <4, 5>, int32<>[0])", "error: 3 and 5"},
      {"Pack(<n, ?>, <?, 3>) {axis=1}", "[n, 2, 3]"},
      {"Unpack(<n, 2>) {num=2, axis=1}", "[n], [n]"},
      {"Transpose(<a, b, c>, Pack(int32<>[2], int32<>, int32<>))", "[c, ?, ?]"},
      {"Transpose(<a, b>, int32<2>[1, 1])", "error: twice"},
      {"Tile(<1, n>, Pack(size<b>, int32<>[2]))", "[b, 2*n]"},
      {"BroadcastTo(<5>, int32<2>)", "[?, 5]"},
      {"Pad(<n>, Pack(Pack(int32<>[0], Sub(int32<>[100], size<n>))))", "[100]"},
      {"SpaceToDepth(<b, 4, 6, c>) {block_size=2}", "[b, 2, 3, 4*c]"},
      {"SpaceToDepth(<b, 5, 6, c>) {block_size=2}", "error: 5 is not a multiple of 2"},
      {"BatchToSpaceND(SpaceToBatchND(<b, h>, int32<1>[3], int32<1, 2>[1, 1]), int32<1>[3], "
       "int32<1, 2>[1, 1])",
       "[b, h]"},
  });
}

TEST(ShapeFunctionsTest, Slices) {
  ExpectShapes({
      {"StridedSlice(<n, 4>, int32<1>[1], int32<1>[0], int32<1>[1]) {end_mask=1}",
       "[max(0,n-1), 4]"},
      {"StridedSlice(<n>, int32<1>[0], int32<1>[0], int32<1>[-2]) {begin_mask=1, end_mask=1}",
       "[floor((n+1)/2)]"},
      {"StridedSlice(<512>, int32<1>[0], shape<n>, int32<1>[1])", "[min(512,n)]"},
      {"StridedSlice(<8, 4>, int32<1>[0], int32<1>, int32<1>[1])", "[?, 4]"},
      {"StridedSlice(<2>, int32<1>[2], int32<1>[3], int32<1>[1]) {shrink_axis_mask=1}",
       "error: out of range"},
      {"Slice(<n, 8>, int32<2>[1, 0], Pack(int32<>[-1], size<k>))", "[n-1, k]"},
      {"Slice(<8>, int32<1>[0], Pack(Sub(size<k>, int32<>[1])))", "[?]"},
      {"Slice(<8>, int32<1>[4], int32<1>[5])", "error: does not fit"},
      {"Split(int32<>[0], <n>) {num_split=2}", "[(n/2)], [(n/2)]"},
      {"SplitV(<n>, int32<2>[3, -1], int32<>[0]) {num_split=2}", "[3], [n-3]"},
      {"SplitV(<9>, int32<2>[3, 4], int32<>[0]) {num_split=2}", "error: do not add up"},
  });
}

TEST(ShapeFunctionsTest, ValuesBecomeShapes) {
  ExpectShapes({
      {"Empty(Cast(Shape(<n, 3>) {out_type=int64}) {DstT=int32}) {dtype=float}", "[n, 3]"},
      {"Fill(ReverseV2(shape<a, b, 2>, int32<1>[0]), <>)", "[2, b, a]"},
      {"Fill(GatherV2(shape<a, b, 2>, int32<2>[2, 0], int32<>[0]), <>)", "[2, a]"},
      {"Fill(GatherV2(shape<a, b, 2>, int32<2>[-1, 3], int32<>[0]), <>)", "[?, ?]"},
      {"Fill(Slice(shape<a, b, 2>, int32<1>[1], int32<1>[-1]), <>)", "[b, 2]"},
      {"Fill(Fill(int32<1>[2], size<n>), <>)", "[n, n]"},
      {"Fill(StridedSlice(shape<a, b, 2>, int32<1>[1], int32<1>[0], int32<1>[-1]) {end_mask=1}, "
       "<>)",
       "[b, a]"},
      {"Fill(ConcatV2(shape<n>, int32<1>, int32<1>[4], int32<>[0]), <>)", "[n, ?, 4]"},
      {"Fill(Pack(Prod(shape<a, 3, b>, int32<>[0]), Rank(<a, b>)), <>)", "[3*a*b, 2]"},
      {"Fill(SelectV2(Less(shape<n, 3>, int32<>[0]), int32<>[7], shape<n, 3>), <>)", "[n, 3]"},
      {"Fill(Cast(Mul(Cast(shape<4, 6>) {DstT=float}, float<>[1.5])) {DstT=int32}, <>)", "[6, 9]"},
      {"Fill(PlaceholderWithDefault(int32<1>[3]) {shape=<1>}, <>)", "[?]"},
      {"Fill(int32<2>[2, -2], <>)", "error: -2 is negative"},
      {"Range(size<a>, AddV2(size<a>, size<b>), int32<>[1])", "[b]"},
      {"Range(int32<>[5], int32<>[0], int32<>[1])", "error: never lead"},
      {"Range(float<>[0], float<>[1], float<>[0.3])", "[4]"},
      {"Where(bool<3>[true, false, true])", "[2, 1]"},
      {"BroadcastGradientArgs(int32<2>[4, 3], int32<1>[3])", "[0], [1]"},
      {"BroadcastGradientArgs(shape<n, 3>, int32<1>[3])", "[?], [1]"},
  });
}

TEST(ShapeFunctionsTest, ValuesMayWrap) {
  ExpectShapes({
      {"Fill(Mul(int32<1>[65537], int32<>[65536]), <>)", "[65536]"},
      {"Fill(Mul(shape<n>, int32<>[1073741824]), <>)", "[?]"},
      {"Fill(Cast(Cast(shape<n>) {DstT=uint8}) {DstT=int32}, <>)", "[?]"},
      {"Fill(Pack(size<65536, 65536>), <>)", "[?]"},
      {"Fill(Pack(Size(<65536, 65536>) {out_type=int64}), <>)", "[4294967296]"},
  });
}

TEST(ShapeFunctionsTest, ReadsThroughHandles) {
  ExpectShapes({
      {"ResourceGather(VarHandleOp() {dtype=float, shape=<9, 4>}, int32<n>) {dtype=float}",
       "[n, 4]"},
      {"AssignAddVariableOp(VarHandleOp() {dtype=float, shape=<9>}, <8>)", "error: 9 and 8"},
      {"ApplyGradientDescent(VariableV2() {dtype=float, shape=<9>}, <2>, <9>)", "error: rank 0"},
      {"Assign(VariableV2() {dtype=float, shape=<9>}, <2>) {validate_shape=false}", "[2]"},
      {"TensorListStack(TensorListFromTensor(<t, n, 3>, int32<>[-1]), int32<>[-1]) "
       "{element_dtype=float}",
       "[t, n, 3]"},
      {"TensorListGetItem(TensorListPushBack(TensorListFromTensor(<t, 2, 3>, int32<>[-1]), <5, "
       "3>), "
       "int32<>, int32<>[-1]) {element_dtype=float}",
       "[?, 3]"},
      {"TensorListPopBack(TensorListFromTensor(<t, n>, int32<>[-1]), int32<1>[3]) "
       "{element_dtype=float}",
       "[], [n]"},
      {"TensorListFromTensor(<t, 2>, int32<1>[3])", "error: both shape [2] and shape [3]"},
      {"TensorArrayGatherV3(TensorArrayV3(int32<>) {dtype=float, element_shape=<?, 2>}, int32<k>, "
       "<>) "
       "{dtype=float}",
       "[k, ?, 2]"},
      {"QueueDequeueManyV2(PaddingFIFOQueueV2() {component_types=[float, float], shapes=[<?>, "
       "<>]}, "
       "size<n>) {component_types=[float, float]}",
       "[n, ?], [n]"},
      {"OptionalGetValue(OptionalFromValue(<n, ?>)) {output_types=[float], output_shapes=[<?, 2>]}",
       "[n, 2]"},
  });
}

}  // namespace
}  // namespace graft::test
