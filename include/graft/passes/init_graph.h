// Cuts a model down to what lies between its feeds and its fetches. See docs/passes/init-graph.md.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/config.h"
#include "graft/ir/module.h"

namespace graft {

struct InitGraphOptions {
  // If set, it is shown the module at each stage: "input", "pruned" and "functionalized".
  std::function<void(std::string_view stage, const Module& module)> dump = {};
};

// Prepares a graph to be compiled. Feeds, then variables, become _Arg nodes, and fetches _Retval
// nodes. Nodes and functions that no fetch or pinned node needs are dropped, and v1 control flow
// becomes If and While. Linear in the graph.
//
// Fails on a config that does not fit the graph and on a needed Placeholder that nothing feeds,
// leaving the module as it was. If control flow cannot be converted, the module is pruned and
// valid.
absl::Status InitGraph(Module& module, const Config& config, const InitGraphOptions& options = {});

// InitGraph's pruning alone, for a graph that TensorFlow should load as it is: feeds become
// Placeholders, and feeds and fetches are pinned so that later passes keep their names. Variables
// stay in the graph. Fails as InitGraph() does.
//
// Returns the name of each feed's Placeholder. That is the fed node's own name, unless the port is
// not 0 or the node is still needed.
absl::StatusOr<std::vector<std::string>> Prune(Module& module, const Config& config);

// Pins the nodes that a config names, so that passes which run before these two keep them.
absl::Status PinEndpoints(Graph& graph, const Config& config);

}  // namespace graft
