#pragma once

#include "analysis/segmentation/partition.h"
#include "graft/analysis/control_contexts.h"

namespace graft::segmentation {

// Decides, for each node that is in no cluster yet, whether a backend may take it. Linear.
Candidates Screen(const Graph& graph, const SegmentOptions& options,
                  const ControlContexts& contexts, const Partition& partition, Refusals& refusals);

}  // namespace graft::segmentation
