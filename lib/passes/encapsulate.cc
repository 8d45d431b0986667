#include "graft/passes/encapsulate.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "graft/ir/calls.h"
#include "graft/support/status.h"
#include "passes/encapsulate/audiences.h"
#include "passes/encapsulate/mobility.h"
#include "passes/encapsulate/outliner.h"

namespace graft {
namespace {

using encapsulation::Mobility;

// Segments a graph so that every segment can be outlined as it is.
absl::StatusOr<Segmentation> FindPieces(const Graph& graph, const Mobility& mobility,
                                        std::vector<SegmentOptions> backends) {
  const NodeMap<int> audiences = encapsulation::FindAudiences(graph);
  absl::flat_hash_map<std::pair<int, int>, int> groups;
  for (SegmentOptions& options : backends) {
    options.is_candidate = [&, supports = std::move(options.is_candidate)](const Node& node) {
      return audiences[node] != encapsulation::kNoAudience && mobility.CanMove(node) &&
             supports(node).ok();
    };
    options.group = [&, group = std::move(options.group)](const Node& node) {
      const std::pair key(audiences[node], group ? group(node) : 0);
      return groups.try_emplace(key, static_cast<int>(groups.size())).first->second;
    };
  }
  return SegmentGraphForBackends(graph, backends);
}

absl::Status EncapsulateGraph(Graph& graph, const EncapsulateOptions& options,
                              const Mobility& mobility, std::vector<OutlinedSegment>& outlined) {
  Shapes shapes;
  if (options.infer_shapes) {
    GRAFT_ASSIGN_OR_RETURN(shapes, options.infer_shapes(graph));
  }
  std::vector<SegmentOptions> backends = options.backends;
  if (backends.empty()) backends.emplace_back();
  for (SegmentOptions& backend : backends)
    backend.shapes = options.infer_shapes ? &shapes : nullptr;

  GRAFT_ASSIGN_OR_RETURN(const Segmentation pieces, FindPieces(graph, mobility, backends));
  const auto itself = [&](const Segment& piece) -> const Segment& { return pieces[piece.index()]; };
  const auto is_supported = [&](const Node& constant, const Segment& segment) {
    const SegmentOptions& backend = backends[segment.backend()];
    return backend.is_candidate(constant).ok() &&
           std::ranges::count(backend.exclude_node_list, constant.name()) == 0;
  };
  return encapsulation::Outline(graph, pieces, {itself, is_supported, options.make_op}, outlined);
}

}  // namespace

absl::StatusOr<std::vector<OutlinedSegment>> Encapsulate(Module& module,
                                                         const EncapsulateOptions& options) {
  std::vector<Graph*> graphs = {&module.main()};
  if (options.enter_functions) {
    GRAFT_ASSIGN_OR_RETURN(graphs, EditableGraphsCalleesFirst(module));
  }
  GRAFT_ASSIGN_OR_RETURN(const Mobility mobility, Mobility::Of(module.main()));

  // Callers come first, since a function that only segments run belongs to their backend.
  std::vector<OutlinedSegment> outlined;
  absl::flat_hash_set<const Graph*> still_run = {&module.main()};
  for (Graph* graph : graphs | std::views::reverse) {
    if (!still_run.contains(graph) || encapsulation::IsOutlinedSegment(*graph)) continue;
    GRAFT_RETURN_IF_ERROR(EncapsulateGraph(*graph, options, mobility, outlined));
    for (const Node& node : graph->nodes()) {
      GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
      still_run.insert(bodies.begin(), bodies.end());
    }
  }
  return outlined;
}

absl::StatusOr<std::vector<OutlinedSegment>> OutlineSegments(Graph& graph,
                                                             const Segmentation& segmentation,
                                                             const MakeSegmentOp& make_op) {
  assert(&segmentation.graph() == &graph);
  GRAFT_ASSIGN_OR_RETURN(const Mobility mobility, Mobility::Of(graph));
  const SegmentOptions within_segments = {
      .is_candidate = [&](const Node& node) { return segmentation.SegmentOf(node) != nullptr; },
      .group = [&](const Node& node) { return segmentation.SegmentOf(node)->index(); },
      .minimum_segment_size = 1};
  GRAFT_ASSIGN_OR_RETURN(const Segmentation pieces, FindPieces(graph, mobility, {within_segments}));

  const auto origin = [&](const Segment& piece) -> const Segment& {
    return *segmentation.SegmentOf(*piece.nodes().front());
  };
  const auto is_same_backend = [&](const Node& constant, const Segment& segment) {
    const Segment* home = segmentation.SegmentOf(constant);
    return home != nullptr && home->backend() == segment.backend();
  };
  std::vector<OutlinedSegment> outlined;
  GRAFT_RETURN_IF_ERROR(
      encapsulation::Outline(graph, pieces, {origin, is_same_backend, make_op}, outlined));
  return outlined;
}

}  // namespace graft
