// Outlines segments into functions. See docs/passes/encapsulate.md.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/analysis/segmentation.h"
#include "graft/ir/module.h"

namespace graft {

// Set on each outlined function, to the name of its backend.
inline constexpr std::string_view kSegmentBackendAttr = "_graft_segment_backend";

// The operation of the node that replaces a segment. It must take the function's arguments and give
// its results. The graph is still unchanged when this is called.
using MakeSegmentOp = std::function<absl::StatusOr<const Operation*>(
    Module& module, const Segment& segment, const Function& function)>;

struct EncapsulateOptions {
  // In order of preference; if empty, one that supports everything. Their `shapes` are not read.
  std::vector<SegmentOptions> backends = {};
  // Called for each graph that is segmented. Backends that restrict shapes or batches need it.
  std::function<absl::StatusOr<Shapes>(const Graph&)> infer_shapes = {};
  // By default a PartitionedCall, or a StatefulPartitionedCall if the segment has state.
  MakeSegmentOp make_op = {};
  // Whether to go on into the functions of each If, Case, While and call that stays outside.
  bool enter_functions = true;
};

struct OutlinedSegment {
  const Node* call = nullptr;
  const Function* function = nullptr;
  int backend = 0;
};

// Segments the module and replaces each segment with one node that runs a new function. Nodes that
// would not mean the same in a function stay where they are; values, effects and their order are
// kept. Nearly linear. If it fails, each graph is either done or untouched.
absl::StatusOr<std::vector<OutlinedSegment>> Encapsulate(Module& module,
                                                         const EncapsulateOptions& options = {});

// The same for segments of one graph that were found earlier. A segment is cut into pieces around
// nodes that must stay; `make_op` is given the whole segment for each. If it fails, nothing
// changes.
absl::StatusOr<std::vector<OutlinedSegment>> OutlineSegments(Graph& graph,
                                                             const Segmentation& segmentation,
                                                             const MakeSegmentOp& make_op = {});

}  // namespace graft
