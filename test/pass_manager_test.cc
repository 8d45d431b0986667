#include "graft/pass_manager.h"

#include <sstream>

#include "graft/instrumentation.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using testing::ElementsAre;

constexpr std::string_view kModel = R"(
  func f(x: float) {
    unused = Neg(x)
    return x
  }
  x = Placeholder() {dtype=float}
  y = f(x)
)";

template <bool kDeep>
struct NodeCount {
  static constexpr bool kLooksIntoFunctions = kDeep;
  static absl::StatusOr<NodeCount> Compute(const Graph& graph, Analyses& /*analyses*/) {
    return NodeCount{graph.num_nodes()};
  }

  size_t value = 0;
};
using LocalCount = NodeCount<false>;
using DeepCount = NodeCount<true>;

class DropUnused final : public GraphPass {
 public:
  std::string_view name() const override { return "drop-unused"; }

  absl::Status Run(Graph& graph, Analyses& /*analyses*/) const override {
    if (const Node* unused = graph.Find("unused")) graph.Erase(*unused);
    return absl::OkStatus();
  }
};

std::shared_ptr<const Pass> Disconnect() {
  return MakePass("disconnect", "", [](Module& module, Analyses&) {
    module.main().SetInput(*module.main().Find("y"), 0, {});
    return absl::OkStatus();
  });
}

TEST(PassManager, AGraphPassVisitsCalleesFirst) {
  Module module = test::Parse(kModel);
  std::vector<std::string_view> visited;
  PassManager pipeline;
  pipeline.Add(MakeGraphPass("visit", "", [&](Graph& graph, Analyses&) {
    visited.push_back(graph.function_name());
    return absl::OkStatus();
  }));
  ASSERT_OK(pipeline.Run(module));
  EXPECT_THAT(visited, ElementsAre("f", ""));
}

TEST(PassManager, StopsAtAnErrorAndNamesThePass) {
  Module module = test::Parse(kModel);
  PassManager pipeline;
  pipeline.Add(MakePass("grumpy", "", [](Module&, Analyses&) { return NotFound("no luck"); }))
      .Add(DropUnused());
  EXPECT_EQ(pipeline.Run(module), absl::NotFoundError("grumpy: no luck"));
  EXPECT_TRUE(test::Matches(module, kModel));
}

TEST(PassManager, VerificationBlamesThePassThatBrokeTheModule) {
  Module module = test::Parse(kModel);
  VerifyEachPass verifier;
  PassManager pipeline;
  pipeline.Watch(verifier).Add(DropUnused()).Add(Disconnect());
  EXPECT_ERROR(pipeline.Run(module), "disconnect: it broke the module", "'y'");
  EXPECT_ERROR(pipeline.Run(module), "drop-unused: it was given a broken module");
}

TEST(PassManager, DumpsOnlyAfterAChangeAndTimesEveryPass) {
  Module module = test::Parse(kModel);
  std::ostringstream dump;
  DumpAfterChange dumper(dump);
  PassTimer timer;
  ASSERT_OK(
      PassManager().Watch(dumper).Watch(timer).Add(DropUnused()).Add(DropUnused()).Run(module));
  EXPECT_EQ(dump.str(), "# after drop-unused\n" + Print(module));
  ASSERT_EQ(timer.timings().size(), 2);
  EXPECT_EQ(timer.timings()[1].pass, "drop-unused");
}

TEST(PassRegistry, BuildsAPipelineFromNames) {
  PassRegistry registry;
  registry.Add(DropUnused()).Add(Disconnect()).Add(DropUnused());
  EXPECT_EQ(registry.passes().size(), 2);
  ASSERT_OK_AND_ASSIGN(const PassManager pipeline, registry.Pipeline("drop-unused, disconnect,"));
  ASSERT_EQ(pipeline.passes().size(), 2);
  EXPECT_EQ(pipeline.passes()[1]->name(), "disconnect");
  EXPECT_TRUE(registry.Pipeline("")->passes().empty());
  EXPECT_ERROR(registry.Pipeline("drop_unused"), "did you mean 'drop-unused'");
  EXPECT_ERROR(registry.Pipeline("other"), "the passes are disconnect, drop-unused");
}

TEST(Analyses, AResultIsKeptUntilWhatItReadChanges) {
  Module module = test::Parse(kModel);
  Graph& graph = module.main();
  Analyses analyses;
  const LocalCount* local = *analyses.Get<LocalCount>(graph);
  const DeepCount* deep = *analyses.Get<DeepCount>(graph);
  EXPECT_EQ(*analyses.Get<DeepCount>(graph), deep);

  ASSERT_OK(DropUnused().RunOnModule(module, analyses));
  EXPECT_EQ(*analyses.Get<LocalCount>(graph), local);
  EXPECT_NE(*analyses.Get<DeepCount>(graph), deep);

  graph.Erase(*graph.Find("y"));
  EXPECT_EQ((*analyses.Get<LocalCount>(graph))->value, 1);
  EXPECT_EQ(local->value, 2);  // Outdated, but still readable.
}

TEST(Analyses, AResultKeepsAliveTheOnesThatItWasComputedFrom) {
  const Module module = test::Parse(kModel);
  Analyses analyses;
  const LocalCount* input = nullptr;
  analyses.Define<DeepCount>([&](const Graph& graph, Analyses& all) -> absl::StatusOr<DeepCount> {
    GRAFT_ASSIGN_OR_RETURN(input, all.Get<LocalCount>(graph));
    return DeepCount{10 * input->value};
  });
  EXPECT_EQ((*analyses.Get<DeepCount>(module.main()))->value, 20);

  analyses.Define<LocalCount>([](const Graph&, Analyses&) { return LocalCount{7}; });
  EXPECT_EQ((*analyses.Get<LocalCount>(module.main()))->value, 7);
  analyses.DropOutdated();
  EXPECT_EQ(input->value, 2);
}

}  // namespace
}  // namespace graft
