#include "graft/analysis/overview.h"

#include <limits>

#include "graft/ir/purity.h"
#include "graft/ir/saved_state.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft {
namespace {

void AddBytes(int64_t& total, int64_t count, int64_t size) {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || __builtin_add_overflow(total, bytes, &total)) {
    total = std::numeric_limits<int64_t>::max();
  }
}

void CountNodes(const Graph& graph, Overview& overview) {
  overview.num_nodes += static_cast<int64_t>(graph.num_nodes());
  for (const Node& node : graph.nodes()) {
    auto count = overview.op_counts.find(node.op_name());
    if (count == overview.op_counts.end())
      count = overview.op_counts.emplace(node.op_name(), 0).first;
    ++count->second;
    if (node.op() == Op::kUnknown) overview.unknown_ops.emplace(node.op_name());
    if (node.op() != Op::kConst) continue;
    const Tensor& value = node.attr("value").tensor();
    AddBytes(overview.constant_bytes, value.num_elements(), ElementSize(value.dtype()));
    for (const std::string& text : value.strings())
      AddBytes(overview.constant_bytes, 1, std::ssize(text));
  }
}

void CountVariable(const Node& node, Overview& overview) {
  if (!IsVariable(node.op())) return;
  const ShapeSpec& shape = node.attr("shape").shape();
  if (!shape.is_static()) return;
  Sizes sizes;
  for (const DimSpec& dim : shape.dims()) sizes.push_back(dim.size);
  AddBytes(overview.variable_bytes,
           CountElements(sizes).value_or(std::numeric_limits<int64_t>::max()),
           ElementSize(node.attr("dtype").type()));
}

bool IsUpkeep(Output output) {
  const Node& node = *output.node;
  return output.is_ref() || output.dtype() == DataType::kResource || IsSwitch(node.op()) ||
         node.op_name().ends_with("Summary") || !node.control_outputs().empty();
}

absl::Status FindEndpoints(const Graph& graph, Overview& overview) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Node*> order, TopologicalOrder(graph));
  NodeSet follows_input(graph);
  std::vector<Output> results;
  for (const Node* node : order) {
    if (IsGraphInput(*node)) overview.inputs.push_back(node->output());
    if (node->op() == Op::kRetval) results.push_back(node->input(0));
    for (const Edge& edge : node->input_edges()) {
      if (IsGraphInput(edge.producer()) || follows_input.contains(edge.producer()))
        follows_input.insert(*node);
    }
  }
  if (!results.empty()) {
    overview.likely_outputs = std::move(results);
    return absl::OkStatus();
  }
  for (const Node* node : order) {
    if (node->has_data_uses() || !(overview.inputs.empty() || follows_input.contains(*node)))
      continue;
    for (int port = 0; port < node->num_outputs(); ++port) {
      if (!IsUpkeep(node->output(port))) overview.likely_outputs.push_back(node->output(port));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Overview> Summarize(const Module& module) {
  Overview overview;
  GRAFT_RETURN_IF_ERROR(FindEndpoints(module.main(), overview));
  for (const Node& node : module.main().nodes()) CountVariable(node, overview);
  CountNodes(module.main(), overview);
  for (const Function* function : module.functions()) {
    if (function->is_polymorphic()) continue;
    GRAFT_ASSIGN_OR_RETURN(const Graph* body, function->Body());
    CountNodes(*body, overview);
  }
  return overview;
}

}  // namespace graft
