// Finds which checkpoint entries belong to which variables and tables. TensorFlow 1 and 2 name the
// entries differently, but the graph that restores a model says it for both.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/graph.h"

namespace graft::io {

struct CheckpointPart {
  std::string name;
  std::string slice;
};

struct Restoration {
  std::string node;  // Of the top-level graph.
  // One for a variable and two for a table. An error if restoring does more than copy them.
  absl::StatusOr<std::vector<CheckpointPart>> parts;
};

// Follows the results of RestoreV2 to their assignments, among `nodes`, which are in topological
// order in the top-level graph, and in the functions that those call. Lists each node once.
absl::StatusOr<std::vector<Restoration>> PlanRestore(std::span<const Node* const> nodes);

}  // namespace graft::io
