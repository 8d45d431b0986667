#include "graft/ir/verifier.h"

#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft {
namespace {

absl::Status VerifyInput(const Edge& edge) {
  const Node& node = edge.consumer();
  if (!edge.source()) return InvalidArgument(node, ": input ", edge.index(), " is not connected");
  const DataType given = edge.source().dtype();
  const DataType expected = node.input_type(edge.index());
  if (given == expected || given == DataType::kUnknown || expected == DataType::kUnknown) {
    return absl::OkStatus();
  }
  return InvalidArgument(node, ": input ", edge.index(), " must be ", expected, ", but '",
                         edge.source(), "' is ", given);
}

}  // namespace

absl::Status Verify(const Graph& graph) {
  bool ids_are_in_order = true;  // Then there can be no cycle.
  for (const Node& node : graph.nodes()) {
    for (const Edge& edge : node.input_edges()) GRAFT_RETURN_IF_ERROR(VerifyInput(edge));
    ForEachProducer(node, [&](const Node& producer) {
      ids_are_in_order &= producer.id() < node.id() || IsBackEdge(producer, node);
    });
  }
  return ids_are_in_order ? absl::OkStatus() : TopologicalOrder(graph).status();
}

absl::Status Verify(const Module& module) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> graphs, GraphsCalleesFirst(module.main()));
  for (const Graph* graph : graphs) GRAFT_RETURN_IF_ERROR(Verify(*graph));
  return absl::OkStatus();
}

}  // namespace graft
