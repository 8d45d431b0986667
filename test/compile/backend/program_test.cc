// Layouts and the builder.
#include <set>
#include <utility>

#include "compile/backend/trial.h"
#include "helpers/expect.h"

namespace graft::compile {
namespace {

using ::testing::ElementsAre;

// Some of the elements [0, count), as a view might pick them.
Layout RandomLayout(Trial& random, int64_t count) {
  Sizes sizes;
  for (int64_t left = count; left > 1;) {
    const int64_t size = random.Pick(2, left);
    if (left % size != 0) continue;
    sizes.push_back(size);
    left /= size;
  }
  const Sizes strides = RowMajorStrides(sizes);
  Layout::Digits digits;
  int64_t offset = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    Layout::Digit digit = {sizes[i], strides[i]};
    const int64_t change = random.Pick(0, 7);
    if (change == 0) digit.stride = 0;
    if (change == 1) digit.size -= 1;
    if (change == 2) offset += (digit.size - 1) * std::exchange(digit.stride, -digit.stride);
    digits.insert(digits.begin() + random.Pick(0, std::ssize(digits)), digit);
  }
  return Layout(digits, offset);
}

TEST(LayoutTest, OperationsAgreeWithTheirDefinitions) {
  Trial random;
  int composed = 0;
  int inverted = 0;
  for (int round = 0; round < 1000; ++round) {
    const Layout second = RandomLayout(random, 72);
    const Layout first = RandomLayout(random, second.count());
    const std::optional<Layout> both = first.Then(second);
    const std::optional<Layout> inverse = first.Inverse();
    std::set<int64_t> seen;
    for (int64_t p = 0; p < first.count(); ++p) {
      ASSERT_TRUE(!both || both->At(p) == second.At(first.At(p)));
      ASSERT_TRUE(!inverse || inverse->At(first.At(p)) == p);
      ASSERT_TRUE(seen.insert(first.At(p)).second || first.MayRepeat());
    }
    composed += both.has_value();
    inverted += inverse.has_value();
  }
  EXPECT_GT(composed, 300);
  EXPECT_GT(inverted, 200);
}

TEST(LayoutTest, ANestRefusesCutsThatCross) {
  Nest nest(12);
  EXPECT_TRUE(nest.Admit(Layout({3, 4}, {1, 3})));
  EXPECT_FALSE(nest.Admit(Layout({4, 3}, {1, 4})));
  EXPECT_TRUE(nest.Admit(Layout({6, 2}, {0, 1})));
  EXPECT_THAT(nest.sizes(), ElementsAre(3, 2, 2));
}

TEST(BuilderTest, ViewsCompose) {
  Trial t;
  const Value x = t.Input({2, 3, 4});
  const Value flat = t.Reshape(t.Transpose(x, {2, 0, 1}), {24});
  EXPECT_EQ(t.Transpose(t.Reshape(flat, {4, 2, 3}), {1, 2, 0}), x);
}

TEST(BuilderTest, PadsCropsAndSpreads) {
  Trial t;
  const Value x = t.Feed(DataType::kFloat, {3}, {1, 2, 3});
  const Value nine = t.Splat(DataType::kFloat, 9);
  t.Keep(t.Pad(x, nine, {{.low = 2, .high = -1}}));
  t.Keep(t.Pad(x, nine, {{.low = -1, .high = 1, .interior = 1}}));
  t.Keep(t.ReduceWindow(Opcode::kAdd, x, {{.size = 2, .dilation = 2, .pad_low = 1}}));
  const Outcome outcome = t.Interpreted();
  EXPECT_THAT(outcome.results[0], ElementsAre(9, 9, 1, 2));
  EXPECT_THAT(outcome.results[1], ElementsAre(9, 2, 9, 3, 9));
  EXPECT_THAT(outcome.results[2], ElementsAre(2, 4));
}

// The definition of a transpose: <Convolution(x), y> = <x, TransposedConvolution(y)>.
TEST(BuilderTest, TransposedConvolutionIsTheAdjoint) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    Trial t(seed);
    Window window(2);
    for (WindowAxis& axis : window)
      axis = {1, t.Pick(1, 3), t.Pick(1, 2), t.Pick(0, 3), t.Pick(0, 2)};
    const Value x = t.Input({1, 7, 6, 4});
    const Value filter = t.Input({t.Pick(1, 4), t.Pick(1, 3), 2 * t.Pick(1, 2), 2});
    const Value forward = t.Convolution(x, filter, window);
    const Value y = t.Input(forward->sizes);
    const auto dot = [&](Value a, Value b) {
      return t.Reduce(Opcode::kAdd, t.Binary(Opcode::kMul, a, b), {0, 1, 2, 3});
    };
    t.Keep(dot(forward, y));
    t.Keep(dot(x, t.TransposedConvolution(y, filter, window, x->sizes)));
    const Outcome outcome = t.Interpreted();
    EXPECT_NEAR(outcome.results[0][0], outcome.results[1][0], 1e-4) << "seed " << seed;
  }
}

TEST(BuilderTest, LiftsInvariantsOutOfLoopsUnlessTheyCanFail) {
  Trial t;
  const Value x = t.Input({4});
  const Value index = t.Input({}, DataType::kInt32);
  t.OpenBlock({}, /*is_loop=*/true);
  EXPECT_EQ(t.Unary(Opcode::kExp, x)->depth, 0);
  EXPECT_EQ(t.Gather(x, index)->depth, 1);
  t.OpenBlock({}, /*is_loop=*/false);
  EXPECT_EQ(t.Unary(Opcode::kExp, x)->depth, 2);
}

TEST(BuilderTest, ReportsOperandsThatDoNotFit) {
  Trial t;
  const Value x = t.Input({2, 3});
  const auto mistake = [&](Value /*stand_in*/) { return t.TakeStatus(); };
  EXPECT_ERROR(mistake(t.Reshape(x, {5})), "size");
  EXPECT_ERROR(mistake(t.Binary(Opcode::kAdd, x, t.Input({2}))), "broadcast");
  EXPECT_ERROR(mistake(t.Binary(Opcode::kAnd, x, x)), "types");
  EXPECT_ERROR(mistake(t.Transpose(x, {1, 1})), "repeated");
  EXPECT_ERROR(mistake(t.Slice(x, {0, 1}, {2, 2}, {1, 2})), "out of range");
  EXPECT_ERROR(mistake(t.MatMul(x, x)), "matrices");
  EXPECT_ERROR(mistake(t.Broadcast(x, {kMaxElements, 2, 3})), "too many");
  EXPECT_OK(mistake(t.Reshape(x, {6})));
}

}  // namespace
}  // namespace graft::compile
