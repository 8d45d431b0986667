// Each pass through the C++ API, on a module that is loaded afresh outside the timed part.
#include <optional>

#include "graft/io/graph_def.h"
#include "graft/passes/builtin_passes.h"
#include "graft/rewrite/driver.h"
#include "models.h"

namespace graft::bench {
namespace {

constexpr char kFivePasses[] = "init-graph,rearrange-args,refine-shapes,const-analysis,segment";

absl::Status FuseDenseLayers(Graph& graph, Analyses& /*analyses*/) {
  const Pattern x, weights, bias;
  const Pattern sum(Op::kBiasAdd, {Pattern(Op::kMatMul, {x, weights}).WithOneUse(), bias});
  const auto fuse = [&](const Match& match, Builder& builder) {
    return builder.Add("dense", Op::kInternalFusedMatMul, {match[x], match[weights], match[bias]});
  };
  return ApplyRewrites(graph, {"fuse", Pattern(Op::kRelu, {sum.WithOneUse()}), fuse}).status();
}

void Run(benchmark::State& state, MakeModel make, const char* passes) {
  const SharedBytes file = SharedBytes::Own(Checked(SerializeGraphDef(make(state.range(0)))));
  const PassManager pipeline =
      Checked(BuiltinPasses({.config = Endpoints(), .segment = {.is_candidate = IsSupported}})
                  .Add(MakeGraphPass("fuse", "", FuseDenseLayers))
                  .Pipeline(passes));
  std::optional<Module> module;
  for (auto _ : state) {
    state.PauseTiming();
    module = Checked(ParseGraphDef(file));
    Check(PinEndpoints(module->main(), Endpoints()));
    state.ResumeTiming();
    Check(pipeline.Run(*module));
  }
  ReportTimePerNode(state);
}

// Loading takes longer than most passes, so a short run keeps the whole within minutes.
void Briefly(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(SmallToLarge)->MinTime(0.1);
}

BENCHMARK_CAPTURE(Run, five_passes, Network, kFivePasses)->Apply(Briefly);
BENCHMARK_CAPTURE(Run, five_passes_tangle, Tangle, kFivePasses)->Apply(Briefly);
BENCHMARK_CAPTURE(Run, five_passes_v1, V1ControlFlow, kFivePasses)->Apply(Briefly);
BENCHMARK_CAPTURE(Run, five_passes_calls, Calls, kFivePasses)->Apply(Briefly);
BENCHMARK_CAPTURE(Run, init_graph, Network, "init-graph")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, prune, Tangle, "prune")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, functionalize, V1ControlFlow, "functionalize")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, inline_calls, Calls, "inline")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, rearrange_args, Calls, "rearrange-args")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, refine_shapes, Network, "refine-shapes")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, refine_shapes_v1, V1ControlFlow, "refine-shapes")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, write_shapes, Network, "write-shapes")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, const_analysis, Network, "const-analysis")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, segment, Network, "segment")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, segment_tangle, Tangle, "segment")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, encapsulate, Network, "encapsulate")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, fold_constants, Network, "fold-constants")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, rewrite, Network, "fuse")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, cse, Tangle, "cse")->Apply(Briefly);
BENCHMARK_CAPTURE(Run, dce, Tangle, "dce")->Apply(Briefly);

}  // namespace
}  // namespace graft::bench
