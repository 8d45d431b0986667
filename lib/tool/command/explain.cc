#include <iostream>

#include "graft/analysis/segment_reasons.h"
#include "tool/command/commands.h"
#include "tool/command/pipeline.h"
#include "tool/command/wording.h"

namespace graft::tool {
namespace {

// A user who gives feeds and fetches but no passes means the graph between them.
absl::StatusOr<PipelineRun> RunThenAnalyse(PipelineFlags flags, std::string_view analysis,
                                           const ToolExtensions& extensions) {
  if (flags.passes.empty() && NamesEndpoints(flags.input)) flags.passes = "init-graph";
  Append(flags.passes, ',', analysis);
  return RunPipeline(flags, extensions);
}

// A fed tensor goes by its old name too, though an _Arg has taken its place.
std::string CurrentName(const Graph& graph, std::string_view tensor) {
  const TensorName name = ParseTensorName(tensor);
  for (const Node* node : graph.BoundaryNodes()) {
    if (node->op() == Op::kArg && EndpointName(*node) == Cat(name.node, ':', name.port)) {
      return std::string(node->name());
    }
  }
  return std::string(tensor);
}

absl::StatusOr<const Node*> FindNode(const Graph& graph, std::string_view name) {
  return graph.GetNode(ParseTensorName(CurrentName(graph, name)).node);
}

}  // namespace

absl::Status ExplainConst(const ExplainFlags& flags, const ToolExtensions& extensions) {
  GRAFT_ASSIGN_OR_RETURN(PipelineRun run,
                         RunThenAnalyse(flags.pipeline, "const-analysis", extensions));
  GRAFT_ASSIGN_OR_RETURN(const ConstAnalysis* constants,
                         run.analyses.Get<ConstAnalysis>(run.graph()));
  GRAFT_ASSIGN_OR_RETURN(const Node* node, FindNode(run.graph(), flags.name));
  if (constants->contains(*node)) {
    std::cout << Cat("'", flags.name, "' must be a compile-time constant:\n", constants->Why(*node),
                     '\n');
  } else {
    std::cout << Cat("'", flags.name, "' need not be a compile-time constant\n");
  }
  for (const LoopVaryingDemand& demand : constants->loop_varying_demands()) {
    if (demand.loop == node)
      std::cout << Cat(demand, ":\n", constants->Why(*demand.argument), '\n');
  }
  return absl::OkStatus();
}

absl::Status ExplainShape(const ExplainFlags& flags, const ToolExtensions& extensions) {
  GRAFT_ASSIGN_OR_RETURN(PipelineRun run,
                         RunThenAnalyse(flags.pipeline, "refine-shapes", extensions));
  GRAFT_ASSIGN_OR_RETURN(const Shapes* shapes, run.analyses.Get<Shapes>(run.graph()));
  GRAFT_ASSIGN_OR_RETURN(const Output output,
                         run.graph().GetOutput(CurrentName(run.graph(), flags.name)));
  std::cout << ToString(graft::ExplainShape(*shapes, output));
  return absl::OkStatus();
}

absl::Status ExplainSegments(const ExplainFlags& flags, const ToolExtensions& extensions) {
  GRAFT_ASSIGN_OR_RETURN(PipelineRun run, RunThenAnalyse(flags.pipeline, "segment", extensions));
  GRAFT_ASSIGN_OR_RETURN(const Segmentation* segments, run.analyses.Get<Segmentation>(run.graph()));
  if (!flags.name.empty()) {
    GRAFT_ASSIGN_OR_RETURN(const Node* node, FindNode(run.graph(), flags.name));
    std::cout << DescribePlacement(*segments, *node);
    return absl::OkStatus();
  }
  SegmentOptions options = SegmentOptionsFor(flags.pipeline.segment);
  options.shapes = run.analyses.Get<Shapes>(run.graph()).value_or(nullptr);
  GRAFT_ASSIGN_OR_RETURN(const std::vector<OpGain> ranking,
                         RankUnsupportedOps(run.graph(), options));
  std::cout << DescribeSegments(*segments, ranking);
  return absl::OkStatus();
}

}  // namespace graft::tool
