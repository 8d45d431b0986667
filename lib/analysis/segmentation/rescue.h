#pragma once

#include <span>

#include "analysis/segmentation/dependencies.h"
#include "analysis/segmentation/partition.h"

namespace graft::segmentation {

// Saves nodes that a sweep left in clusters below `minimum_size`. `dependencies` is what the sweep
// was given, and `order` is topological. Nearly linear.
void RescueSmallClusters(const Graph& graph, std::span<const Node* const> order,
                         const Dependencies& dependencies, const Candidates& candidates,
                         int minimum_size, Partition& partition);

}  // namespace graft::segmentation
