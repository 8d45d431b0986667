#include "graft/ir/text_form.h"

#include "helpers/expect.h"

namespace graft {
namespace {

TEST(TextForm, PrintsWhatItRead) {
  constexpr std::string_view kText =
      R"(func step(v: resource {_hint=1}, x: float) with {_noinline=true} {
  update = AssignAddVariableOp(v, x)
  sum = AddV2(x, x)
  return sum, ^update
}
x = Placeholder() {dtype=float, shape=<batch, ?, 4>}
axis = Const() {value=int32<>[1]}
halves = Split(axis, x) {num_split=2} on '/device:CPU:0'
v = VarHandleOp() {dtype=float, shape=<*>}
y = StatefulPartitionedCall(v, halves:1, ^axis, ^x) {Tout=[float], f=@step{k=[]}} pinned
z = step(v, y)
'odd name' = Vendor(z) {a=[1.5, -inf], b=['it\'s'], c=[<>, <2>], d=string<2>['x'], e=[true], f=2.0}
w = Relu('odd name':2) {T=float}
t = Const() {value=half<3>[0.5, -2]}
)";
  EXPECT_EQ(Print(test::Parse(kText)), kText);
}

TEST(TextForm, LeavesOutDefaultsAndPutsProducersFirst) {
  EXPECT_EQ(Print(test::Parse(R"(
    y = MatMul(x, x) {T=float, transpose_a=false, transpose_b=true}  # A comment.
    x = Const() {dtype=float, value=float<2, 2>[]}
  )")),
            "x = Const() {value=float<2, 2>[]}\ny = MatMul(x, x) {transpose_b=true}\n");
}

TEST(TextForm, ErrorsGiveTheLine) {
  EXPECT_ERROR(ParseModule("\nx = NoOp("), "line 2", "expected a name");
  EXPECT_ERROR(ParseModule("x = NoOp()\nx = NoOp()"), "line 2", "two nodes");
  EXPECT_ERROR(ParseModule("xyz = NoOp()\ny = NoOp(^xyy)"), "line 2", "did you mean 'xyz'");
  EXPECT_ERROR(ParseModule("x = Const() {value=int32<1>[1, 2]}"), "valid tensor");
  EXPECT_ERROR(ParseModule("func f() {"), "lacks its '}'");
  EXPECT_ERROR(ParseModule("x = V() {a=" + std::string(100000, '[')), "less nesting");
}

}  // namespace
}  // namespace graft
