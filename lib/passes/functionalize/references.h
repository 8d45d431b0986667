// TensorFlow 1 ref variables in loops and branches. A function's arguments cannot be refs.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "passes/functionalize/nesting.h"

namespace graft::functionalize {

// A variable that the construct only reads is passed by value. One that it writes is declared
// again beside each node that uses it, under the same shared name, which makes it the same
// variable.
struct RefPlan {
  struct Redeclaration {
    const Edge* use;
    const Node* variable;
  };

  std::vector<Redeclaration> redeclarations;
  std::vector<const Node*> plain_identities;  // RefIdentity nodes that will get a value.
};

// Fails if a ref that is written there is not always one variable.
absl::StatusOr<RefPlan> PlanRefs(const Graph& graph, const Nesting& nesting);

absl::Status ApplyRefPlan(const RefPlan& plan, Graph& graph, Nesting& nesting);

}  // namespace graft::functionalize
