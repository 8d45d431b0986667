// Loads a model and runs the passes that the command line names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graft/instrumentation.h"
#include "graft/passes/builtin_passes.h"
#include "graft/tool.h"
#include "tool/command/flags.h"

namespace graft::tool {

struct PipelineRun {
  bool Ran(std::string_view pass) const;
  const Graph& graph() const { return model.module.main(); }

  Model model;
  Analyses analyses = {};
  std::vector<PassTimer::Timing> timings = {};  // "load", then each pass.
  std::vector<size_t> node_counts = {};         // Of the top-level graph, after each of those.
  std::vector<std::string> notes = {};
};

absl::StatusOr<PipelineRun> RunPipeline(const PipelineFlags& flags,
                                        const ToolExtensions& extensions);

PassRegistry AllPasses(const BuiltinPassOptions& options, const ToolExtensions& extensions);
SegmentOptions SegmentOptionsFor(const SegmentFlags& flags);

}  // namespace graft::tool
