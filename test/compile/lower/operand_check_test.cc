// Operands to which a rule or the evaluator could give a meaning, but TensorFlow does not.
#include "compile/lower/lowering.h"

namespace graft::compile {
namespace {

// `nodes` define y.
absl::StatusOr<LoweredGraph> LowerWithOperands(std::string_view nodes) {
  return LowerText(Cat(R"(
    func near(a: float, b: float) {
      inner = ApproximateEqual(a, b)
      return inner
    }
    func less(a: float, b: float) {
      inner = Less(a, b)
      return inner
    }
    x = _Arg() {T=float, index=0, _shape=<2, 3>}
    row = _Arg() {T=float, index=1, _shape=<3>}
    i = _Arg() {T=int32, index=2, _shape=<>}
    zero = Const() {value=int32<>[0]}
    one = Const() {value=int32<>[1]}
    two = Const() {value=int32<>[2]}
    three = Const() {value=int32<1>[3]}
    four = Const() {value=int32<1>[4]}
    ones = Const() {value=int32<2, 2>[1]}
    negative = Const() {value=int32<1>[-28]}
    ref = VariableV2() {dtype=float, shape=<3>}
    full = TensorListFromTensor(x, three)
    reserved = TensorListReserve(three, two) {element_dtype=float}
    half = TensorListSetItem(reserved, zero, row)
  )",
                       nodes, "\nr = _Retval(y) {index=0}"));
}

TEST(OperandCheck, RefusesWhatTheShapeFunctionRefuses) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"y = Prod(x, ones)", "'y' (Prod): shape [2, 2] must have a rank of at most 1"},
      {"y = ApproximateEqual(x, row)", "'y' (ApproximateEqual): shapes [2, 3] and [3]"},
      {"y = FakeQuantWithMinMaxVarsPerChannel(row, x, row)", "must have rank 1"},
      {"y = Empty(ones) {dtype=float}", "'y' (Empty)"},
      {"y = BroadcastArgs(one, three)", "'y' (BroadcastArgs)"},
      {"y = Assign(ref, x)", "'y' (Assign)"},
      {"set = Assign(ref, row)\ny = Assign(set, x)", "'y' (Assign)"},
      {"v = VarHandleOp() {dtype=float, shape=<*>}\nset = AssignVariableOp(v, x)\n"
       "reset = AssignVariableOp(v, row, ^set) {validate_shape=true}\n"
       "y = ReadVariableOp(v, ^reset) {dtype=float}",
       "'reset' (AssignVariableOp)"},
      {"y = TensorListStack(full, negative) {element_dtype=float}", "must be at least -1"},
      {"y = TensorListGetItem(half, one, four) {element_dtype=float}", "'y' (TensorListGetItem)"},
      {"fine = near(x, x)\ny = near(x, row, ^fine)", "'inner' (ApproximateEqual) in function"},
      {"y = If(one, x, row) {Tout=[bool], then_branch=@near, else_branch=@less}", "'inner'"},
  };
  for (const auto& [nodes, message] : cases) {
    const absl::Status status = LowerWithOperands(nodes).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << nodes;
    EXPECT_ERROR(status, message) << nodes;
  }
}

TEST(OperandCheck, AcceptsWhatTensorFlowRuns) {
  for (const std::string_view nodes : {
           "y = If(zero, x, row) {Tout=[bool], then_branch=@near, else_branch=@less}",
           "y = If(i, x, row) {Tout=[bool], then_branch=@near, else_branch=@less}",
           "unused = ApproximateEqual(x, row)\ny = Neg(x)",
           "set = Assign(ref, x) {validate_shape=false}\ny = Assign(set, x)",
           "old = Variable() {dtype=float, shape=<>}\ny = Assign(old, x)",
           "v = VarHandleOp() {dtype=float, shape=<*>}\nset = AssignVariableOp(v, x)\n"
           "reset = AssignVariableOp(v, row, ^set)\ny = ReadVariableOp(v, ^reset) {dtype=float}",
           "y = TensorListGetItem(half, zero, four) {element_dtype=float}",
           "y = TensorListGetItem(half, zero, negative) {element_dtype=float}",
           "axes = Const() {value=int32<2, 1>[0, 1]}\ny = Sum(x, axes)",
           "image = Const() {value=float<1, 2, 2, 1>[1]}\nunit = Const() {value=int32<1, 4>[1]}\n"
           "y = MaxPoolV2(image, unit, unit) {padding='VALID'}",
           "wide = TensorListReserve(four, two) {element_dtype=float}\n"
           "both = Const() {value=int32<2>[0, 1]}\n"
           "set = TensorListScatterIntoExistingList(wide, x, both)\ny = TensorListLength(set)",
           "y = TensorListGetItem(half, i, four) {element_dtype=float}",
           "y = TensorListGetItem(full, one, four) {element_dtype=float}",
           "any = TensorListSetItem(reserved, i, row)\n"
           "y = TensorListGetItem(any, one, four) {element_dtype=float}",
       }) {
    EXPECT_OK(LowerWithOperands(nodes)) << nodes;
  }
}

TEST(OperandCheck, AScalarIndexGathersAStackOfOneItem) {
  ASSERT_OK_AND_ASSIGN(
      const LoweredGraph lowered,
      LowerWithOperands("y = TensorListGather(full, i, three) {element_dtype=float}"));
  EXPECT_THAT(lowered.shape.results[0].sizes, testing::ElementsAre(1, 3));
}

}  // namespace
}  // namespace graft::compile
