#include "graft/rewrite/matcher.h"

#include "helpers/expect.h"

namespace graft::test {
namespace {

class MatcherTest : public testing::Test {
 protected:
  Output At(std::string_view name) const { return module_.main().GetOutput(name).value(); }

  const Module module_ = Parse(R"(
    a = Placeholder() {dtype=float}
    b = Placeholder() {dtype=float}
    product = Mul(a, b)
    difference = Sub(product, b)
    dot = MatMul(difference, difference) {transpose_b=true}
    awaited = Neg(dot)
    last = Abs(awaited, ^awaited)
  )");
  const Pattern x_;
  const Pattern y_;
};

TEST_F(MatcherTest, BacktracksIntoACommutativeOp) {
  const Pattern product(Op::kMul, {x_, y_});
  const std::optional<Match> match = Pattern(Op::kSub, {product, x_}).MatchAt(At("difference"));
  ASSERT_TRUE(match);
  EXPECT_EQ((*match)[x_], At("b"));
  EXPECT_EQ((*match)[y_], At("a"));
  EXPECT_THAT(match->nodes(), testing::ElementsAre(At("difference").node, At("product").node));
  EXPECT_FALSE(Pattern(Op::kSub, {x_, product}).MatchAt(At("difference")));
}

TEST_F(MatcherTest, ARepeatedCaptureIsOneValue) {
  EXPECT_TRUE(Pattern("MatMul", {x_, x_}).MatchAt(At("dot")));
  EXPECT_FALSE(Pattern(Op::kMul, {x_, x_}).MatchAt(At("product")));
  EXPECT_FALSE(Pattern(Op::kMul, {x_}).MatchAt(At("product")));
}

TEST_F(MatcherTest, TestsAttributesWithTheirDefaults) {
  const Pattern dot(Op::kMatMul);
  EXPECT_TRUE(dot.WithAttr("transpose_a", false).WithAttr("transpose_b", true).MatchAt(At("dot")));
  EXPECT_FALSE(dot.WithAttr("transpose_b", false).MatchAt(At("dot")));
}

TEST_F(MatcherTest, OneUseCountsEdgesOfBothKinds) {
  EXPECT_TRUE(x_.WithOneUse().MatchAt(At("product")));
  for (const std::string_view name : {"difference", "awaited", "last"}) {
    EXPECT_FALSE(x_.WithOneUse().MatchAt(At(name))) << name;
  }
}

}  // namespace
}  // namespace graft::test
