// Building and editing a graph node by node, and the cost of the PassManager itself.
#include "graft/analysis/shape_refiner.h"
#include "graft/ir/builder.h"
#include "graft/ir/verifier.h"
#include "graft/pass_manager.h"
#include "models.h"

namespace graft::bench {
namespace {

void Build(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(Tangle(state.range(0)));
  ReportTimePerNode(state);
}
BENCHMARK(Build)->Apply(SmallToLarge);

void ReplaceEveryNode(benchmark::State& state) {
  Module module = Tangle(state.range(0));
  for (auto _ : state) {
    const std::unique_ptr<Graph> graph = module.CopyGraph(module.main());
    Builder builder(*graph);
    for (const Node& node : graph->nodes()) {
      if (node.num_inputs() != 2) continue;
      graph->Replace(node, *builder.Add("new", Op::kMinimum, {node.input(0), node.input(1)}).node);
    }
  }
  ReportTimePerNode(state);
}
BENCHMARK(ReplaceEveryNode)->Apply(SmallToLarge)->Iterations(3);  // Copies are never freed.

void VerifyModule(benchmark::State& state) {
  const Module module = Network(state.range(0));
  for (auto _ : state) Check(Verify(module));
  ReportTimePerNode(state);
}
BENCHMARK(VerifyModule)->Apply(SmallToLarge);

void RefineNodeByNode(benchmark::State& state) {
  const Module module = Network(state.range(0));
  for (auto _ : state) {
    ShapeRefiner refiner(module.main());
    for (const Node& node : module.main().nodes()) Check(refiner.AddNode(node));
  }
  ReportTimePerNode(state);
}
BENCHMARK(RefineNodeByNode)->Apply(SmallToLarge);

// Its time must not grow with the graph.
void RefineAfterAnEdit(benchmark::State& state) {
  Module module = Network(state.range(0));
  Graph& graph = module.main();
  ShapeRefiner refiner(graph);
  for (const Node& node : graph.nodes()) Check(refiner.AddNode(node));
  const Node& edited = *graph.Find("product");
  bool transposed = false;
  for (auto _ : state) {
    transposed = !transposed;
    Check(graph.SetAttr(edited, "transpose_b", transposed));
    Check(refiner.UpdateNode(edited).status());
  }
}
BENCHMARK(RefineAfterAnEdit)->Apply(SmallToLarge);

void TenEmptyPasses(benchmark::State& state) {
  Module module = Network(100);
  PassManager pipeline;
  for (int i = 0; i < 10; ++i) {
    pipeline.Add(MakePass("empty", "", [](Module&, Analyses&) { return absl::OkStatus(); }));
  }
  for (auto _ : state) Check(pipeline.Run(module));
}
BENCHMARK(TenEmptyPasses);

}  // namespace
}  // namespace graft::bench
