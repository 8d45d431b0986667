// What a config selects from a graph, worked out and checked before anything is edited.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/config.h"
#include "graft/ir/graph.h"

namespace graft {

// An output that may not exist yet: an unknown op has only the outputs that something reads.
struct Endpoint {
  Output output;
  DataType dtype = DataType::kUnknown;
  ShapeSpec shape = {};    // Of a feed.
  bool is_needed = false;  // Of a feed: whether its node is needed all the same.
  int feed = -1;           // Its position among the feeds, if it is one.
};

struct Cut {
  std::vector<Endpoint> feeds;
  std::vector<Endpoint> fetches;
  // What neither a fetch nor a pinned node needs, once feeds replace what they feed. Fed graph
  // inputs are not listed.
  std::vector<const Node*> unneeded;
};

absl::StatusOr<Cut> PlanCut(const Graph& graph, const Config& config);

// Makes the graph read `replacements[i]` in place of feed i, and drops what is not kept. The
// replacements and fetches stay, and a fed graph input may be its own replacement. Returns what
// each fetch now is.
std::vector<Output> ApplyCut(Graph& graph, Cut& cut, std::span<const Output> replacements);

}  // namespace graft
