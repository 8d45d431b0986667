#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "graft/analysis/segment_reasons.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft {
namespace {

// No backend would implement these.
bool IsRanked(Op op) {
  return !IsPlaceholder(op) && op != Op::kArg && op != Op::kRetval && !IsV1ControlFlow(op);
}

// The most common first.
std::vector<OpGain> CountRefusedOps(const Graph& graph, const CandidateTest& is_candidate) {
  std::vector<OpGain> gains;
  TextMap<size_t> index;
  for (const Node& node : graph.nodes()) {
    if (!IsRanked(node.op()) || is_candidate(node).ok()) continue;
    const auto [entry, is_new] = index.try_emplace(node.op_name(), gains.size());
    if (is_new) gains.push_back({.op = std::string(node.op_name())});
    ++gains[entry->second].refused_nodes;
  }
  std::ranges::stable_sort(gains, std::greater(), &OpGain::refused_nodes);
  return gains;
}

}  // namespace

absl::StatusOr<std::vector<OpGain>> RankUnsupportedOps(const Graph& graph,
                                                       const SegmentOptions& options) {
  GRAFT_ASSIGN_OR_RETURN(const Segmentation before, SegmentGraph(graph, options));
  std::vector<OpGain> gains = CountRefusedOps(graph, options.is_candidate);
  gains.resize(std::min<size_t>(gains.size(), kMaxRankedOps));
  SegmentOptions extended = options;
  for (OpGain& gain : gains) {
    extended.is_candidate = [&](const Node& node) {
      return node.op_name() == gain.op || options.is_candidate(node).ok();
    };
    GRAFT_ASSIGN_OR_RETURN(const Segmentation after, SegmentGraph(graph, extended));
    gain.nodes_gained = after.num_nodes() - before.num_nodes();
    gain.segments_saved = static_cast<int>(before.size()) - static_cast<int>(after.size());
  }
  std::ranges::stable_sort(gains, std::greater(), &OpGain::launches_saved);
  return gains;
}

}  // namespace graft
