#pragma once

#include "analysis/segmentation/dependencies.h"
#include "analysis/segmentation/fragments.h"

namespace graft::segmentation {

// Puts every candidate into a new cluster. These are few, and need not be connected.
Fragments SweepIntoClusters(const Dependencies& dependencies, const Candidates& candidates,
                            int first_cluster);

}  // namespace graft::segmentation
