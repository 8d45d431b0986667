#include "graft/passes/builtin_passes.h"
#include "helpers/expect.h"

namespace graft {
namespace {

TEST(BuiltinPasses, AnAnalysisKeepsItsOptionsWhenItIsComputedAgain) {
  Module module = test::Parse(R"(
    x = Placeholder() {dtype=float, shape=<2, 3>}
    a = Neg(x)
    b = Abs(a)
    c = Erf(b)
    dead = Tanh(c)
    deader = Tanh(dead)
  )");
  const std::vector<std::string> unsupported = {"Erf", "Placeholder"};
  const PassRegistry passes =
      BuiltinPasses({.config = {.feeds = {{"x"}}, .fetches = {{"c"}}},
                     .segment = {.is_candidate = CandidateTest::AllOpsBut(unsupported),
                                 .use_implicit_batch = true}});
  Analyses analyses;
  ASSERT_OK(passes.Pipeline("segment,refine-shapes")->Run(module, analyses));
  ASSERT_OK_AND_ASSIGN(const Segmentation* before, analyses.Get<Segmentation>(module.main()));
  ASSERT_EQ(before->size(), 2);
  EXPECT_EQ(ToString((*before)[0].Inputs()[0].shape), "[2, 3]");

  ASSERT_OK(passes.Pipeline("prune")->Run(module, analyses));
  ASSERT_OK_AND_ASSIGN(const Segmentation* after, analyses.Get<Segmentation>(module.main()));
  ASSERT_EQ(after->size(), 1);
  EXPECT_EQ((*after)[0].nodes().size(), 2);
}

TEST(BuiltinPasses, PruneSaysWhenAFeedHasANewName) {
  Module module =
      test::Parse("x = Placeholder() {dtype=float}\nparts = Unpack(x) {num=2}\ny = Neg(parts:1)");
  std::string heard;
  const auto listen = [&](std::string_view note) { heard += note; };
  ASSERT_OK(PassManager()
                .Add(PrunePass({.feeds = {{"parts:1"}}, .fetches = {{"y"}}}, listen))
                .Run(module));
  EXPECT_EQ(heard, "feed 'parts_fed_1' in place of 'parts:1'");
}

}  // namespace
}  // namespace graft
