// What `graft opt` reports: as JSON for programs, and as a summary for people.
#pragma once

#include <string>

#include "tool/command/pipeline.h"

namespace graft::tool {

// The results of the analyses that were among the passes, for the final graph; the others are null.
struct Findings {
  const Shapes* shapes = nullptr;
  const ConstAnalysis* constants = nullptr;
  const Segmentation* segments = nullptr;
};

std::string JsonReport(const PipelineRun& run, const Findings& findings);
std::string Summary(const PipelineRun& run, const Findings& findings);

}  // namespace graft::tool
