// Orders and walks over a graph. All are linear, and none recurses.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/graph.h"
#include "graft/ir/node_map.h"

namespace graft {

// The edge that closes a v1 loop: the only kind that may lie on a cycle.
inline bool IsBackEdge(const Node& producer, const Node& consumer) {
  return IsNextIteration(producer.op()) && IsMerge(consumer.op());
}

// Producers before consumers, along data and control edges but not back edges. Nodes that are
// already in such an order keep it. Fails on any other cycle, naming its nodes.
absl::StatusOr<std::vector<const Node*>> TopologicalOrder(const Graph& graph);

// `roots` and everything that they read or wait for.
NodeSet Ancestors(const Graph& graph, std::span<const Node* const> roots);

// What a graph exists to compute: its _Retval nodes, control results and pinned nodes.
std::vector<const Node*> Roots(const Graph& graph);

// Erases every node that is not in `kept`, which must hold the ancestors of all its members.
void EraseAllBut(Graph& graph, const NodeSet& kept);

// The output that `value` forwards, looking through Identity and IdentityN.
Output SkipIdentities(Output value);

}  // namespace graft
