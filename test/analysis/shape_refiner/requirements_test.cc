// What is learnt from the ops that require it, and where it may be used.
#include "analysis/shape_refiner/shape_text.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using test::ExpectRefined;

constexpr std::string_view kProduct = R"(
  x = Placeholder() {dtype=float, shape=<batch, ?>}
  early = Tanh(x)
  w = Const() {value=float<3, 4>[1]}
  product = MatMul(x, w)
)";

TEST(RequirementsTest, ShowInEarlierTensors) {
  ExpectRefined(kProduct, {{"early", "[batch, 3]"}, {"product", "[batch, 4]"}});
}

TEST(RequirementsTest, GiveARank) {
  ExpectRefined(R"(
    x = Placeholder() {dtype=float}
    y = Relu(x)
    w = Const() {value=float<3, 4>[1]}
    product = MatMul(y, w))",
                {{"x", "[?, 3]"}});
}

TEST(RequirementsTest, GiveARankOfZero) {
  ExpectRefined(R"(
    x = Placeholder() {dtype=float}
    y = EnsureShape(x) {shape=<>})",
                {{"x", "[]"}});
}

TEST(RequirementsTest, AreLearntFromEachOfSeveralLikeNodes) {
  ExpectRefined(R"(
    x = Placeholder() {dtype=float, shape=<2, ?>}
    w = Const() {value=float<3, 4>[1]}
    unused = MatMul(x, w)
    used = MatMul(x, w)
    result = _Retval(used) {index=0})",
                {{"x", "[2, 3]"}, {"unused", "[2, 4]"}});
}

TEST(RequirementsTest, KeepTheUsersNames) {
  ExpectRefined(R"(
    x = Placeholder() {dtype=float, shape=<?, past>}
    y = Placeholder() {dtype=float, shape=<batch, seq>}
    axis = Const() {value=int32<>[1]}
    both = ConcatV2(x, y, axis))",
                {{"x", "[batch, past]"}, {"both", "[batch, past+seq]"}});
}

TEST(RequirementsTest, OfANodeThatMayNotRunStayWithIt) {
  ExpectRefined(kProduct, {{"early", "[batch, ?]"}}, {.assume_whole_graph_runs = false});
  ExpectRefined(Cat(kProduct, "out = _Retval(early) {index=0}"), {{"early", "[batch, ?]"}});
  ExpectRefined(Cat(kProduct, "other = Neg(early) pinned"), {{"early", "[batch, ?]"}});
  ExpectRefined(R"(
    x = Placeholder() {dtype=float, shape=<?>}
    v = VarHandleOp() {dtype=float, shape=<3>}
    update = AssignAddVariableOp(v, x))",
                {{"x", "[?]"}});
}

TEST(RequirementsTest, OfPartsThatCannotRunTogetherAreDropped) {
  const std::string graph = Cat(kProduct, R"(
    other_w = Const() {value=float<5, 2>[1]}
    other = MatMul(x, other_w)
  )");
  ExpectRefined(graph, {{"x", "[batch, ?]"}, {"other", "[batch, 2]"}});
  EXPECT_ERROR(test::RefineText(
                   Cat(graph, "a = _Retval(product) {index=0}\n", "b = _Retval(other) {index=1}")),
               "'other' (MatMul)", "3 and 5", "[batch, 3], [5, 2]");
}

TEST(RequirementsTest, ABroadcastMakesNothingEqual) {
  ExpectRefined(R"(
    x = Placeholder() {dtype=float, shape=<a, 1>}
    y = Placeholder() {dtype=float, shape=<b, 3>}
    sum = AddV2(x, y)
    again = AddV2(y, sum))",
                {{"y", "[b, 3]"}, {"again", "[broadcast(a,b), 3]"}});
}

TEST(RequirementsTest, ARefMayChangeBetweenReads) {
  const Module module = test::Parse(R"(
    v = VariableV2() {dtype=float, shape=<?>}
    first = Identity(v)
    second = Identity(v)
    same = Neg(first))");
  const Graph& graph = module.main();
  ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(graph));
  EXPECT_FALSE(shapes.ProvablyEqual(graph.Find("first")->output(), graph.Find("second")->output()));
  EXPECT_TRUE(shapes.ProvablyEqual(graph.Find("first")->output(), graph.Find("same")->output()));
}

TEST(RequirementsTest, RecordedShapesAreIgnored) {
  ExpectRefined(R"(
    x = _Arg() {T=float, index=0, _shape=<4, 2>, _output_shapes=[<1, 2>]}
    y = Neg(x) {_output_shapes=[<1, 2>]}
    z = _Arg() {T=float, index=1, _output_shapes=[<7>]})",
                {{"y", "[4, 2]"}, {"z", "[7]"}});
}

}  // namespace
}  // namespace graft
