// The variables and tables of the top-level graph, their saved values, and the init op that puts
// those values in place.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/node_map.h"
#include "graft/passes/freeze.h"

namespace graft::freeze {

// Nodes with one key stand for the same variable or table.
std::string StorageKey(const Node& node);

// A variable or a table, and every node that stands for it.
struct Storage {
  // Fails unless the values have the number, types and shape that the node declares.
  absl::StatusOr<std::vector<Tensor>> Read() const;

  std::string key;
  std::vector<const Node*> nodes;
  const SavedState* saved = nullptr;
};

// Every variable, and whatever else has saved state, in the order of their first nodes.
std::vector<Storage> FindStorage(const Graph& graph, std::span<const SavedState> saved_state);

// Makes the init op, which is added if need be, fill `kept` with saved values and run
// `initializers`. What it already did with them happens afterwards, as it would after a restore.
// `served` is what runs later, and so must not wait for any of this.
absl::Status HangFromInitOp(Graph& graph, const ModelState& state, std::span<const Storage> kept,
                            std::span<const Node* const> initializers, const NodeSet& served,
                            FreezeResult& result);

}  // namespace graft::freeze
