// The passes of builtin_passes.h that run an analysis.
#include <utility>

#include "graft/passes/builtin_passes.h"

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

}  // namespace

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
        if (options.shapes != nullptr || !options.needs_shapes())
          return SegmentGraph(graph, options);
        SegmentOptions complete = options;
        GRAFT_ASSIGN_OR_RETURN(complete.shapes, analyses.Get<Shapes>(graph));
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

}  // namespace graft
