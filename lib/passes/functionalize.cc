// Every graph is checked and scheduled before the first is edited. Constructs are then converted
// in place from the inside out, so each node moves once however deeply it is nested.
#include "graft/passes/functionalize.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graft/ir/calls.h"
#include "graft/ir/colocation.h"
#include "graft/support/status.h"
#include "passes/functionalize/check.h"
#include "passes/functionalize/convert.h"
#include "passes/functionalize/references.h"
#include "passes/functionalize/simplify.h"
#include "passes/functionalize/width.h"

namespace graft {
namespace functionalize {
namespace {

struct Plan {
  Nesting nesting;
  RefPlan refs = {};
  Schedule schedule = {};
};

absl::StatusOr<Plan> MakePlan(const Graph& graph, bool is_function) {
  Plan plan{Nesting(graph, is_function)};
  GRAFT_RETURN_IF_ERROR(CheckConvertible(graph, plan.nesting));
  GRAFT_ASSIGN_OR_RETURN(plan.refs, PlanRefs(graph, plan.nesting));
  GRAFT_ASSIGN_OR_RETURN(plan.schedule, MakeSchedule(graph, plan.nesting));
  return plan;
}

absl::Status CarryOut(Plan& plan, Graph& graph, bool is_rehearsal, FunctionalizeResult& result) {
  EraseUnneeded(graph, plan.nesting, plan.schedule);
  GRAFT_RETURN_IF_ERROR(ApplyRefPlan(plan.refs, graph, plan.nesting));
  GRAFT_RETURN_IF_ERROR(Simplify(graph, plan.nesting, plan.schedule));
  Conversion conversion{graph, plan.nesting, plan.schedule.waits, is_rehearsal};
  for (const Step& step : plan.schedule.steps) {
    if (plan.nesting.IsLoop(step.construct)) {
      GRAFT_RETURN_IF_ERROR(ConvertLoop(step, conversion));
      ++result.num_loops;
    } else {
      GRAFT_ASSIGN_OR_RETURN(const int count, ConvertConditional(step, conversion));
      result.num_conditionals += count;
    }
  }
  return absl::OkStatus();
}

// Carrying out the plan that this returns cannot fail. Where that is in doubt, it is tried on a
// copy.
absl::StatusOr<Plan> MakeSafePlan(const Graph& graph, Module& module) {
  const bool is_function = !graph.function_name().empty();
  GRAFT_ASSIGN_OR_RETURN(Plan plan, MakePlan(graph, is_function));
  if (!MayHaveTooManyResults(graph, plan.nesting)) return plan;
  const std::unique_ptr<Graph> copy = module.CopyGraph(graph);
  GRAFT_ASSIGN_OR_RETURN(Plan trial, MakePlan(*copy, is_function));
  FunctionalizeResult ignored;
  const absl::Status status = CarryOut(trial, *copy, /*is_rehearsal=*/true, ignored);
  if (status.ok()) return plan;
  return is_function ? WithContext(status, "function '", graph.function_name(), "'") : status;
}

absl::StatusOr<FunctionalizeResult> Run(Module& module, const FunctionalizeOptions& options) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> graphs, GraphsCalleesFirst(module.main()));
  absl::flat_hash_map<const Graph*, Plan> plans;
  for (const Graph* graph : graphs) {
    if (!graph->has_v1_control_flow()) continue;
    GRAFT_ASSIGN_OR_RETURN(Plan plan, MakeSafePlan(*graph, module));
    plans.emplace(graph, std::move(plan));
  }
  FunctionalizeResult result;
  if (plans.empty()) return result;

  GRAFT_ASSIGN_OR_RETURN(const std::vector<Graph*> editable, EditableGraphsCalleesFirst(module));
  for (Graph* graph : editable) {
    if (!graph->has_v1_control_flow()) continue;
    // The concrete copy of a polymorphic function has no plan yet.
    auto planned = plans.extract(graph);
    GRAFT_ASSIGN_OR_RETURN(
        Plan plan, planned ? std::move(planned.mapped()) : MakePlan(*graph, /*is_function=*/true));
    GRAFT_RETURN_IF_ERROR(CarryOut(plan, *graph, /*is_rehearsal=*/false, result));
    if (!options.keep_dangling_colocations) GRAFT_RETURN_IF_ERROR(DropDanglingColocations(*graph));
  }
  return result;
}

}  // namespace
}  // namespace functionalize

absl::StatusOr<FunctionalizeResult> Functionalize(Module& module,
                                                  const FunctionalizeOptions& options) {
  return functionalize::Run(module, options);
}

}  // namespace graft
