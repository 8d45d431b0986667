// The order in which loops and conditionals are converted, and which Merges go together.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "passes/functionalize/nesting.h"

namespace graft::functionalize {

// A control edge that leaves a branch, as one into a ControlTrigger may. Each If or While that
// takes in the producer stands for it from then on.
struct Wait {
  const Node* producer = nullptr;
  const Node* consumer = nullptr;  // Null if the producer only has to run.
};

struct Step {
  Construct construct = kRootContext;
  std::vector<const Node*> ends;  // Merges of a conditional, or all Exits of a loop.
  std::vector<int> waits;         // Indices into Schedule::waits.
};

// Inner constructs come before outer ones, and no step depends on a later one.
struct Schedule {
  std::vector<Step> steps;
  std::vector<Wait> waits;
};

// Fails if a loop depends on its own result.
absl::StatusOr<Schedule> MakeSchedule(const Graph& graph, const Nesting& nesting);

// Whether a plain control edge from a node in context `from` can serve as this wait.
bool HasArrived(const Nesting& nesting, ContextId from, const Node* consumer);

}  // namespace graft::functionalize
