#include "passes/functionalize/forward.h"

#include <utility>
#include <vector>

#include "graft/support/status.h"

namespace graft::functionalize {

absl::Status Forward(Graph& graph, const Node& node, Operands values) {
  const bool is_single = values.size() == 1;
  std::vector<DataType> types(values.size());
  for (int port = 0; port < std::ssize(values); ++port) types[port] = node.output(port).dtype();
  AttrList attrs = {{"T", is_single ? AttrValue(types[0]) : AttrValue(std::move(types))}};
  const std::span<const ShapeSpec> shapes = node.attr("_output_shapes").shapes();
  if (shapes.size() >= values.size()) {
    attrs.Set("_output_shapes", std::vector(shapes.begin(), shapes.begin() + values.size()));
  }
  GRAFT_ASSIGN_OR_RETURN(
      const Operation* identity,
      graph.module().MakeOperation(is_single ? Op::kIdentity : Op::kIdentityN, std::move(attrs)));
  graph.SetOperation(node, *identity);
  for (int i = 0; i < std::ssize(values); ++i) graph.SetInput(node, i, values[i]);
  return absl::OkStatus();
}

bool NeedsValueIndex(const Node& merge) {
  return merge.num_outputs() > 1 && (merge.is_pinned() || !merge.output(1).uses().empty());
}

}  // namespace graft::functionalize
