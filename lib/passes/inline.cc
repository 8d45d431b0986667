#include "graft/passes/inline.h"

#include <algorithm>
#include <vector>

#include "graft/analysis/control_contexts.h"
#include "graft/ir/calls.h"
#include "graft/support/status.h"
#include "passes/inline/expander.h"
#include "passes/inline/survey.h"

namespace graft {
namespace {

using inlining::Expander;
using inlining::StateUse;
using inlining::Summary;
using inlining::Survey;

// Every host of the result can be edited.
absl::StatusOr<Survey> SurveyForEditing(Module& module, const InlineOptions& options) {
  GRAFT_ASSIGN_OR_RETURN(Survey survey, Survey::Of(module, options));
  const bool has_polymorphic_host = std::ranges::any_of(survey.hosts(), [&](const Summary* host) {
    const Function* function = module.FindFunction(host->graph->function_name());
    return function != nullptr && function->is_polymorphic();
  });
  if (!has_polymorphic_host) return survey;
  GRAFT_RETURN_IF_ERROR(EditableGraphsCalleesFirst(module).status());
  return Survey::Of(module, options);
}

absl::Status ExpandCalls(Module& module, const Summary& host, Expander& expander) {
  Graph* graph = &module.main();
  if (host.graph != graph) {
    GRAFT_ASSIGN_OR_RETURN(graph, module.MutableBody(host.graph->function_name()));
  }
  graph->Reserve(host.added_size);
  const ControlContexts contexts(*graph);
  for (const Summary::Site& site : host.sites) {
    if (site.inlined == nullptr) continue;
    GRAFT_RETURN_IF_ERROR(
        expander.Expand(*graph, *site.node, *site.inlined,
                        {.has_writes = host.state_use == StateUse::kWrites,
                         .is_in_v1_context = contexts.of(*site.node) != kRootContext}));
  }
  return absl::OkStatus();
}

// For when the functions that a graph runs have not been looked at.
Summary SummarizeByOps(const Graph& graph) {
  Summary summary = inlining::SummarizePlainNodes(graph);
  for (const Summary::Site& site : summary.sites) {
    summary.state_use = std::max(summary.state_use, site.state_use);
  }
  return summary;
}

bool MayWrite(const Graph& graph) {
  const absl::StatusOr<std::vector<const Graph*>> graphs = GraphsCalleesFirst(graph);
  return !graphs.ok() || std::ranges::any_of(*graphs, [](const Graph* reached) {
    return inlining::SummarizePlainNodes(*reached).state_use == StateUse::kWrites;
  });
}

}  // namespace

bool MayInline(const Node& call, const Function& callee) {
  return !call.attr("_noinline").boolean() && !callee.attrs().Get("_noinline").boolean() &&
         callee.attrs().Find("api_implements") == nullptr;
}

absl::StatusOr<InlineResult> InlineCalls(Module& module, const InlineOptions& options) {
  GRAFT_ASSIGN_OR_RETURN(const Survey survey, SurveyForEditing(module, options));
  if (survey.hosts().empty()) return InlineResult();
  // Callers come first, so a body is never copied after it has been edited.
  Expander expander;
  for (const Summary* host : survey.hosts()) {
    GRAFT_RETURN_IF_ERROR(ExpandCalls(module, *host, expander));
  }
  GRAFT_RETURN_IF_ERROR(RemoveUnusedFunctions(module));
  return InlineResult{expander.num_calls()};
}

BodyInliner::BodyInliner(Graph& graph)
    : graph_(graph), has_v1_control_flow_(HasV1ControlFlow(graph)), has_writes_(MayWrite(graph)) {}

absl::Status BodyInliner::Inline(const Node& node, const Graph& body) {
  const Summary callee = SummarizeByOps(body);
  if (callee.reads_unknown_outputs) {
    return FailedPrecondition(node, ": the function '", body.function_name(),
                              "' cannot be inlined, since it reads an output of an unknown op");
  }
  GRAFT_RETURN_IF_ERROR(
      Expander().Expand(graph_, node, callee, {has_writes_, has_v1_control_flow_}));
  has_v1_control_flow_ |= HasV1ControlFlow(body);
  return absl::OkStatus();
}

}  // namespace graft
