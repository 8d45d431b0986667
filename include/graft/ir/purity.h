// Which nodes a pass may compute early, merge or drop.
#pragma once

#include <algorithm>

#include "graft/ir/node.h"

namespace graft {

// Whether the node only stands for a value from outside its graph, and so must be fed.
inline bool IsGraphInput(const Node& node) {
  return IsPlaceholder(node.op()) || node.op() == Op::kArg;
}

// Whether an operand is a ref, whose value depends on when the node runs.
inline bool ReadsRef(const Node& node) {
  return std::ranges::any_of(node.input_edges(), &Output::is_ref, &Edge::source);
}

// Whether the node's results follow from its operands and it does nothing else. Not so for one
// that has state, takes a resource or runs a stateful function, nor for inputs of the graph, its
// results and v1 control flow. Linear in the node's inputs and attributes.
bool IsPure(const Node& node);

// Whether nothing reads or waits for the node, inside its graph or outside.
inline bool IsUnused(const Node& node) {
  return !node.is_pinned() && !node.is_control_result() && node.control_outputs().empty() &&
         !node.has_data_uses();
}

// Whether the graph is a function body or has Roots(), so that all it exists to compute is known.
// In any other graph, a node that nothing reads may be what its user will fetch. One scan.
bool HasKnownResults(const Graph& graph);

}  // namespace graft
