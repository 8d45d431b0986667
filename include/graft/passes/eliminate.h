// Removes nodes that repeat others, and nodes that nothing needs. Each function changes one graph;
// EditableGraphsCalleesFirst() lists those of a module.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "graft/ir/graph.h"

namespace graft {

// Merges pure nodes with the same operation, device, inputs and control inputs into the first of
// them, and returns how many went. Placeholders, v1 control flow, nodes that have or call on state
// and pinned nodes all stay. Fails, changing nothing, on a cycle. Linear in the graph, plus the
// bytes of constants that are alike in type, shape and a sample of their elements.
absl::StatusOr<int64_t> EliminateCommonSubexpressions(Graph& graph);

// Erases each node that no _Retval, control result, pinned node or stateful node needs, and returns
// how many went. Arguments and Placeholders stay. A top-level graph that has none of the first
// three may be asked for any node, and is left alone. Linear in the graph.
absl::StatusOr<int64_t> EliminateDeadNodes(Graph& graph);

}  // namespace graft
