// Loads a graph and runs every pass on it. A pass may refuse a graph, but one that succeeds on a
// valid graph must leave a valid one, which saves and loads again.
#include <vector>

#include "fuzz/fuzz.h"
#include "graft/io/graph_def.h"
#include "graft/ir/verifier.h"
#include "graft/passes/builtin_passes.h"

namespace graft::fuzz {
namespace {

// Feeds the Placeholders, and fetches what nothing reads.
Config GuessConfig(const Graph& graph) {
  Config config;
  for (const Node& node : graph.nodes()) {
    if (IsPlaceholder(node.op())) {
      config.feeds.push_back({std::string(node.name())});
    } else if (node.num_outputs() > 0 && !node.has_data_uses()) {
      config.fetches.push_back({std::string(node.name())});
    }
  }
  return config;
}

// Zeros for each variable.
ModelState GuessState(const Graph& graph) {
  ModelState state;
  for (const Node& node : graph.nodes()) {
    if (!IsVariable(node.op())) continue;
    Sizes sizes;
    for (const DimSpec& dim : node.attr("shape").shape().dims()) sizes.push_back(dim.size);
    const absl::StatusOr<Tensor> zeros = Tensor::View(node.attr("dtype").type(), sizes, {}, {});
    if (!zeros.ok()) continue;
    state.saved_state.push_back(
        {std::string(node.name()), [value = *zeros] { return std::vector{value}; }});
  }
  return state;
}

void Run(std::string_view input, std::string_view pipeline) {
  absl::StatusOr<Module> module = ParseGraphDef(input);
  if (!module.ok()) return;
  const bool was_valid = Verify(*module).ok();
  const PassRegistry registry =
      BuiltinPasses({.config = GuessConfig(module->main()), .state = GuessState(module->main())});
  const absl::StatusOr<PassManager> passes = registry.Pipeline(pipeline);
  RequireOk(passes.status(), "the passes exist");
  if (!passes->Run(*module).ok() || !was_valid) return;

  RequireOk(Verify(*module), pipeline);
  const absl::StatusOr<std::string> saved = SerializeGraphDef(*module);
  if (!saved.ok()) return;  // Too large, or an unknown op crossed the boundary of a function.
  const absl::StatusOr<Module> reloaded = ParseGraphDef(*saved);
  RequireOk(reloaded.ok() ? Verify(*reloaded) : reloaded.status(), Cat("saving after ", pipeline));
}

}  // namespace

bool TakesGraphs() { return true; }

void Try(std::string_view input) {
  for (const std::string_view pipeline : {
           "init-graph,rearrange-args,refine-shapes,const-analysis,segment",
           "freeze,inline,prune,fold-constants",
           "refine-shapes,fold-constants,cse,dce,encapsulate",
           "functionalize,const-analysis,inline,write-shapes,encapsulate",
       }) {
    Run(input, pipeline);
  }
}

}  // namespace graft::fuzz
