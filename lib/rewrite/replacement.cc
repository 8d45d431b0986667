#include "rewrite/replacement.h"

#include <algorithm>
#include <utility>

#include "graft/ir/calls.h"
#include "graft/ir/purity.h"
#include "graft/support/status.h"

namespace graft::rewrite {
namespace {

using Nodes = std::vector<const Node*>;

bool Contains(const Nodes& nodes, const Node& node) { return std::ranges::count(nodes, &node) > 0; }

bool AnyReads(const Nodes& nodes, Output value) {
  return std::ranges::any_of(nodes, [&](const Node* node) {
    return std::ranges::count(node->input_edges(), value, &Edge::source) > 0;
  });
}

Nodes ControlInputs(const Nodes& nodes) {
  Nodes producers;
  for (const Node* node : nodes) {
    for (const ControlEdge& edge : node->control_inputs()) producers.push_back(&edge.producer());
  }
  return producers;
}

}  // namespace

Replacer::Replacer(Graph& graph) : graph_(graph), has_known_results_(HasKnownResults(graph)) {
  for (const Node& node : graph.nodes()) {
    has_v1_control_flow_ |= IsV1ControlFlow(node.op());
    has_state_ |= HasState(node) && node.op() != Op::kArg && node.op() != Op::kRetval;
  }
}

absl::StatusOr<bool> Replacer::Apply(const RewriteRule& rule, const Match& match, Nodes& touched) {
  const Node& root = match.root();
  Nodes matched = match.nodes();
  std::erase(matched, &root);
  if (std::ranges::any_of(matched, &Node::is_pinned)) return false;

  const NodeId first_new = graph_.id_limit();
  Builder builder(graph_);
  const Output value = rule.rewrite(match, builder);
  Nodes added;
  for (NodeId id = first_new; id < graph_.id_limit(); ++id) added.push_back(graph_.node(id));
  const absl::Status status = builder.status().ok() ? Check(root, value, added) : builder.status();
  // An Identity that has to stay is already as simple as it can be.
  const bool is_idle = !value || value == root.output() ||
                       (root.op() == Op::kIdentity && root.input(0) == value && MustStay(root, {}));
  if (!status.ok() || is_idle) {
    graph_.Erase(added);
    GRAFT_RETURN_IF_ERROR(status);
    return false;
  }

  std::erase(matched, value.node);  // It stays, and so does its own waiting.
  matched.push_back(&root);
  Nodes waits = ControlInputs(matched);
  if (has_v1_control_flow_ || has_state_) {
    GRAFT_RETURN_IF_ERROR(WaitForOperands(matched, value, added, waits));
  }
  for (const Node* node : added) {
    if (node->device().empty()) graph_.SetDevice(*node, root.device());
    for (const Node* producer : waits) graph_.AddControlEdge(*producer, *node);
  }
  for (const Edge& edge : root.output().uses()) touched.push_back(&edge.consumer());
  Nodes released = added;
  std::erase(released, value.node);
  ForEachProducer(root, [&](const Node& producer) { released.push_back(&producer); });

  if (value.port == 0 && Contains(added, *value.node)) {
    graph_.Replace(root, *value.node);
  } else if (MustStay(root, waits) || value.is_ref()) {
    GRAFT_RETURN_IF_ERROR(Forward(root, value, waits));
    touched.push_back(&root);
  } else {
    graph_.ReplaceAllUses(root.output(), value);
    graph_.Erase(root);
  }
  touched.insert(touched.end(), added.begin(), added.end());
  EraseUnused(std::move(released), touched);
  return true;
}

absl::Status Replacer::Check(const Node& root, Output value, const Nodes& added) {
  if (!value) return absl::OkStatus();
  const DataType type = root.output().dtype();
  if (value.dtype() != type && value.dtype() != DataType::kUnknown && type != DataType::kUnknown) {
    return InvalidArgument("it replaces ", type, " by ", value.dtype());
  }
  for (const Node* node : added) {
    for (const Edge& edge : node->input_edges()) {
      if (&edge.producer() == &root) return InvalidArgument("it reads the node that it replaces");
    }
  }
  return absl::OkStatus();
}

// Whether its readers cannot simply read another value instead. An Identity of a ref decides
// when it is read.
bool Replacer::MustStay(const Node& root, const Nodes& waits) const {
  return !waits.empty() || root.is_pinned() || root.is_control_result() ||
         root.has_control_edges() || (!has_known_results_ && !root.has_data_uses()) ||
         (root.op() == Op::kIdentity && root.input(0).is_ref());
}

// A node's inputs decide after which effects it runs, and in which v1 loop and arm. So the
// replacement waits for each operand that it no longer reads, and a new constant for the first.
absl::Status Replacer::WaitForOperands(const Nodes& matched, Output value, const Nodes& added,
                                       Nodes& waits) {
  bool needs_one = has_v1_control_flow_ && std::ranges::count(added, 0, &Node::num_inputs) > 0;
  Builder builder(graph_);
  for (const Node* node : matched) {
    for (const Edge& edge : node->input_edges()) {
      Output operand = edge.source();
      if (Contains(matched, *operand.node)) continue;
      if (operand.node->op() == Op::kConst && !operand.node->has_control_edges()) continue;
      if (!std::exchange(needs_one, false) && (operand == value || AnyReads(added, operand)))
        continue;
      // A control edge from a Switch is live on both arms.
      if (IsSwitch(operand.node->op()))
        operand = builder.Identity(Cat(operand.node->name(), "/pivot"), operand);
      GRAFT_RETURN_IF_ERROR(builder.status());
      waits.push_back(operand.node);
    }
  }
  return absl::OkStatus();
}

absl::Status Replacer::Forward(const Node& root, Output value, const Nodes& waits) {
  GRAFT_ASSIGN_OR_RETURN(
      const Operation* identity,
      graph_.module().MakeOperation(Op::kIdentity, {{"T", root.output().dtype()}}));
  graph_.SetOperation(root, *identity);
  graph_.SetInput(root, 0, value);
  for (const Node* producer : waits) graph_.AddControlEdge(*producer, root);
  return absl::OkStatus();
}

void Replacer::EraseUnused(Nodes candidates, Nodes& touched) {
  while (!candidates.empty()) {
    const Node& node = *candidates.back();
    candidates.pop_back();
    if (node.is_erased()) continue;
    if (IsUnused(node) && IsPure(node)) {
      ForEachProducer(node, [&](const Node& producer) { candidates.push_back(&producer); });
      graph_.Erase(node);
    } else if (node.num_outputs() > 1 ||
               (node.num_outputs() == 1 && node.output().uses().has_one())) {
      touched.push_back(&node);
    }
  }
}

}  // namespace graft::rewrite
