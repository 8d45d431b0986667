#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/graph.h"

namespace graft {

// TopologicalOrder() as ids, which index side tables without a visit to the nodes.
absl::StatusOr<std::vector<NodeId>> TopologicalIds(const Graph& graph);

}  // namespace graft
