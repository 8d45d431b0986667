#include "passes/rearrange_arguments/clones.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "graft/support/status.h"

namespace graft::rearranging {
namespace {

// Whatever led to the result, such as an update that an Identity waited for, must still run.
void DropResult(Graph& body, const Node& result) {
  const Node* producer = result.input(0).node;
  for (const ControlEdge& edge : result.control_inputs()) body.AddControlResult(edge.producer());
  body.Erase(result);
  while (producer->op() == Op::kIdentity && !producer->has_data_uses() &&
         !producer->has_control_edges() && !producer->is_control_result()) {
    body.Erase(*std::exchange(producer, producer->input(0).node));
  }
  if (producer->op() != Op::kArg) body.AddControlResult(*producer);
}

absl::Status SetIndex(Graph& body, const Node& node, int index) {
  const bool has_only_type_and_index = node.attrs().size() == 2;
  if (!has_only_type_and_index) return body.SetAttr(node, "index", index);
  const DataType type = node.attr("T").type();
  body.SetOperation(node, body.module().MakeBoundaryOperation(node.op(), type, index));
  return absl::OkStatus();
}

absl::Status Renumber(Graph& body, std::span<const Node* const> nodes, const Order& order) {
  const std::vector<int> positions = Positions(order, nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (positions[i] < 0) {
      DropResult(body, *nodes[i]);
    } else if (std::cmp_not_equal(positions[i], i)) {
      GRAFT_RETURN_IF_ERROR(SetIndex(body, *nodes[i], positions[i]));
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<int> Positions(const Order& order, size_t size) {
  std::vector<int> positions(size, -1);
  for (int i = 0; i < std::ssize(order); ++i) positions[order[i]] = i;
  return positions;
}

bool KeepsEverything(const Order& order, size_t size) {
  return order.size() == size && std::ranges::is_sorted(order);
}

void ReorderShapes(AttrList& attrs, std::string_view name, const Order& order, size_t size) {
  const std::span<const ShapeSpec> shapes = attrs.Get(name).shapes();
  if (shapes.size() != size || order.empty()) return attrs.Erase(name);
  std::vector<ShapeSpec> reordered;
  for (const int old : order) reordered.push_back(shapes[old]);
  attrs.Set(name, std::move(reordered));
}

absl::StatusOr<const Function*> Clones::Get(const Graph& body, const Order& arguments,
                                            const Order& results) {
  const Function* original = module_.FindFunction(body.function_name());
  GRAFT_ASSIGN_OR_RETURN(Boundary boundary, FindBoundary(body));
  if (KeepsEverything(arguments, boundary.arguments.size()) &&
      KeepsEverything(results, boundary.results.size())) {
    return original;
  }
  const Function*& clone = clones_[{&body, arguments, results}];
  if (clone != nullptr) return clone;

  std::unique_ptr<Graph> copy = module_.CopyGraph(body);
  GRAFT_ASSIGN_OR_RETURN(boundary, FindBoundary(*copy));
  GRAFT_RETURN_IF_ERROR(Renumber(*copy, boundary.arguments, arguments));
  GRAFT_RETURN_IF_ERROR(Renumber(*copy, boundary.results, results));
  AttrList attrs = original->attrs();
  ReorderShapes(attrs, "_input_shapes", arguments, arguments.size());
  GRAFT_ASSIGN_OR_RETURN(clone, module_.AddFunction(Cat(original->name(), "_rearranged"),
                                                    std::move(copy), std::move(attrs)));
  return clone;
}

}  // namespace graft::rearranging
