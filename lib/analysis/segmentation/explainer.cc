#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/segmentation/dependencies.h"
#include "analysis/segmentation/findings.h"
#include "graft/analysis/segment_reasons.h"
#include "graft/support/text.h"
#include "support/strings.h"

namespace graft {
namespace {

using segmentation::ClusterProperties;
using segmentation::Dependencies;
using segmentation::kNone;

constexpr size_t kPathStepsShown = 4;

segmentation::Partition PartitionOf(const Segmentation& segments) {
  segmentation::Partition partition{.homes = std::vector<int>(segments.graph().id_limit(), kNone),
                                    .num_clusters = static_cast<int>(segments.size())};
  for (const Segment& segment : segments) {
    for (const Node* node : segment.nodes()) partition.homes[node->id()] = segment.index();
  }
  return partition;
}

std::string OperandShapes(const Node& node, const Shapes& shapes) {
  std::vector<Shape> operands;
  for (const Edge& edge : node.input_edges()) operands.push_back(shapes[edge.source()]);
  return Join(operands);
}

std::string DescribeRefusal(const Node& node, Obstacle obstacle,
                            const SegmentFindings::Backend& backend) {
  const auto detail = backend.refusals.details.find(node.id());
  if (detail != backend.refusals.details.end()) return std::string(detail->second.message());
  switch (obstacle) {
    case Obstacle::kExcluded:
      return "it is excluded by name";
    case Obstacle::kControlFlow:
      return "v1 control flow cannot be in a segment";
    case Obstacle::kDeviceType:
      return Cat("it is placed on '", node.device(), "'");
    case Obstacle::kDynamicShape:
      return Cat("its shape ", backend.shapes[node.output()], " is dynamic beyond the batch");
    case Obstacle::kNoBatch:
      return Cat("it has no batch dimension: it reads ", OperandShapes(node, backend.shapes));
    case Obstacle::kMixedBatch:
      return Cat("its operands differ in batch size: ", OperandShapes(node, backend.shapes));
    case Obstacle::kIdleConstant:
      return "no supported node computes with this constant";
    case Obstacle::kTooSmall:
      return Cat("its segment would be too small: the minimum size is ",
                 backend.minimum_segment_size, ", with one node that computes");
    case Obstacle::kOverCap:
      return "its segment is not among the largest that max_segments allows";
    default:
      return Cat(node.op_name(), " is not supported");
  }
}

std::string DescribeBatch(const ClusterProperties& properties) {
  std::string text = ToString(*properties.batch_size);
  if (!properties.batch_size->is_constant() && properties.max_batch_size) {
    Append(text, " (at most ", *properties.max_batch_size, ")");
  }
  return text;
}

std::string DescribeConflict(Obstacle obstacle, const ClusterProperties& a,
                             const ClusterProperties& b) {
  switch (obstacle) {
    case Obstacle::kContext:
      return "they are in different v1 loops, or different arms of a conditional";
    case Obstacle::kGroup:
      return Cat("they are in the groups ", a.group, " and ", b.group);
    case Obstacle::kDevice:
      return Cat("they are placed on '", *a.device, "' and '", *b.device, "'");
    default:
      return Cat("their batch sizes are ", DescribeBatch(a), " and ", DescribeBatch(b));
  }
}

std::string DescribeCycle(std::span<const Node* const> path, const Segmentation& segments) {
  std::vector<std::string> steps;
  for (const Node* node : path.first(std::min(path.size(), kPathStepsShown))) {
    const Segment* segment = segments.SegmentOf(*node);
    steps.push_back(segment != nullptr ? Cat("segment ", segment->index())
                                       : Cat("'", node->name(), "' (", node->op_name(), ")"));
  }
  if (path.size() > steps.size()) steps.push_back(Cat(path.size() - steps.size(), " more"));
  return Cat("joining them would close a cycle through ", Join(steps, " -> "));
}

}  // namespace

// Searches the graph in which each segment is one vertex.
class PathFinder {
 public:
  PathFinder(const Segmentation& segments, const ControlContexts& contexts)
      : segments_(segments),
        dependencies_(Dependencies(segments.graph(), contexts).Contracted(PartitionOf(segments))),
        positions_(dependencies_.Positions()) {}

  // A shortest path between the two, without its ends, that is not a single edge; else empty.
  std::vector<const Node*> Detour(int from_segment, int to_segment) const {
    const int from = dependencies_.ClusterVertex(from_segment);
    const int to = dependencies_.ClusterVertex(to_segment);
    absl::flat_hash_map<int, int> successor;
    std::vector<int> queue = {to};
    for (size_t next = 0; next < queue.size(); ++next) {
      const int vertex = queue[next];
      bool follows_from = false;
      for (const int predecessor : dependencies_.PredecessorsOf(vertex)) {
        follows_from |= predecessor == from;
        if (positions_[predecessor] > positions_[from] &&
            successor.emplace(predecessor, vertex).second) {
          queue.push_back(predecessor);
        }
      }
      if (!follows_from || vertex == to) continue;
      std::vector<const Node*> path;
      for (int step = vertex; step != to; step = successor[step]) {
        if (const Node* node = NodeOf(step)) path.push_back(node);
      }
      return path;
    }
    return {};
  }

 private:
  // Null for the vertex of a loop.
  const Node* NodeOf(int vertex) const {
    if (std::cmp_less(vertex, segments_.graph().id_limit())) return segments_.graph().node(vertex);
    const int segment = vertex - dependencies_.ClusterVertex(0);
    return segment < 0 ? nullptr : segments_[segment].nodes().front();
  }

  const Segmentation& segments_;
  Dependencies dependencies_;
  std::vector<int> positions_;
};

SegmentExplainer::SegmentExplainer(const Segmentation& segmentation)
    : segmentation_(segmentation),
      paths_(std::make_unique<PathFinder>(segmentation, segmentation.findings_->contexts)) {}

SegmentExplainer::~SegmentExplainer() = default;

std::vector<Reason> SegmentExplainer::WhyLeftOut(const Node& node) const {
  std::vector<Reason> reasons;
  for (const SegmentFindings::Backend& backend : segmentation_.findings_->backends) {
    const Obstacle obstacle = backend.refusals.obstacles[node.id()];
    if (obstacle == Obstacle::kNone) break;
    reasons.push_back({obstacle, Cat(backend.name, backend.name.empty() ? "" : ": ",
                                     DescribeRefusal(node, obstacle, backend))});
  }
  return reasons;
}

Reason SegmentExplainer::WhyApart(const Segment& a, const Segment& b) const {
  if (a.backend() != b.backend()) return {Obstacle::kBackend, "they belong to different backends"};
  const SegmentFindings& findings = *segmentation_.findings_;
  const ClusterProperties& of_a = findings.properties[a.index()];
  const ClusterProperties& of_b = findings.properties[b.index()];
  if (const Obstacle conflict = Conflict(of_a, of_b); conflict != Obstacle::kNone) {
    return {conflict, DescribeConflict(conflict, of_a, of_b)};
  }

  const int first = std::min(a.index(), b.index());
  const int second = std::max(a.index(), b.index());
  if (std::vector<const Node*> path = paths_->Detour(first, second); !path.empty()) {
    std::string message = DescribeCycle(path, segmentation_);
    return {Obstacle::kCycle, std::move(message), std::move(path)};
  }
  const auto is_from_first = [&](const SegmentValue& input) {
    return segmentation_[first].contains(*input.value.node);
  };
  if (findings.backends[a.backend()].keep_connected &&
      std::ranges::none_of(segmentation_[second].Inputs(), is_from_first)) {
    return {Obstacle::kUnconnected, "no data edge connects them"};
  }
  return {Obstacle::kNotFound, "they could be joined, but the search is not exhaustive"};
}

std::vector<SegmentBoundary> SegmentExplainer::Boundaries() const {
  std::vector<SegmentBoundary> boundaries;
  for (const Segment& segment : segmentation_) {
    for (const SegmentValue& input : segment.Inputs()) {
      const Segment* source = segmentation_.SegmentOf(*input.value.node);
      if (source != nullptr) boundaries.push_back({source->index(), segment.index()});
    }
  }
  std::ranges::sort(boundaries);
  boundaries.erase(std::unique(boundaries.begin(), boundaries.end()), boundaries.end());
  return boundaries;
}

}  // namespace graft
