#include "graft/rewrite/driver.h"

#include "graft/ir/verifier.h"
#include "helpers/expect.h"
#include "helpers/random_program.h"

namespace graft::test {
namespace {

RewriteRule Cancel(Op op) {
  const Pattern x;
  return {"cancel", Pattern(op, {Pattern(op, {x})}),
          [=](const Match& match, Builder&) { return match[x]; }};
}

// x - y becomes x + -y.
RewriteRule ExpandSub() {
  const Pattern x;
  const Pattern y;
  return {"expand-sub", Pattern(Op::kSub, {x, y}), [=](const Match& match, Builder& builder) {
            return builder.Add("sum", Op::kAddV2,
                               {match[x], builder.Add("minus", Op::kNeg, {match[y]})});
          }};
}

TEST(DriverTest, ReachesAFixedPointAndHandsOverNamesDevicesAndWaits) {
  Module module = Parse(R"(
    a = Placeholder() {dtype=float}
    b = Placeholder() {dtype=float}
    ready = NoOp()
    minus_b = Neg(b)
    y = Sub(a, minus_b, ^ready) on '/device:CPU:0' pinned
    done = NoOp(^y)
  )");
  EXPECT_EQ(ApplyRewrites(module.main(), {Cancel(Op::kNeg), ExpandSub()}).value_or(-1), 2);
  EXPECT_TRUE(Matches(module, R"(
    a = Placeholder() {dtype=float}
    b = Placeholder() {dtype=float}
    ready = NoOp()
    minus = Identity(b, ^ready) on '/device:CPU:0'
    y = AddV2(a, minus, ^ready) on '/device:CPU:0' pinned
    done = NoOp(^y)
  )"));
}

TEST(DriverTest, RetriesWhenANodeIsDownToOneUse) {
  Module module = Parse(R"(
    a = Placeholder() {dtype=float}
    minus = Neg(a)
    size = Abs(minus) pinned
    back = Neg(minus) pinned
  )");
  const Pattern x;
  const RewriteRule rules[] = {
      {"abs", Pattern(Op::kAbs, {Pattern(Op::kNeg, {x}).WithOneUse()}),
       [&](const Match& match, Builder& builder) { return builder.Add("", Op::kAbs, {match[x]}); }},
      Cancel(Op::kNeg)};
  EXPECT_EQ(ApplyRewrites(module.main(), rules).value_or(-1), 2);
  EXPECT_TRUE(Matches(module, R"(
    a = Placeholder() {dtype=float}
    size = Abs(a) pinned
    back = Identity(a) pinned
  )"));
}

TEST(DriverTest, DoesNotReachThroughAPinnedNode) {
  Module module = Parse("a = Placeholder() {dtype=float}\n b = Neg(a) pinned\n c = Neg(b)");
  EXPECT_EQ(ApplyRewrites(module.main(), Cancel(Op::kNeg)).value_or(-1), 0);
}

TEST(DriverTest, NamesAFaultyRuleAndLeavesAValidGraph) {
  const Pattern x;
  const struct {
    std::function<Output(const Match&, Builder&)> rewrite;
    std::string_view message;
  } cases[] = {
      {[&](const Match& m, Builder& b) { return b.Add("n", Op::kNeg, {m[x]}); }, "still apply"},
      {[&](const Match& m, Builder& b) { return b.Add("n", Op::kSize, {m[x]}); }, "float by int32"},
      {[&](const Match& m, Builder& b) { return b.Add("n", Op::kLogicalNot, {m[x]}); }, "bool"},
      {[](const Match& m, Builder& b) { return b.Identity("n", m.root().output()); },
       "reads the node"},
  };
  for (const auto& [rewrite, message] : cases) {
    constexpr std::string_view kGraph = "a = Placeholder() {dtype=float}\n b = Neg(a)";
    Module module = Parse(kGraph);
    EXPECT_ERROR(ApplyRewrites(module.main(), {"bad", Pattern(Op::kNeg, {x}), rewrite}),
                 "rule 'bad'", "'b'", message);
    EXPECT_TRUE(Matches(module, kGraph));
  }
}

TEST(DriverTest, KeepsLoopsArmsAndEffectsIntact) {
  const Pattern x;
  const RewriteRule rules[] = {
      ExpandSub(),
      {"size", Pattern(Op::kSize, {x}),
       [](const Match&, Builder& b) { return b.Const("one", Tensor::Scalar(1)); }},
      {"identity", Pattern(Op::kIdentity, {x}), [&](const Match& m, Builder&) { return m[x]; }},
      {"neg", Pattern(Op::kNeg, {x}), [&](const Match& m, Builder& b) {
         return b.Add("times", Op::kMul, {m[x], b.Const("minus_one", Tensor::Scalar(-1))});
       }}};
  int64_t total = 0;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    Module module = RandomProgram::Make(seed);
    const RunOptions inputs = RandomProgram::Inputs(static_cast<int>(seed % 4));
    ASSERT_OK_AND_ASSIGN(const RunResult want, Interpret(module.main(), inputs));
    ASSERT_OK_AND_ASSIGN(const int64_t count, ApplyRewrites(module.main(), rules));
    total += count;
    ASSERT_OK(Verify(module));
    ASSERT_OK_AND_ASSIGN(const RunResult got, Interpret(module.main(), inputs));
    ASSERT_EQ(got, want) << seed;
  }
  EXPECT_GT(total, 200);
}

}  // namespace
}  // namespace graft::test
