#include "graft/passes/eliminate.h"

#include <algorithm>
#include <functional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "graft/ir/colocation.h"
#include "graft/ir/purity.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft {
namespace {

// A node with its edges in a canonical order. Equal expressions have equal results.
struct Expression {
  Expression(const Node& source, size_t hash) : node(&source), operation_hash(hash) {
    for (const Edge& edge : source.input_edges()) {
      edges.emplace_back(edge.producer().id(), edge.source().port);
    }
    // With more than two operands the order would change how floats round.
    if (edges.size() == 2 && source.signature().is_commutative)
      std::sort(edges.begin(), edges.end());
    for (const ControlEdge& edge : source.control_inputs())
      edges.emplace_back(edge.producer().id(), -1);
    std::sort(edges.begin() + source.num_inputs(), edges.end());
  }

  bool operator==(const Expression& other) const {
    if (edges != other.edges || node->device() != other.node->device()) return false;
    // Operations that hold a tensor are not shared.
    return &node->operation() == &other.node->operation() ||
           (node->op_name() == other.node->op_name() && node->attrs() == other.node->attrs());
  }

  template <typename H>
  friend H AbslHashValue(H state, const Expression& expression) {
    return H::combine(std::move(state), expression.operation_hash, expression.edges,
                      std::hash<std::string_view>()(expression.node->device()));
  }

  const Node* node;
  size_t operation_hash;
  absl::InlinedVector<std::pair<NodeId, int>, 3> edges;
};

// Hashes a constant by a sample of its elements, and by all of them only if another has the same
// sample. So most weights are never read, and similar ones are not compared in pairs.
class OperationHasher {
 public:
  explicit OperationHasher(const Graph& graph) : samples_(graph) {
    for (const Node& node : graph.nodes()) {
      if (node.op() == Op::kConst) ++counts_[samples_[node] = node.attrs().Hash()];
    }
  }

  size_t operator()(const Node& node) const {
    if (node.op() != Op::kConst) return std::hash<const Operation*>()(&node.operation());
    size_t hash = samples_[node];
    if (counts_.at(hash) == 1) return hash;
    const auto mix = [&](std::string_view bytes) {
      hash = absl::HashOf(hash, std::hash<std::string_view>()(bytes));
    };
    const Tensor& value = node.attr("value").tensor();
    mix(value.bytes());
    for (const std::string& text : value.strings()) mix(text);
    return hash;
  }

 private:
  NodeMap<size_t> samples_;
  absl::flat_hash_map<size_t, int> counts_;
};

// A pinned node may be fed, and a ref may change between two reads.
bool IsMergeable(const Node& node) { return IsPure(node) && !node.is_pinned() && !ReadsRef(node); }

}  // namespace

absl::StatusOr<int64_t> EliminateCommonSubexpressions(Graph& graph) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Node*> order, TopologicalOrder(graph));
  const bool has_known_results = HasKnownResults(graph);
  const OperationHasher hasher(graph);
  absl::flat_hash_set<Expression> seen(order.size());
  int64_t num_merged = 0;
  for (const Node* node : order) {
    if (!IsMergeable(*node)) continue;
    const auto [first, is_new] = seen.insert(Expression(*node, hasher(*node)));
    if (is_new || node->is_control_result() || (!has_known_results && IsUnused(*node))) continue;
    for (int port = 0; port < node->num_outputs(); ++port) {
      graph.ReplaceAllUses(node->output(port), first->node->output(port));
    }
    graph.MoveControlOutputs(*node, *first->node);
    graph.Erase(*node);
    ++num_merged;
  }
  if (num_merged > 0) GRAFT_RETURN_IF_ERROR(DropDanglingColocations(graph));
  return num_merged;
}

absl::StatusOr<int64_t> EliminateDeadNodes(Graph& graph) {
  if (!HasKnownResults(graph)) return 0;
  std::vector<const Node*> roots = Roots(graph);
  for (const Node& node : graph.nodes()) {
    if (!IsPure(node) && !IsV1ControlFlow(node.op())) roots.push_back(&node);
  }
  const size_t before = graph.num_nodes();
  EraseAllBut(graph, Ancestors(graph, roots));
  if (graph.num_nodes() < before) GRAFT_RETURN_IF_ERROR(DropDanglingColocations(graph));
  return before - graph.num_nodes();
}

}  // namespace graft
