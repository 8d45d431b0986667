// The commands of `graft`. Each writes its answer to standard output.
#pragma once

#include "absl/status/status.h"
#include "graft/tool.h"
#include "tool/command/flags.h"

namespace graft::tool {

absl::Status Opt(const OptFlags& flags, const ToolExtensions& extensions);
absl::Status Inspect(const InspectFlags& flags, const ToolExtensions& extensions);

absl::Status ExplainConst(const ExplainFlags& flags, const ToolExtensions& extensions);
absl::Status ExplainShape(const ExplainFlags& flags, const ToolExtensions& extensions);
absl::Status ExplainSegments(const ExplainFlags& flags, const ToolExtensions& extensions);

}  // namespace graft::tool
