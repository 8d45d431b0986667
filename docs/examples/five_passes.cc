// Loads a model and runs the five passes: five_passes MODEL CONFIG
#include <iostream>

#include "graft/io/graph_def.h"
#include "graft/passes/builtin_passes.h"

absl::Status Run(const std::string& model_path, const std::string& config_path) {
  GRAFT_ASSIGN_OR_RETURN(graft::Module module, graft::LoadGraphDef(model_path));
  GRAFT_ASSIGN_OR_RETURN(const graft::Config config, graft::LoadConfig(config_path));

  const auto is_supported = [](const graft::Node& node) { return node.op() != graft::Op::kErf; };
  graft::PassManager pipeline;
  pipeline.Add(graft::InitGraphPass(config))
      .Add(graft::RearrangeArgumentsPass())
      .Add(graft::RefineShapesPass())
      .Add(graft::ConstAnalysisPass())
      .Add(graft::SegmentPass({.is_candidate = is_supported}));
  graft::Analyses analyses;
  GRAFT_RETURN_IF_ERROR(pipeline.Run(module, analyses));

  const graft::Graph& graph = module.main();
  GRAFT_ASSIGN_OR_RETURN(const auto* shapes, analyses.Get<graft::Shapes>(graph));
  GRAFT_ASSIGN_OR_RETURN(const auto* constants, analyses.Get<graft::ConstAnalysis>(graph));
  GRAFT_ASSIGN_OR_RETURN(const auto* segments, analyses.Get<graft::Segmentation>(graph));
  GRAFT_ASSIGN_OR_RETURN(const graft::Boundary boundary, graft::FindBoundary(graph));
  for (const graft::Node* result : boundary.results) {
    std::cout << graft::Cat(result->input(0), " is ", shapes->shape(result->input(0)), '\n');
  }
  std::cout << constants->arguments().size() << " of the arguments must be constant\n"
            << segments->size() << " segments\n";
  return absl::OkStatus();
}

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 3 ? Run(argv[1], argv[2]) : graft::InvalidArgument("usage: five_passes MODEL CONFIG");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
