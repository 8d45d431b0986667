// Loading and saving.
#include "graft/io/dot.h"
#include "graft/io/graph_def.h"
#include "graft/io/saved_model.h"
#include "graft/passes/freeze.h"
#include "models.h"

namespace graft::bench {
namespace {

void TextSizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(100)->Arg(10'000)->Unit(benchmark::kMicrosecond);
}

void Load(benchmark::State& state, MakeModel make, const char* file_name) {
  const std::string path = ScratchPath(file_name);
  Check(SaveGraphDef(make(state.range(0)), path));
  for (auto _ : state) benchmark::DoNotOptimize(Checked(LoadGraphDef(path)));
  ReportTimePerNode(state);
}
BENCHMARK_CAPTURE(Load, network, Network, "model.pb")->Apply(SmallToLarge);
BENCHMARK_CAPTURE(Load, tangle, Tangle, "model.pb")->Apply(SmallToLarge);
BENCHMARK_CAPTURE(Load, text, Network, "model.pbtxt")->Apply(TextSizes);

void Save(benchmark::State& state, MakeModel make, GraphDefFormat format) {
  const Module module = make(state.range(0));
  for (auto _ : state) benchmark::DoNotOptimize(Checked(SerializeGraphDef(module, format)));
  ReportTimePerNode(state);
}
BENCHMARK_CAPTURE(Save, network, Network, GraphDefFormat::kBinary)->Apply(SmallToLarge);
BENCHMARK_CAPTURE(Save, tangle, Tangle, GraphDefFormat::kBinary)->Apply(SmallToLarge);
BENCHMARK_CAPTURE(Save, text, Network, GraphDefFormat::kText)->Apply(TextSizes);

void LoadAndFreezeSavedModel(benchmark::State& state) {
  for (auto _ : state) {
    Model model = Checked(LoadModel(GRAFT_TEST_DATA "/saved_models/module_two_signatures"));
    const Config config = Checked(SignatureConfig(model, model.signatures.front().name));
    Check(Freeze(model.module, {model.saved_state, model.init_op, model.restore_op}, config)
              .status());
  }
}
BENCHMARK(LoadAndFreezeSavedModel)->Unit(benchmark::kMicrosecond);

void Draw(benchmark::State& state) {
  const Module module = Network(state.range(0));
  for (auto _ : state) benchmark::DoNotOptimize(ToDot(module.main()));
  ReportTimePerNode(state);
}
BENCHMARK(Draw)->Apply(SmallToLarge);

}  // namespace
}  // namespace graft::bench
