#include "passes/inline/recipe.h"

#include <algorithm>
#include <utility>

#include "graft/analysis/control_contexts.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft::inlining {
namespace {

// `_class` names nodes of the body, which are renamed or, like arguments, gone.
absl::StatusOr<const Operation*> WithoutColocation(const Node& node, Module& module) {
  if (node.attrs().Find("_class") == nullptr) return &node.operation();
  AttrList attrs = node.attrs();
  attrs.Erase("_class");
  return module.MakeOperation(node.operation(), std::move(attrs));
}

const Summary::Site* FindSite(const Summary& summary, const Node& node) {
  if (!node.operation().refers_to_functions()) return nullptr;
  const auto found = std::ranges::lower_bound(
      summary.sites, node.id(), {}, [](const Summary::Site& site) { return site.node->id(); });
  return found != summary.sites.end() && found->node == &node ? &*found : nullptr;
}

Recipe::Anchor AnchorFor(const Node& node, StateUse use) {
  if (node.is_control_result() || use == StateUse::kWrites) return Recipe::Anchor::kAlways;
  return use == StateUse::kReads ? Recipe::Anchor::kIfOrdered : Recipe::Anchor::kNone;
}

void FindUnneededArguments(Recipe& recipe) {
  std::vector<const Node*> roots = recipe.boundary.results;
  for (const Recipe::Step& step : recipe.steps) {
    if (step.anchor == Recipe::Anchor::kAlways) roots.push_back(step.node);
  }
  const NodeSet needed = Ancestors(*recipe.summary->graph, roots);
  for (int i = 0; i < std::ssize(recipe.boundary.arguments); ++i) {
    if (!needed.contains(*recipe.boundary.arguments[i])) recipe.unneeded_arguments.push_back(i);
  }
}

}  // namespace

absl::StatusOr<Recipe> MakeRecipe(const Summary& summary, Module& module) {
  const Graph& body = *summary.graph;
  Recipe recipe;
  recipe.summary = &summary;
  GRAFT_ASSIGN_OR_RETURN(recipe.boundary, FindBoundary(body));
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Node*> order, TopologicalOrder(body));
  const ControlContexts contexts(body);
  recipe.has_v1_control_flow = !contexts.is_trivial();

  recipe.steps.reserve(order.size());
  for (const Node* node : order) {
    if (node->op() == Op::kArg || node->op() == Op::kRetval) continue;
    Recipe::Step& step = recipe.steps.emplace_back();
    step.node = node;
    GRAFT_ASSIGN_OR_RETURN(step.operation, WithoutColocation(*node, module));
    const Summary::Site* site = FindSite(summary, *node);
    if (site != nullptr) step.inlined = site->inlined;
    StateUse use = site != nullptr ? site->state_use : StateUseOf(*node);
    // Nothing outside a v1 loop can wait for a node in it, so its Exits stand for its effects.
    if (IsExit(node->op())) use = summary.state_use;
    if (contexts[contexts.of(*node)].frame == kRootContext) step.anchor = AnchorFor(*node, use);
    step.is_in_v1_context = contexts.of(*node) != kRootContext;
  }

  recipe.first_output.resize(body.id_limit() + 1);
  for (NodeId id = 0; id < body.id_limit(); ++id) {
    const Node* node = body.node(id);
    recipe.first_output[id + 1] =
        recipe.first_output[id] + (node != nullptr ? node->num_outputs() : 0);
  }
  FindUnneededArguments(recipe);
  return recipe;
}

}  // namespace graft::inlining
