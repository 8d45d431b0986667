#include "graft/analysis/overview.h"

#include "helpers/expect.h"

namespace graft {
namespace {

using testing::ElementsAre;

TEST(Overview, GuessesOutputsAndCountsWhatTheModelHolds) {
  const Module module = test::Parse(R"(
    func f(x: float) {
      table = Const() {value=double<10>[1]}
      y = Vendor(x)
    }
    x = Placeholder() {dtype=float}
    w = VariableV2() {dtype=float, shape=<4, 2>}
    zeros = Const() {value=float<4, 2>[]}
    init = Assign(w, zeros)
    weight_norm = L2Loss(w)
    logits = MatMul(x, w)
    train = AssignSub(w, logits)
    tag = Const() {value=string<>['loss']}
    summary = ScalarSummary(tag, logits)
    probabilities = Softmax(logits)
  )");
  ASSERT_OK_AND_ASSIGN(const Overview overview, Summarize(module));
  EXPECT_EQ(Join(overview.inputs), "x:0");
  EXPECT_EQ(Join(overview.likely_outputs), "probabilities:0");
  EXPECT_EQ(overview.num_nodes, 13);
  EXPECT_EQ(overview.op_counts.at("Const"), 3);
  EXPECT_THAT(overview.unknown_ops, ElementsAre("Vendor"));
  EXPECT_EQ(overview.constant_bytes, 80 + 32 + 4);
  EXPECT_EQ(overview.variable_bytes, 32);
}

TEST(Overview, DeclaredResultsNeedNoGuess) {
  const Module module =
      test::Parse("x = _Arg() {T=float, index=0}\ny = Neg(x)\nunread = Abs(x)\nreturn y");
  EXPECT_EQ(Join(Summarize(module)->likely_outputs), "y:0");
}

}  // namespace
}  // namespace graft
