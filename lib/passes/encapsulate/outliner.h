#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "graft/passes/encapsulate.h"

namespace graft::encapsulation {

struct OutlineHooks {
  // The segment that a piece is reported as.
  absl::FunctionRef<const Segment&(const Segment& piece)> origin;
  // Whether a Const from outside a segment may be copied into it.
  absl::FunctionRef<bool(const Node& constant, const Segment& segment)> may_copy;
  const MakeSegmentOp& make_op;
};

// Replaces each of `pieces`, whose nodes can all move, with a call, and appends it to `outlined`.
// All the functions are made before the graph is touched, so a failure changes nothing.
absl::Status Outline(Graph& graph, const Segmentation& pieces, const OutlineHooks& hooks,
                     std::vector<OutlinedSegment>& outlined);

}  // namespace graft::encapsulation
