#include "graft/analysis/const_analysis.h"

#include <algorithm>

#include "analysis/const_analysis/demand_tracer.h"
#include "graft/support/text.h"

namespace graft {
namespace {

constexpr size_t kStepsShownAtEachEnd = 20;

// "input 1 (shape) of node 'flat' (Reshape)".
std::string DescribeInput(const Edge& edge) {
  const Node& node = edge.consumer();
  std::string text = Cat("input ", edge.index());
  int end = 0;
  for (const ArgSignature& argument : node.signature().inputs) {
    end += node.operation().Length(argument);
    if (edge.index() < end) {
      Append(text, " (", argument.name, ")");
      break;
    }
  }
  return Cat(text, " of ", node);
}

}  // namespace

std::string ToString(const DemandPath& path) {
  const size_t size = path.edges.size();
  std::string text;
  for (size_t at = 0; at < size; ++at) {
    if (at == kStepsShownAtEachEnd && size > 3 * kStepsShownAtEachEnd) {
      Append(text, "... ", size - 2 * kStepsShownAtEachEnd, " more steps ...\n");
      at = size - kStepsShownAtEachEnd;
    }
    const Edge& edge = *path.edges[at];
    Append(text, "'", edge.source(), "' is ", DescribeInput(edge),
           at + 1 < size ? "\n" : ", which must be a compile-time constant");
  }
  return text;
}

std::string ToString(const LoopVaryingDemand& demand) {
  return Cat(*demand.loop, ": loop variable ", demand.variable, " ('", demand.argument->name(),
             "' in function '", demand.argument->graph().function_name(),
             "') must be a compile-time constant, but may change from turn to turn");
}

std::vector<const Node*> ConstAnalysis::Nodes() const {
  std::vector<const Node*> nodes;
  for (const Node& node : graph_->nodes()) {
    if (contains(node)) nodes.push_back(&node);
  }
  return nodes;
}

DemandPath ConstAnalysis::Why(const Node& node) const {
  DemandPath path;
  const auto first = std::ranges::find(demands_, &node, &Demand::node);
  if (first == demands_.end()) return path;
  for (auto at = first - demands_.begin(); at >= 0; at = demands_[at].cause) {
    if (demands_[at].edge != nullptr) path.edges.push_back(demands_[at].edge);
  }
  return path;
}

DemandPath ConstAnalysis::WhyArgument(int index) const {
  for (const Node* node : Nodes()) {
    if (node->op() == Op::kArg && node->attr("index").integer() == index) return Why(*node);
  }
  return {};
}

absl::StatusOr<ConstAnalysis> BackwardsConstAnalysis(const Graph& graph,
                                                     const ConstAnalysisOptions& options) {
  return DemandTracer().Analyse(graph, options);
}

absl::StatusOr<std::vector<int>> GetCompileTimeConstInputs(const Node& node) {
  return DemandTracer().ConstInputs(node);
}

}  // namespace graft
