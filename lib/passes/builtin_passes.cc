#include "graft/passes/builtin_passes.h"

#include <algorithm>
#include <utility>

#include "graft/passes/eliminate.h"
#include "graft/passes/functionalize.h"

namespace graft {
namespace {

template <typename Result>
std::shared_ptr<const Pass> AnalysisPass(std::string name, std::string description,
                                         Analyses::Computation<Result> compute) {
  return MakePass(std::move(name), std::move(description),
                  [compute = std::move(compute)](Module& module, Analyses& analyses) {
                    analyses.Define<Result>(compute);
                    return analyses.Get<Result>(module.main()).status();
                  });
}

absl::Status Announce(const absl::StatusOr<FreezeResult>& result, const Notify& notify) {
  if (!result.ok() || result->init_op.empty() || !notify) return result.status();
  notify(Cat("run '", result->init_op, "' once before using the model",
             result->kept.empty() ? "" : Cat("; it fills '", result->kept.front(), "'"),
             result->kept.size() > 1 ? Cat(" and ", result->kept.size() - 1, " more") : ""));
  return absl::OkStatus();
}

}  // namespace

std::shared_ptr<const Pass> InitGraphPass(Config config, InitGraphOptions options) {
  return MakePass("init-graph", "Feeds become _Arg and fetches _Retval; prunes and functionalizes",
                  [config = std::move(config), options = std::move(options)](
                      Module& module, Analyses&) { return InitGraph(module, config, options); });
}

std::shared_ptr<const Pass> PrunePass(Config config, Notify notify) {
  return MakePass("prune", "Keeps what the fetches need; feeds become Placeholders",
                  [config = std::move(config), notify = std::move(notify)](
                      Module& module, Analyses&) -> absl::Status {
                    GRAFT_ASSIGN_OR_RETURN(const std::vector<std::string> placeholders,
                                           Prune(module, config));
                    for (size_t i = 0; notify && i < placeholders.size(); ++i) {
                      const std::string& tensor = config.feeds[i].tensor;
                      if (placeholders[i] == ParseTensorName(tensor).node) continue;
                      notify(Cat("feed '", placeholders[i], "' in place of '", tensor, "'"));
                    }
                    return absl::OkStatus();
                  });
}

std::shared_ptr<const Pass> FunctionalizePass() {
  return MakePass("functionalize", "Turns Switch, Merge, Enter and Exit into If and While",
                  [](Module& module, Analyses&) { return Functionalize(module).status(); });
}

std::shared_ptr<const Pass> InlinePass(InlineOptions options) {
  return MakePass("inline", "Replaces calls by the bodies of their functions",
                  [options = std::move(options)](Module& module, Analyses&) {
                    return InlineCalls(module, options).status();
                  });
}

std::shared_ptr<const Pass> RearrangeArgumentsPass(RearrangeOptions options) {
  return MakePass("rearrange-args",
                  "Inlines stateful calls; puts resources last in branches and loops",
                  [options](Module& module, Analyses&) {
                    return RearrangeFunctionArguments(module, options).status();
                  });
}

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

std::shared_ptr<const Pass> RefineShapesPass(RefineShapesOptions options) {
  return AnalysisPass<Shapes>(
      "refine-shapes", "Infers shapes, with symbolic sizes",
      [options](const Graph& graph, Analyses&) { return RefineShapes(graph, options); });
}

std::shared_ptr<const Pass> ConstAnalysisPass(ConstAnalysisOptions options) {
  return AnalysisPass<ConstAnalysis>("const-analysis", "Finds what must be a compile-time constant",
                                     [options = std::move(options)](const Graph& graph, Analyses&) {
                                       return BackwardsConstAnalysis(graph, options);
                                     });
}

std::shared_ptr<const Pass> SegmentPass(SegmentOptions options) {
  return AnalysisPass<Segmentation>(
      "segment", "Groups supported nodes into few, large segments",
      [options = std::move(options)](const Graph& graph,
                                     Analyses& analyses) -> absl::StatusOr<Segmentation> {
        SegmentOptions complete = options;
        if (options.shapes == nullptr && options.needs_shapes()) {
          GRAFT_ASSIGN_OR_RETURN(complete.shapes, analyses.Get<Shapes>(graph));
        }
        return SegmentGraph(graph, complete);
      });
}

std::shared_ptr<const Pass> WriteShapesPass() {
  return MakePass("write-shapes", "Records shapes in _output_shapes, for viewers such as Netron",
                  [](Module& module, Analyses& analyses) -> absl::Status {
                    GRAFT_ASSIGN_OR_RETURN(const Shapes* shapes,
                                           analyses.Get<Shapes>(module.main()));
                    return WriteOutputShapes(module.main(), *shapes);
                  });
}

PassRegistry BuiltinPasses(const BuiltinPassOptions& options) {
  PassRegistry registry;
  registry.Add(InitGraphPass(options.config))
      .Add(RearrangeArgumentsPass(options.rearrange))
      .Add(RefineShapesPass(options.shapes))
      .Add(ConstAnalysisPass())
      .Add(SegmentPass(options.segment))
      .Add(FunctionalizePass())
      .Add(InlinePass())
      .Add(PrunePass(options.config, options.notify))
      .Add(FreezePass(options.state, options.config, options.notify))
      .Add(EmbedStatePass(options.state, options.notify))
      .Add(FoldConstantsPass({.shape_functions = options.shapes.shape_functions}))
      .Add(EliminateCommonSubexpressionsPass())
      .Add(EliminateDeadNodesPass())
      .Add(EncapsulatePass({.backends = {options.segment}}))
      .Add(WriteShapesPass());
  return registry;
}

}  // namespace graft
