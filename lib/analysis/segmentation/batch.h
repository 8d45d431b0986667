#pragma once

#include "analysis/segmentation/properties.h"

namespace graft::segmentation {

// Whether the node's shapes suit the backend. If they do, and the batch is implicit, also sets the
// batch sizes of `properties`.
Obstacle CheckShapes(const Node& node, const SegmentOptions& options,
                     ClusterProperties& properties);

}  // namespace graft::segmentation
