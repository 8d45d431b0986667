// Infers a whole graph, and the function bodies that it waits for.
#pragma once

#include "absl/status/status.h"
#include "analysis/shape_refiner/node_refiner.h"

namespace graft::internal {

struct WalkResult {
  absl::Status status;
  bool is_presuming = false;  // See NodeRefiner.
};

// Fills `table`, which is empty.
WalkResult WalkGraph(Analysis& analysis, FactTable& table, Certainty certainty);

}  // namespace graft::internal
