#pragma once

#include "graft/ir/graph.h"
#include "graft/ir/node_map.h"

namespace graft::encapsulation {

inline constexpr int kNoAudience = 0;

// A call runs all of its segment, so a segment may only hold nodes that always run together.
//
// An entry point is something that can be run on its own: the graph's results and control results
// as a whole, each pinned node, and, in a top-level graph with none of these, each node that
// nothing reads or waits for. Two nodes get one number only if the same entry points need them.
// Nodes that none needs get kNoAudience, as do those needed by entry points beyond a linear budget
// of work.
NodeMap<int> FindAudiences(const Graph& graph);

}  // namespace graft::encapsulation
