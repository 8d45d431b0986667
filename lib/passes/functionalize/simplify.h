// The first edits, which leave only plain loops and conditionals to convert.
#pragma once

#include "absl/status/status.h"
#include "passes/functionalize/nesting.h"
#include "passes/functionalize/schedule.h"

namespace graft::functionalize {

// Erases the nodes that are not live, and the control edges that the schedule's waits stand for.
void EraseUnneeded(Graph& graph, const Nesting& nesting, const Schedule& schedule);

// Afterwards no graph input is inside a construct, only its arms depend on a Switch, each Merge
// has a choice to make, and there is no LoopCond or ControlTrigger.
absl::Status Simplify(Graph& graph, Nesting& nesting, Schedule& schedule);

}  // namespace graft::functionalize
