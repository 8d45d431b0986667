// Custom shape functions, explanations, written shapes and the incremental refiner.
#include "analysis/shape_refiner/shape_text.h"
#include "graft/ir/builder.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using test::ShapeText;

Module WithCustomOps(std::string_view text) {
  OpRegistry ops;
  EXPECT_OK(
      ops.Add("Warp(image: float, size: int32) -> (warped: float, mask: float) {k: int = 2}"));
  return test::Parse(text, ops);
}

constexpr std::string_view kWarp = R"(
  image = Placeholder() {dtype=float, shape=<n, 8, 8, 3>}
  size = Const() {value=int32<2>[4, 6]}
  warp = Warp(image, size)
  after = Relu(warp))";

TEST(CustomShapesTest, ComeFromAPatternOrAFunction) {
  const Module module = WithCustomOps(kWarp);
  const Node& warp = *module.main().Find("warp");
  ShapeRegistry by_pattern, by_function, refusing;
  ASSERT_OK(by_pattern.Add("Warp", "[b, ..., c], [2] -> [b, $size..., c], [$k, ?]"));
  ASSERT_OK(by_function.Add("Warp", [](ShapeContext& c) {
    c.SetOutput(0, {c.Input(0, 4)[0] * c.InputValues(1)[0], c.Input(7)[9]});
  }));
  ASSERT_OK(refusing.Add("Warp", "[?, ?]"));

  ASSERT_OK_AND_ASSIGN(Shapes shapes, RefineShapes(module.main(), {&by_pattern}));
  EXPECT_EQ(ShapeText(shapes[warp.output(0)]), "[n, 4, 6, 3]");
  EXPECT_EQ(ShapeText(shapes[warp.output(1)]), "[2, ?]");
  ASSERT_OK_AND_ASSIGN(shapes, RefineShapes(module.main(), {&by_function}));
  EXPECT_EQ(ShapeText(shapes[warp.output(0)]), "[4*n, ?]");
  EXPECT_EQ(ShapeText(shapes[warp.output(1)]), "[*]");
  EXPECT_ERROR(RefineShapes(module.main(), {&refusing}), "'warp' (Warp)", "must have rank 2");
}

TEST(CustomShapesTest, MistakesAreRefused) {
  ShapeRegistry registry;
  for (const char* pattern : {"[a", "[a..., b...] -> []", "a b", "3", "[$]", "-> a -> b", "a,"}) {
    EXPECT_ERROR(registry.Add("Warp", pattern), "column") << pattern;
  }
  EXPECT_OK(registry.Add("Warp", "s -> s"));
  EXPECT_ERROR(registry.Add("Warp", "s -> s"), "already");
}

TEST(ExplainShapeTest, NamesWhereAndWhy) {
  const Module module = WithCustomOps(Cat(kWarp, R"(
    axis = Const() {value=int32<>[0]}
    summed = Sum(after, axis)
    found = Where(image)
    indices = Cast(found) {DstT=float}
    rows = Placeholder() {dtype=float, shape=<?, 4>}
    both = ConcatV2(indices, rows, axis))"));
  ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(module.main()));
  const auto explain = [&](std::string_view name) {
    return ToString(ExplainShape(shapes, module.main().Find(name)->output()));
  };
  EXPECT_EQ(explain("size"), "size:0 has shape [2], which is static\n");
  EXPECT_EQ(explain("summed"),
            "summed:0 has shape [*]\n"
            "  the rank is unknown from node 'warp' (Warp): its op has no shape function\n");
  EXPECT_THAT(explain("both"),
              testing::AllOf(testing::HasSubstr("'found' (Where): it depends on the values"),
                             testing::HasSubstr("'rows' (Placeholder): its declared shape")));
}

TEST(ShapesTest, GiveConstantsAndWhatHandlesHold) {
  const Module module = test::Parse(R"(
    x = Placeholder() {dtype=float, shape=<n, 3>}
    dims = Shape(x)
    rank = Rank(x)
    positive = Greater(rank, rank)
    v = VarHandleOp() {dtype=int64, shape=<?, 2>})");
  const auto output = [&](std::string_view name) { return module.main().Find(name)->output(); };
  ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(module.main()));
  EXPECT_EQ(Join(shapes.elements(output("dims"))), "n, 3");
  EXPECT_FALSE(shapes.constant(output("dims")).has_value());
  EXPECT_TRUE(shapes.constant(output("rank")) == Tensor::Scalar(2));
  EXPECT_TRUE(shapes.constant(output("positive")) == Tensor::Scalar(false));
  ASSERT_EQ(shapes.held(output("v")).size(), 1);
  EXPECT_EQ(ToString(shapes.held(output("v"))[0].shape), "[?, 2]");
}

TEST(ShapesTest, AreWrittenForViewers) {
  Module module = test::Parse("x = Placeholder() {dtype=float, shape=<n, 3>}\ny = Neg(x)");
  ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(module.main()));
  ASSERT_OK(WriteOutputShapes(module.main(), shapes));
  EXPECT_EQ(Join(module.main().Find("y")->attr("_output_shapes").shapes()), "[n, 3]");
}

class IncrementalTest : public testing::Test {
 protected:
  const Node& node(std::string_view name) const { return *graph_.Find(name); }
  std::string shape(std::string_view name) const {
    return ShapeText(refiner_.shapes()[node(name).output()]);
  }
  void AddAll() {
    for (const Node& next : graph_.nodes()) ASSERT_OK(refiner_.AddNode(next));
  }

  Module module_ = test::Parse(R"(
    x = Placeholder() {dtype=float, shape=<2, ?>}
    left = Neg(x)
    deeper = Neg(left)
    sum = AddN(x, deeper)
    w = Placeholder() {dtype=float, shape=<3, 4>}
    product = MatMul(sum, w)
    scale = Const() {value=float<1>[2]}
    squared = Square(scale)
    dims = Cast(squared) {DstT=int32}
    noise = RandomUniform(dims) {dtype=float})");
  Graph& graph_ = module_.main();
  ShapeRefiner refiner_{graph_};
};

TEST_F(IncrementalTest, AddsNodesAfterTheirInputs) {
  EXPECT_ERROR(refiner_.AddNode(node("left")), "'x:0' has not been added");
  EXPECT_FALSE(refiner_.GetContext(node("left")).has_value());
  AddAll();
  EXPECT_ERROR(refiner_.AddNode(node("left")), "already");
  const auto context = refiner_.GetContext(node("product")).value_or(ShapeRefiner::Context());
  ASSERT_EQ(context.inputs.size(), 2);
  EXPECT_EQ(ShapeText(context.inputs[0]), "[2, ?]");
  EXPECT_EQ(Join(context.outputs), "[2, 4]");
  EXPECT_EQ(refiner_.graph_version(), kGraphVersion);
  EXPECT_EQ(ShapeRefiner(graph_, {.graph_version = 21}).graph_version(), 21);
}

TEST_F(IncrementalTest, SetShapeMergesAndLasts) {
  EXPECT_ERROR(refiner_.SetShape(node("x").output(), {2, 3}), "has not been added");
  AddAll();
  EXPECT_ERROR(refiner_.SetShape(node("x").output(1), {2, 3}), "no output 1");
  EXPECT_ERROR(refiner_.SetShape(node("x").output(), {5, 3}), "cannot be [5, 3]");
  ASSERT_OK(refiner_.SetShape(node("x").output(), {-1, 3}));
  EXPECT_EQ(shape("x"), "[2, 3]");
  EXPECT_EQ(shape("left"), "[2, ?]");
  ASSERT_OK(graph_.SetAttr(node("x"), "shape", ShapeSpec{7, -1}));
  ASSERT_OK(refiner_.UpdateNode(node("x")));
  EXPECT_EQ(shape("deeper"), "[7, 3]");
}

TEST_F(IncrementalTest, UpdatesWhatAnEditAffects) {
  AddAll();
  EXPECT_FALSE(refiner_.UpdateNode(node("x")).value_or(true));
  ASSERT_OK(graph_.SetAttr(node("x"), "shape", ShapeSpec{5, 3}));
  EXPECT_TRUE(refiner_.UpdateNode(node("x")).value_or(false));
  EXPECT_EQ(shape("product"), "[5, 4]");

  EXPECT_EQ(shape("noise"), "[4]");
  ASSERT_OK(graph_.SetAttr(node("scale"), "value", Tensor::Vector({3.0F})));
  ASSERT_OK(refiner_.UpdateNode(node("scale")));
  EXPECT_EQ(shape("noise"), "[9]");
}

TEST_F(IncrementalTest, AFailedUpdateChangesNothing) {
  AddAll();
  ASSERT_OK(graph_.SetAttr(node("x"), "shape", ShapeSpec{5, 6}));
  EXPECT_ERROR(refiner_.UpdateNode(node("x")), "'product'", "6 and 3");
  EXPECT_EQ(shape("sum"), "[2, ?]");
  ASSERT_OK(graph_.SetAttr(node("w"), "shape", ShapeSpec{6, 1}));
  ASSERT_OK(refiner_.UpdateNodes(std::vector{&node("x"), &node("w")}));
  EXPECT_EQ(shape("product"), "[5, 1]");
}

TEST_F(IncrementalTest, AssumesNothingAboutALoopVariable) {
  AddAll();
  Builder builder(graph_);
  const Output enter =
      builder.Add("enter", Op::kEnter, {node("w").output()}, {{"frame_name", "f"}});
  const Output merge = builder.Add("merge", Op::kMerge, {enter, enter});
  graph_.SetInput(*merge.node, 1, builder.Add("next", Op::kNextIteration, {merge}));
  for (const char* name : {"enter", "merge", "next"}) ASSERT_OK(refiner_.AddNode(node(name)));
  EXPECT_EQ(shape("next"), "[*]");
}

TEST(ShapeRefinerTest, RequiresShapeFunctionsUnlessWaived) {
  const Module module = WithCustomOps(kWarp);
  ShapeRefiner strict(module.main());
  ShapeRefiner lenient(module.main(), {.require_shape_inference_fns = false});
  for (const Node& node : module.main().nodes()) EXPECT_OK(lenient.AddNode(node));
  for (const char* name : {"image", "size"}) ASSERT_OK(strict.AddNode(*module.main().Find(name)));
  EXPECT_ERROR(strict.AddNode(*module.main().Find("warp")), "'warp'", "no shape function");
}

}  // namespace
}  // namespace graft
