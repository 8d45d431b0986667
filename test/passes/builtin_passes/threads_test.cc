// What the manual promises about threads. CI also runs these under ThreadSanitizer.
#include <thread>

#include "graft/io/graph_def.h"
#include "graft/passes/builtin_passes.h"
#include "helpers/expect.h"

namespace graft {
namespace {

constexpr char kModelPath[] = GRAFT_TEST_DATA "/../../docs/examples/classifier.pbtxt";

// Runs `work` on several threads at once, and expects them all to say the same.
void ExpectAgreement(const std::function<absl::StatusOr<std::string>()>& work) {
  std::vector<absl::StatusOr<std::string>> answers(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (absl::StatusOr<std::string>& answer : answers)
      threads.emplace_back([&] { answer = work(); });
  }
  ASSERT_OK(answers[0]);
  EXPECT_THAT(answers, testing::Each(answers[0]));
}

TEST(Threads, EachMayEditItsOwnModuleThroughOnePipeline) {
  const Config config = {.feeds = {{"image"}, {"top_count"}}, .fetches = {{"top:1"}}};
  ASSERT_OK_AND_ASSIGN(
      const PassManager pipeline,
      BuiltinPasses({.config = config})
          .Pipeline("init-graph,rearrange-args,fold-constants,cse,dce,refine-shapes,"
                    "const-analysis,segment,encapsulate"));
  ExpectAgreement([&]() -> absl::StatusOr<std::string> {
    GRAFT_ASSIGN_OR_RETURN(Module module, LoadGraphDef(kModelPath));
    GRAFT_RETURN_IF_ERROR(pipeline.Run(module));
    return SerializeGraphDef(module);
  });
}

TEST(Threads, AllMayReadOneModuleWhoseFunctionsAreNotYetBuilt) {
  ASSERT_OK_AND_ASSIGN(const Module module, LoadGraphDef(kModelPath));
  ASSERT_EQ(module.FindFunction("dense_layer")->built_body(), nullptr);
  ExpectAgreement([&]() -> absl::StatusOr<std::string> {
    const Graph& graph = module.main();
    GRAFT_ASSIGN_OR_RETURN(const std::string bytes, SerializeGraphDef(module));
    GRAFT_ASSIGN_OR_RETURN(const Shapes shapes, RefineShapes(graph));
    GRAFT_ASSIGN_OR_RETURN(const ConstAnalysis constants, BackwardsConstAnalysis(graph));
    GRAFT_ASSIGN_OR_RETURN(const Segmentation segments, SegmentGraph(graph, {.shapes = &shapes}));
    return Cat(bytes, shapes[*graph.GetOutput("top:1")], constants.Nodes().size(), segments.size(),
               Print(module));
  });
}

TEST(Threads, AllMayReadOneResult) {
  ASSERT_OK_AND_ASSIGN(const Module module, LoadGraphDef(kModelPath));
  ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(module.main()));
  ExpectAgreement([&] {
    std::string text;
    for (const Node& node : module.main().nodes()) {
      Append(text, ExplainShape(shapes, node.output()),
             shapes.Body(node).has_value() ? "body" : "");
    }
    return text;
  });
}

}  // namespace
}  // namespace graft
