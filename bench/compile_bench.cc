// How long CompileGraph takes.
#include "graft/compile/compile_graph.h"
#include "graft/passes/init_graph.h"
#include "models.h"

namespace graft::bench {
namespace {

void Compile(benchmark::State& state) {
  Module module = Network(state.range(0));
  Check(InitGraph(module, Endpoints(/*batch=*/8)));
  for (auto _ : state) benchmark::DoNotOptimize(Checked(CompileGraph(module, {})));
  ReportTimePerNode(state);
}
BENCHMARK(Compile)->Arg(100)->Arg(1000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace graft::bench
