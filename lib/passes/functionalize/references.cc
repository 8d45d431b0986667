#include "passes/functionalize/references.h"

#include <algorithm>

#include "graft/ir/builder.h"
#include "graft/ir/purity.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"
#include "passes/functionalize/forward.h"

namespace graft::functionalize {
namespace {

// Of a node whose output is a ref.
struct Origin {
  const Node* variable = nullptr;  // Null if it is not always the same Variable or VariableV2.
  bool is_carried = false;         // By a v1 op, so that it will be a value afterwards.
};

bool NeedsRef(const Edge& edge) {
  return IsRef(edge.consumer().operation().input_types()[edge.index()]);
}

Origin FindOrigin(const Node& node, const NodeMap<Origin>& origins) {
  if (node.op() == Op::kVariable || node.op() == Op::kVariableV2) return {&node};
  if (node.num_inputs() == 0 || node.op() == Op::kRefSelect) return {};
  const Edge& first = node.input_edges()[0];
  if (!NeedsRef(first)) return {};
  Origin origin = origins[IsLoopVariable(node) ? EnterOf(node) : first.producer()];
  if (IsMerge(node.op()) && !IsLoopVariable(node)) {
    for (const Edge& edge : node.input_edges()) {
      if (origins[edge.producer()].variable != origin.variable) origin.variable = nullptr;
    }
  }
  origin.is_carried = IsV1ControlFlow(node.op()) || (origin.is_carried && OnlyForwards(node));
  return origin;
}

bool GivesRef(const Node& node) { return node.num_outputs() > 0 && node.output().is_ref(); }

absl::Status CheckLoopKeepsVariable(const Node& node, const NodeMap<Origin>& origins) {
  if (node.op() != Op::kRefMerge || !IsLoopVariable(node) ||
      origins[NextIterationOf(node)].variable == origins[node].variable) {
    return absl::OkStatus();
  }
  return Unimplemented(node, ": it refers to another variable in each turn of its loop");
}

}  // namespace

absl::StatusOr<RefPlan> PlanRefs(const Graph& graph, const Nesting& nesting) {
  RefPlan plan;
  const auto has_ref = [&](const Node* node) {
    return nesting.is_live(*node) && (GivesRef(*node) || ReadsRef(*node));
  };
  if (std::ranges::none_of(nesting.involved(), has_ref)) return plan;
  GRAFT_ASSIGN_OR_RETURN(std::vector<const Node*> order, TopologicalOrder(graph));
  std::erase_if(order, [&](const Node* node) { return !nesting.is_live(*node); });
  NodeMap<Origin> origins(graph);
  for (const Node* node : order) {
    if (GivesRef(*node)) origins[*node] = FindOrigin(*node, origins);
  }

  NodeSet written(graph);
  for (const Node* node : order) {
    GRAFT_RETURN_IF_ERROR(CheckLoopKeepsVariable(*node, origins));
    for (const Edge& edge : node->input_edges()) {
      const Origin& origin = origins[edge.producer()];
      if (!edge.source().is_ref() || (!origin.is_carried && nesting.of(*node) == kRootContext)) {
        continue;
      }
      if (node->op() == Op::kRefIdentity) plan.plain_identities.push_back(node);
      if (OnlyForwards(*node)) continue;
      if (origin.variable != nullptr) {
        plan.redeclarations.push_back({&edge, origin.variable});
        if (NeedsRef(edge)) written.insert(*origin.variable);
      } else if (NeedsRef(edge)) {
        return Unimplemented(*node, ": in a loop or branch, the ref '", edge.source(),
                             "' must always be the same VariableV2");
      }
    }
  }
  std::erase_if(plan.redeclarations, [&](const RefPlan::Redeclaration& redeclaration) {
    return !written.contains(*redeclaration.variable);
  });
  return plan;
}

absl::Status ApplyRefPlan(const RefPlan& plan, Graph& graph, Nesting& nesting) {
  Builder builder(graph);
  for (const auto [use, variable] : plan.redeclarations) {
    const Node& user = use->consumer();
    const Node& again = graph.AddCopy(Cat(user.name(), "/variable"), *variable);
    if (variable->attr("shared_name").string().empty()) {
      GRAFT_RETURN_IF_ERROR(graph.SetAttr(again, "shared_name", variable->name()));
    }
    // A control edge from a Switch would not say which arm.
    const Node* before = &use->producer();
    if (IsSwitch(before->op())) {
      before = builder.Identity(Cat(user.name(), "/pivot"), use->source()).node;
      GRAFT_RETURN_IF_ERROR(builder.status());
      nesting.Place(*before, nesting.of(use->source()));
    }
    nesting.Place(again, nesting.of(user));
    graph.AddControlEdge(*before, again);
    graph.SetInput(user, use->index(), again.output());
  }
  for (const Node* node : plan.plain_identities) {
    GRAFT_RETURN_IF_ERROR(Forward(graph, *node, {node->input(0)}));
  }
  return absl::OkStatus();
}

}  // namespace graft::functionalize
