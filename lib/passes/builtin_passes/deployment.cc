// The passes of builtin_passes.h that ready a model to be shipped.
#include <algorithm>
#include <utility>

#include "graft/passes/builtin_passes.h"
#include "graft/passes/eliminate.h"

namespace graft {
namespace {

absl::Status Announce(const absl::StatusOr<FreezeResult>& result, const Notify& notify) {
  if (!result.ok() || result->init_op.empty() || !notify) return result.status();
  notify(Cat("run '", result->init_op, "' once before using the model",
             result->kept.empty() ? "" : Cat("; it fills '", result->kept.front(), "'"),
             result->kept.size() > 1 ? Cat(" and ", result->kept.size() - 1, " more") : ""));
  return absl::OkStatus();
}

}  // namespace

std::shared_ptr<const Pass> FreezePass(ModelState state, Config config, Notify notify) {
  return MakePass(
      "freeze", "Turns variables that are only read into constants",
      [state = std::move(state), config = std::move(config), notify = std::move(notify)](
          Module& module, Analyses&) { return Announce(Freeze(module, state, config), notify); });
}

std::shared_ptr<const Pass> EmbedStatePass(ModelState state, Notify notify) {
  return MakePass(
      "embed-state", "Makes the init op give variables their saved values",
      [state = std::move(state), notify = std::move(notify)](Module& module, Analyses&) {
        return Announce(EmbedSavedState(module, state), notify);
      });
}

std::shared_ptr<const Pass> FoldConstantsPass(FoldConstantsOptions options) {
  return MakePass(
      "fold-constants", "Computes what does not depend on the feeds",
      [options](Module& module, Analyses&) { return FoldConstants(module, options).status(); });
}

std::shared_ptr<const Pass> EliminateCommonSubexpressionsPass() {
  return MakeGraphPass("cse", "Merges nodes that compute the same", [](Graph& graph, Analyses&) {
    return EliminateCommonSubexpressions(graph).status();
  });
}

std::shared_ptr<const Pass> EliminateDeadNodesPass() {
  return MakeGraphPass("dce", "Erases nodes that no result or effect needs",
                       [](Graph& graph, Analyses&) { return EliminateDeadNodes(graph).status(); });
}

std::shared_ptr<const Pass> EncapsulatePass(EncapsulateOptions options) {
  return MakePass("encapsulate", "Cuts each segment out as a function",
                  [options = std::move(options)](Module& module, Analyses& analyses) {
                    EncapsulateOptions complete = options;
                    if (!complete.infer_shapes &&
                        std::ranges::any_of(options.backends, &SegmentOptions::needs_shapes)) {
                      complete.infer_shapes = [&](const Graph& graph) -> absl::StatusOr<Shapes> {
                        GRAFT_ASSIGN_OR_RETURN(const Shapes* shapes, analyses.Get<Shapes>(graph));
                        return *shapes;
                      };
                    }
                    return Encapsulate(module, complete).status();
                  });
}

}  // namespace graft
