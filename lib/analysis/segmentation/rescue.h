#pragma once

#include <span>

#include "analysis/segmentation/dependencies.h"
#include "analysis/segmentation/partition.h"

namespace graft::segmentation {

// Saves nodes that a sweep left in clusters below `minimum_size`. `dependencies` is what the sweep
// was given, and `order` what it returned. Nearly linear.
void RescueSmallClusters(const Dependencies& dependencies, std::span<const int> order,
                         const Candidates& candidates, int minimum_size, Partition& partition);

}  // namespace graft::segmentation
