// Folds callers before their callees, so that a body with one caller can use what that one knows.
#include "graft/passes/fold_constants.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "graft/analysis/shape_refiner.h"
#include "graft/ir/calls.h"
#include "graft/ir/verifier.h"
#include "graft/support/status.h"
#include "passes/fold_constants/folder.h"

namespace graft {
namespace {

using folding::Folder;
using folding::Ledger;

// Taking a branch may show shapes that decide another. Nested branches need no further round.
constexpr int kMaxRounds = 4;
constexpr int64_t kBaseSteps = int64_t{1} << 26;
// Leaves room to add to it.
constexpr int64_t kUnboundedBytes = int64_t{1} << 60;

// Such as a dataset's map function or a SymbolicGradient, whose operands are not in the graph.
bool HasHiddenCalls(const Graph* graph) {
  for (const Node& node : graph->nodes()) {
    if (node.operation().refers_to_functions() && !RunsFunctions(node.op())) return true;
  }
  return false;
}

class ModuleFolder {
 public:
  // `graphs` has callees first.
  ModuleFolder(const std::vector<Graph*>& graphs, const FoldConstantsOptions& options)
      : graphs_(graphs.rbegin(), graphs.rend()),
        ledger_{.options = options,
                .spare_bytes = std::clamp<int64_t>(options.max_growth_bytes, 0, kUnboundedBytes),
                .spare_steps = kBaseSteps,
                .spare_nodes = options.max_inlined_nodes},
        sees_all_calls_(std::ranges::none_of(graphs, HasHiddenCalls)) {
    for (const Graph* graph : graphs) ledger_.spare_steps += folding::StepsEarnedBy(*graph);
  }

  absl::StatusOr<FoldConstantsResult> Run(const Module& module) {
    for (int round = 0; round < kMaxRounds; ++round) {
      const int64_t branches_before = ledger_.result.num_branches;
      called_ = {{&module.main(), std::nullopt}};
      for (Graph* graph : graphs_) GRAFT_RETURN_IF_ERROR(Fold(*graph));
      if (ledger_.result.num_branches == branches_before) break;
    }
    return ledger_.result;
  }

 private:
  // Skips a body whose callers have all gone.
  absl::Status Fold(Graph& graph) {
    const auto calls = called_.find(&graph);
    if (calls == called_.end()) return absl::OkStatus();
    const Shapes shapes = calls->second ? *calls->second : Refine(graph);
    Folder folder(graph, shapes, ledger_);
    GRAFT_RETURN_IF_ERROR(folder.Run());
    return RecordCalls(graph, folder, shapes);
  }

  // A graph that inference refuses is folded without shapes: the faulty node may never run.
  Shapes Refine(const Graph& graph) const {
    if (!ledger_.options.use_shapes) return {};
    return RefineShapes(graph, {.shape_functions = ledger_.options.shape_functions,
                                .assume_whole_graph_runs = false})
        .value_or(Shapes());
  }

  absl::Status RecordCalls(const Graph& graph, const Folder& folder, const Shapes& shapes) {
    for (const Node& node : graph.nodes()) {
      if (!RunsFunctions(node.op())) continue;
      GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
      for (int i = 0; i < std::ssize(bodies); ++i) {
        const auto [entry, is_only_call] = called_.try_emplace(bodies[i]);
        const bool trusts = is_only_call && sees_all_calls_ && folder.TrustsShapesOf(node);
        entry->second = trusts ? shapes.Body(node, i) : std::nullopt;
      }
    }
    return absl::OkStatus();
  }

  const std::vector<Graph*> graphs_;  // Callers first.
  Ledger ledger_;
  const bool sees_all_calls_;
  // The bodies that folded graphs run, each with its shapes if only one node runs it.
  absl::flat_hash_map<const Graph*, std::optional<Shapes>> called_;
};

}  // namespace

absl::StatusOr<FoldConstantsResult> FoldConstants(Module& module,
                                                  const FoldConstantsOptions& options) {
  GRAFT_RETURN_IF_ERROR(Verify(module));
  GRAFT_ASSIGN_OR_RETURN(const std::vector<Graph*> graphs, EditableGraphsCalleesFirst(module));
  GRAFT_ASSIGN_OR_RETURN(const FoldConstantsResult result,
                         ModuleFolder(graphs, options).Run(module));
  if (result.num_branches > 0) GRAFT_RETURN_IF_ERROR(RemoveUnusedFunctions(module));
  return result;
}

}  // namespace graft
