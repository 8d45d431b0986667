// What lowering says of a graph that it cannot compile.
#include "compile/lower/lowering.h"

namespace graft::compile {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Obstacles, AreAllListedInOneMessage) {
  const absl::Status status = LowerText(R"(
    func pad(x: float, margins: int32) {
      padded = Pad(x, margins)
      return padded
    }
    x = _Arg() {T=float, index=0, _shape=<?, 3>, _debug_name='image'}
    margins = _Arg() {T=int32, index=1, _shape=<2, 2>, _debug_name='margins'}
    text = _Arg() {T=string, index=2, _shape=<>, _debug_name='text'}
    a = Cholesky(x)
    b = MatrixInverse(a)
    c = Cholesky(b)
    twice = AddV2(margins, margins)
    d = pad(c, twice)
    e = Cast(d) {DstT=half}
    r = _Retval(e) {index=0}
  )")
                                  .status();
  EXPECT_TRUE(absl::IsUnimplemented(status));
  EXPECT_ERROR(status, "Cholesky: 'a', 'c'", "MatrixInverse: 'b'", "Cast of type half: 'e'",
               "an argument of type string: 'text'", "argument 'image': its shape is [?, 3]",
               "node 'padded' (Pad) in function 'pad': input 'paddings' is computed at run time",
               "argument 'margins' gets there by this path", "twice");
}

TEST(Obstacles, NameAnOpOnceHoweverOftenItIsUsed) {
  std::string text = "x0 = _Arg() {T=float, index=0, _shape=<2, 2>}\n";
  for (int i = 0; i < 100; ++i) Append(text, "x", i + 1, " = Cholesky(x", i, ")\n");
  EXPECT_ERROR(LowerText(text + "r = _Retval(x100) {index=0}"),
               "Cholesky: 'x1', 'x2', 'x3' and 97 more");
}

TEST(Obstacles, DoNotIncludeWhatNothingNeeds) {
  EXPECT_OK(LowerText(R"(
    func both(x: float) {
      used = Tanh(x)
      unused = Cholesky(x)
      return used, unused
    }
    x = _Arg() {T=float, index=0, _shape=<2, 2>}
    ok = _Arg() {T=bool, index=1, _shape=<>}
    message = AsString(x)
    check = Assert(ok, message)
    y = both(x, ^check)
    r = _Retval(y) {index=0}
  )"));
}

TEST(Obstacles, DoNotTraceAnIndexThatMayVary) {
  const absl::Status status = LowerText(R"(
    x = _Arg() {T=float, index=0, _shape=<4>}
    start = _Arg() {T=int32, index=1, _shape=<1>, _debug_name='start'}
    shape = _Arg() {T=int32, index=2, _shape=<2>, _debug_name='shape'}
    two = Const() {value=int32<1>[2]}
    part = Slice(x, start, two)
    y = Reshape(part, shape)
    r = _Retval(y) {index=0}
  )")
                                  .status();
  EXPECT_ERROR(status, "argument 'shape' gets there");
  EXPECT_THAT(std::string(status.message()), Not(HasSubstr("'start'")));
}

TEST(Obstacles, NameTheNodeAndTheReason) {
  constexpr std::string_view kOperands = R"(
    func flat(x: float) {
      all = Const() {value=int32<1>[-1]}
      y = Reshape(x, all)
      return y
    }
    func same(x: float) {
      return x
    }
    x = _Arg() {T=float, index=0, _shape=<2, 3>}
    i = _Arg() {T=int32, index=1, _shape=<1>}
    flag = _Arg() {T=bool, index=2, _shape=<>}
    fixed = _Arg() {T=resource, index=3, _handle_dtypes=[float], _handle_shapes=[<2, 3>], _is_read_only=true}
    v = _Arg() {T=resource, index=4, _handle_dtypes=[float], _handle_shapes=[<6>]}
    one = Const() {value=int32<1>[1]}
    two = Const() {value=int32<>[2]}
    unranked = Const() {value=int32<>[-1]}
    huge = Const() {value=int32<2>[2000000000]}
  )";
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"y = MatMul(x, x)",
       "'y' (MatMul): the matrices do not fit (given float[2, 3], float[2, 3])"},
      {"y = Reshape(x, one)", "'y' (Reshape)"},
      {"y = Sum(x, two)", "'y' (Sum)"},
      {"y = Tile(x, huge)", "too many elements"},
      {"y = Pad(x, huge)", "input 'paddings' must have shape [2, 2]"},
      {"y = TopKV2(x, unranked)", "k is -1"},
      {"y = Conv2D(x, x) {strides=[1, 1, 1, 1], padding='SAME'}", "has rank 2"},
      {"y = Einsum(x, x) {equation='ab,bc->ac'}", "differ in size"},
      {"y = StridedSlice(x, one, i, one)", "input 'end' is computed at run time"},
      {"y = Where(x)", "unsupported:\n  Where: 'y'"},
      {"y = If(flag, x) {Tout=[float], then_branch=@flat, else_branch=@same}",
       "result 0 is either float[2, 3] or float[6]"},
      {"list = TensorListReserve(unranked, two) {element_dtype=float}\n"
       "y = TensorListStack(list, unranked) {element_dtype=float}",
       "the items of the list have shape [*]"},
      {"w = VarHandleOp() {dtype=float, shape=<>}\ny = ReadVariableOp(w) {dtype=float}",
       "the variable has no value"},
      {"set = AssignVariableOp(fixed, x)\ny = Identity(x, ^set)", "'fixed': it is read-only"},
      {"set = AssignVariableOp(v, x)\ny = Identity(x, ^set)",
       "it is float[6], but the graph assigns float[2, 3]"},
      {"step = ResourceApplyGradientDescent(v, x, x)\ny = Identity(x, ^step)",
       "ResourceApplyGradientDescent: 'step'"},
      {"name = Const() {value=string<>['f']}\nsave = WriteFile(name, name)\ny = Identity(x, ^save)",
       "WriteFile: 'save'"},
      {"y = Const() {value=double<>[1]}", "of type double"},
  };
  for (const auto& [nodes, message] : cases) {
    EXPECT_ERROR(LowerText(Cat(kOperands, nodes, "\nr = _Retval(y) {index=0}")), message) << nodes;
  }
}

}  // namespace
}  // namespace graft::compile
