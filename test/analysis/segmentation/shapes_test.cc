// Segments as shapes decide them, and what a segment says of itself.
#include <string>
#include <string_view>

#include "analysis/segmentation/helpers.h"
#include "graft/analysis/shape_refiner.h"

namespace graft {
namespace {

using test::Layout;

class ImplicitBatch {
 public:
  // The graph may read the placeholders x and y, and the scalar k.
  ImplicitBatch(std::string_view x, std::string_view y, std::string_view text)
      : module_(test::Parse(Cat("x = Placeholder() {dtype=float, shape=<", x, ">}\n",
                                "y = Placeholder() {dtype=float, shape=<", y, ">}\n",
                                "k = Const() {value=float<>[1]}\n", text))),
        shapes_(*RefineShapes(module_.main())) {}

  absl::StatusOr<Segmentation> Segments(SegmentOptions options = {}) const {
    options.is_candidate = test::IsSupported;
    options.shapes = &shapes_;
    options.use_implicit_batch = true;
    return SegmentGraph(module_.main(), options);
  }

 private:
  Module module_;
  Shapes shapes_;
};

constexpr std::string_view kTwoTowers = "a = Neg(x) \n b = Neg(a) \n c = Neg(y) \n d = Neg(c)";
constexpr std::string_view kBroadcast = "a = Neg(x) \n sum = Add(y, a) \n b = Neg(sum)";

TEST(SegmentShapes, AgreeOnTheBatch) {
  const struct {
    std::string_view x, y, text, expected;
  } cases[] = {
      {"3", "3", kTwoTowers, ""},
      {"*", "2, 3", kTwoTowers, "c d"},
      {"2, 3", "2, 5", kTwoTowers, "a b c d"},
      {"2, 3", "5, 3", kTwoTowers, "a b | c d"},
      {"n, 3", "n, 5", kTwoTowers, "a b c d"},
      {"n, 3", "m, 3", kTwoTowers, "a b | c d"},
      {"?, 3", "?, 3", kTwoTowers, "a b | c d"},
      {"n, 3", "2, 3", kTwoTowers, "a b | c d"},
      {"2, 3", "5, 3", "a = Add(x, k) \n b = Add(y, k)", "k a"},
      {"2, 3", "1, 3", kBroadcast, "a sum b"},
      {"?, 3", "1, 3", kBroadcast, "a sum b"},
      {"2, 5, 3", "5, 3", kBroadcast, "a sum b"},
      {"?, 3", "2, 3", kBroadcast, ""},
      {"n, 3", "m, 3", kBroadcast, "sum b"},
      {"2, 8, 8, 1", "3, 3, 1, 1",
       R"(a = Neg(x)
          sizes = Const() {value=int32<4>[2, 8, 8, 1]}
          g = Conv2DBackpropInput(sizes, y, a) {strides=[1, 1, 1, 1], padding='SAME'})",
       "a sizes g"},
      {"n, 3", "3",
       R"(a = Neg(x) {_tftrt_op_max_batch_size=8}
          b = Neg(a) {_tftrt_op_max_batch_size=8}
          c = Neg(b) {_tftrt_op_max_batch_size=16}
          d = Neg(c))",
       "a b | c d"},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(Layout(ImplicitBatch(each.x, each.y, each.text).Segments()), each.expected)
        << "x: " << each.x << ", y: " << each.y << "\n"
        << each.text;
  }
}

TEST(SegmentShapes, MayExcludeDynamicDimensions) {
  const ImplicitBatch after_add("?, 2", "?, ?", "a = Add(x, k) \n b = Add(y, k) \n c = Neg(b)");
  EXPECT_EQ(Layout(after_add.Segments({.allow_dynamic_non_batch_dim = false})), "k a");
  const ImplicitBatch after_reshape("n, 4", "1", R"(
    a = Neg(x)
    b = Neg(a)
    target = Const() {value=int32<2>[2, -1]}
    r = Reshape(b, target))");
  EXPECT_EQ(Layout(after_reshape.Segments()), "a b target r");
  EXPECT_EQ(Layout(after_reshape.Segments({.allow_dynamic_non_batch_dim = false})), "a b");
}

TEST(SegmentShapes, BoundTheBatch) {
  const ImplicitBatch towers("n, 3", "5, 3", kTwoTowers);
  ASSERT_OK_AND_ASSIGN(const Segmentation segments, towers.Segments({.maximum_batch_size = 4}));
  ASSERT_EQ(Layout(segments), "a b | c d");
  EXPECT_EQ(ToString(*segments[0].batch_size()), "n");
  EXPECT_EQ(segments[0].max_batch_size(), 4);
  EXPECT_EQ(segments[1].max_batch_size(), 5);
}

std::string Describe(const std::vector<SegmentValue>& values) {
  std::string text;
  for (const SegmentValue& each : values)
    Append(text, each.value, "=", each.dtype, each.shape, " ");
  return text;
}

TEST(SegmentShapes, DescribeInputsAndOutputs) {
  const ImplicitBatch graph("n, 3", "1, 3", R"(
    a = Mul(x, x)
    inner = Add(a, y)
    fetched = Less(inner, x) pinned
    e = Atan2(a, a))");
  ASSERT_OK_AND_ASSIGN(const Segmentation segments, graph.Segments());
  ASSERT_EQ(Layout(segments), "a inner fetched");
  EXPECT_EQ(Describe(segments[0].Inputs()), "x:0=float[n, 3] y:0=float[1, 3] ");
  EXPECT_EQ(Describe(segments[0].Outputs()), "a:0=float[n, 3] fetched:0=bool[n, 3] ");
}

}  // namespace
}  // namespace graft
