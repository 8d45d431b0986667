#pragma once

#include <vector>

#include "analysis/segmentation/partition.h"
#include "graft/analysis/control_contexts.h"

namespace graft {

// What a Segmentation keeps so that it can be explained later.
struct SegmentFindings {
  // The options that reasons mention; the callbacks may be gone by then.
  struct Backend {
    std::string name;
    Shapes shapes;
    int minimum_segment_size = 0;
    bool keep_connected = false;
    segmentation::Refusals refusals;
  };

  ControlContexts contexts;
  std::vector<Backend> backends = {};
  std::vector<segmentation::ClusterProperties> properties = {};  // By segment.
};

}  // namespace graft
