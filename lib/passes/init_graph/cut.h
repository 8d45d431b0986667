// What a config selects from a graph, worked out and checked before anything is edited.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/config.h"
#include "graft/ir/graph.h"
#include "graft/ir/node_map.h"

namespace graft {

// An output that may not exist yet: an unknown op has only the outputs that something reads.
struct Endpoint {
  Output output;
  DataType dtype = DataType::kUnknown;
  ShapeSpec shape = {};  // Of a feed.
};

struct Cut {
  std::vector<Endpoint> feeds;
  std::vector<Endpoint> fetches;
  NodeSet kept;  // What the fetches and pinned nodes need, once feeds replace what they feed.
};

absl::StatusOr<Cut> PlanCut(const Graph& graph, const Config& config);

// Makes the graph read `replacements[i]` in place of feed i, and drops what is not kept. The
// replacements and fetches stay. Returns what each fetch now is.
std::vector<Output> ApplyCut(Graph& graph, Cut& cut, std::span<const Output> replacements);

}  // namespace graft
