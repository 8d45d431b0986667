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

// Only its readers say what type an unknown op gives.
absl::Status VerifyReadersAgree(Output value) {
  const Edge* first = nullptr;
  for (const Edge& edge : value.uses()) {
    const DataType type = edge.consumer().input_type(edge.index());
    if (type == DataType::kUnknown) continue;
    if (first == nullptr) first = &edge;
    const DataType first_type = first->consumer().input_type(first->index());
    if (type == first_type) continue;
    return InvalidArgument(edge.consumer(), ": input ", edge.index(), " must be ", type, ", but '",
                           first->consumer().name(), "' reads '", value, "' as ", first_type);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Verify(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    for (const Edge& edge : node.input_edges()) GRAFT_RETURN_IF_ERROR(VerifyInput(edge));
    for (int port = 0; node.op() == Op::kUnknown && port < node.num_outputs(); ++port) {
      GRAFT_RETURN_IF_ERROR(VerifyReadersAgree(node.output(port)));
    }
  }
  return graph.ids_are_in_order() ? absl::OkStatus() : TopologicalOrder(graph).status();
}

absl::Status Verify(const Module& module) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> graphs, GraphsCalleesFirst(module.main()));
  for (const Graph* graph : graphs) GRAFT_RETURN_IF_ERROR(Verify(*graph));
  return absl::OkStatus();
}

}  // namespace graft
