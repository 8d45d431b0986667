// Keeps the `_class` attributes, which tie a node to the device of another, fit for TensorFlow.
#pragma once

#include "absl/status/status.h"
#include "graft/ir/graph.h"

namespace graft {

// Drops each "loc:@name" that names no node, for which tf.import_graph_def refuses a graph. For
// passes that erase nodes. Linear in the graph.
absl::Status DropDanglingColocations(Graph& graph);

}  // namespace graft
