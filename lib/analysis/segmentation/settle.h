#pragma once

#include <span>

#include "analysis/segmentation/dependencies.h"
#include "analysis/segmentation/partition.h"

namespace graft::segmentation {

// Moves connected parts of a sweep's clusters to earlier ones, so that fewer nodes are in clusters
// below `minimum_size` and fewer clusters barely reach it. `dependencies` is what the sweep was
// given, and `order` what it returned. Nearly linear.
void SettleParts(const Dependencies& dependencies, std::span<const int> order,
                 const Candidates& candidates, int minimum_size, Partition& partition);

}  // namespace graft::segmentation
