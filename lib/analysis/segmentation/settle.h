#pragma once

#include "analysis/segmentation/fragments.h"

namespace graft::segmentation {

// Moves connected parts of a sweep's clusters to earlier ones, so that fewer nodes are in clusters
// below `minimum_size` and fewer clusters barely reach it. Nearly linear.
void SettleParts(const Candidates& candidates, int minimum_size, Fragments& fragments);

}  // namespace graft::segmentation
