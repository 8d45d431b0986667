#pragma once

#include "analysis/segmentation/partition.h"

namespace graft::segmentation {

// Evicts candidates from their clusters until the backend accepts every data edge that enters or
// leaves one. Linear in the graph.
void Trim(const Graph& graph, const SegmentOptions& options, const Candidates& candidates,
          Partition& partition, Refusals& refusals);

}  // namespace graft::segmentation
