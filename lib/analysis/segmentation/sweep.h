#pragma once

#include <vector>

#include "analysis/segmentation/dependencies.h"
#include "analysis/segmentation/partition.h"

namespace graft::segmentation {

// Puts every candidate into a new cluster of `partition`, which `dependencies` describes. The new
// clusters are few, need not be connected, and are numbered consumers first. Returns the vertices
// in a topological order.
std::vector<int> SweepIntoClusters(const Dependencies& dependencies, const Candidates& candidates,
                                   Partition& partition);

}  // namespace graft::segmentation
