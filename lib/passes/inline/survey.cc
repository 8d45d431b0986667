#include "passes/inline/survey.h"

#include <algorithm>
#include <limits>

#include "graft/ir/calls.h"
#include "graft/support/status.h"

namespace graft::inlining {
namespace {

// A node with many edges takes the memory of several nodes.
constexpr int kEdgesPerNode = 8;

int64_t SaturatingSum(int64_t a, int64_t b) {
  return a + std::min(b, std::numeric_limits<int64_t>::max() - a);
}

int64_t InlinedSize(const Summary& callee) {
  return SaturatingSum(callee.own_size, callee.added_size);
}

}  // namespace

Summary SummarizePlainNodes(const Graph& graph) {
  Summary summary{.graph = &graph, .own_size = 1};
  for (const Node& node : graph.nodes()) {
    const int64_t num_edges =
        node.num_inputs() + node.num_outputs() + std::ranges::distance(node.control_inputs());
    summary.own_size += 1 + (num_edges / kEdgesPerNode);
    summary.reads_unknown_outputs |= node.op() == Op::kUnknown && node.has_data_uses();
    if (RunsFunctions(node.op())) {
      summary.sites.push_back({&node, StateUseOf(node)});
    } else {
      summary.state_use = std::max(summary.state_use, StateUseOf(node));
    }
  }
  return summary;
}

absl::StatusOr<Survey> Survey::Of(const Module& module, const InlineOptions& options) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> graphs, GraphsCalleesFirst(module.main()));
  Survey survey;
  if (graphs.size() == 1) return survey;
  survey.summaries_.reserve(graphs.size());  // They point to one another.
  for (const Graph* graph : graphs) GRAFT_RETURN_IF_ERROR(survey.Summarize(*graph, options));
  survey.FindHosts(options.top_level_only);
  GRAFT_RETURN_IF_ERROR(survey.CheckGrowth(options.max_nodes));
  return survey;
}

absl::Status Survey::Summarize(const Graph& graph, const InlineOptions& options) {
  Summary& summary = summaries_.emplace_back(SummarizePlainNodes(graph));
  by_graph_[&graph] = &summary;
  for (Summary::Site& site : summary.sites) {
    const Node& node = *site.node;
    std::vector<const Summary*>& callees = callees_[&node.operation()];
    if (callees.empty()) {
      for (const FunctionRef& function : CalledFunctions(node)) {
        GRAFT_ASSIGN_OR_RETURN(const Graph* body, graph.module().Body(function));
        callees.push_back(by_graph_.at(body));
      }
    }
    site.state_use = StateUse::kNone;
    for (const Summary* callee : callees) {
      site.state_use = std::max(site.state_use, callee->state_use);
    }
    summary.state_use = std::max(summary.state_use, site.state_use);

    const Summary& callee = *callees.front();
    if (IsCall(node.op()) && !callee.reads_unknown_outputs &&
        options.should_inline(node, *graph.module().FindFunction(callee.graph->function_name()))) {
      site.inlined = &callee;
      summary.added_size = SaturatingSum(summary.added_size, InlinedSize(callee));
    }
  }
  return absl::OkStatus();
}

void Survey::FindHosts(bool top_level_only) {
  std::vector<bool> stays(summaries_.size());
  stays.back() = true;
  for (size_t i = summaries_.size(); i-- > 0;) {
    const Summary& summary = summaries_[i];
    if (stays[i] && summary.added_size > 0) hosts_.push_back(&summary);
    if (top_level_only) return;
    for (const Summary::Site& site : summary.sites) {
      if (site.inlined != nullptr) continue;
      for (const Summary* callee : callees_.at(&site.node->operation())) {
        stays[callee - summaries_.data()] = true;
      }
    }
  }
}

absl::Status Survey::CheckGrowth(int64_t max_nodes) const {
  int64_t total = 0;
  for (const Summary* host : hosts_) {
    for (const Summary::Site& site : host->sites) {
      if (site.inlined == nullptr) continue;
      total = SaturatingSum(total, InlinedSize(*site.inlined));
      if (total <= max_nodes && total < std::numeric_limits<int64_t>::max()) continue;
      return LimitExceeded(*site.node, ": inlining '", site.inlined->graph->function_name(),
                           "' would pass the limit of ", max_nodes, " inlined nodes");
    }
  }
  return absl::OkStatus();
}

}  // namespace graft::inlining
