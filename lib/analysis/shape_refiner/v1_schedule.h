// An order for a graph with v1 control flow in which the nodes of each loop stand together.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/analysis/control_contexts.h"

namespace graft::internal {

struct ScheduleStep {
  enum class Kind : uint8_t { kNode, kOpenFrame, kCloseFrame };

  Kind kind = Kind::kNode;
  ContextId frame = kRootContext;  // The one that opens or closes, or that the node is within.
  const Node* node = nullptr;
};

// Producers come before consumers, back edges aside, and a loop's Exits after its closing step. If
// the loops do not nest there are no frames in it, and every node is in the root's. Fails on a
// cycle that is not a loop. Linear.
absl::StatusOr<std::vector<ScheduleStep>> ScheduleFrames(const Graph& graph,
                                                         const ControlContexts& contexts);

}  // namespace graft::internal
