// Why a segmentation is as it is, and what would improve it. All of this is worked out on demand.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/analysis/segmentation.h"

namespace graft {

enum class Obstacle : uint8_t {
  kNone,
  // What keeps a node out of every segment.
  kUnsupported,   // The candidate test refused it.
  kExcluded,      // It is in `exclude_node_list`.
  kControlFlow,   // A v1 control-flow op.
  kDeviceType,    // It is placed on another type of device.
  kDynamicShape,  // Its rank or a dimension other than the batch is unknown.
  kNoBatch,       // It has no batch dimension.
  kMixedBatch,    // Its operands have a dynamic batch and a static one.
  kIdleConstant,  // A constant that no supported node computes with.
  kTrimmed,       // An edge was refused as an input or output.
  kTooSmall,
  kOverCap,
  // What keeps two segments apart.
  kBackend,
  kContext,  // Different v1 loop frames or arms.
  kGroup,
  kDevice,
  kBatch,
  kCycle,
  kUnconnected,  // `keep_connected` is set, and no data edge joins them.
  kNotFound,     // Nothing does, but the search for large segments is not exhaustive.
};

struct Reason {
  Obstacle obstacle = Obstacle::kNone;
  std::string message;
  // For kCycle, what runs after one segment and before the other, in order. Another segment on the
  // way is represented by its first node.
  std::vector<const Node*> path = {};
};

inline std::string ToString(const Reason& reason) { return reason.message; }

// Two segments, by index, of which the second reads a value of the first.
struct SegmentBoundary {
  auto operator<=>(const SegmentBoundary&) const = default;

  int from = 0;
  int to = 0;
};

// Linear in the graph to make. The segmentation must outlive it, and the graph stay unchanged.
class SegmentExplainer {
 public:
  explicit SegmentExplainer(const Segmentation& segmentation);
  ~SegmentExplainer();

  // One reason for each backend that did not take the node, up to the one that did.
  std::vector<Reason> WhyLeftOut(const Node& node) const;
  // Of two different segments. Costs at most the part of the graph that runs between them.
  Reason WhyApart(const Segment& a, const Segment& b) const;
  std::vector<SegmentBoundary> Boundaries() const;  // Ascending.

 private:
  const Segmentation& segmentation_;
  std::unique_ptr<const class PathFinder> paths_;
};

// What supporting one more op would change.
struct OpGain {
  // Each segment, and each node outside one, is something to launch.
  int launches_saved() const { return nodes_gained + segments_saved; }

  std::string op;
  int refused_nodes = 0;
  int nodes_gained = 0;    // Neighbours that were too few on their own count too.
  int segments_saved = 0;  // Negative if the op makes new segments.
};

inline constexpr int kMaxRankedOps = 256;  // Beyond these, the rarest are not ranked.

// The ops that the candidate test refuses, by descending launches_saved(); placeholders, _Arg and
// _Retval are not ranked. Segments the graph once for each.
absl::StatusOr<std::vector<OpGain>> RankUnsupportedOps(const Graph& graph,
                                                       const SegmentOptions& options);

// For a person: the totals, the ranking, the reasons for the nodes left out with the most common
// first, and the first boundaries.
std::string DescribeSegments(const Segmentation& segmentation,
                             std::span<const OpGain> ranking = {});
// For a person: a node's segment and that segment's boundaries, or why it is in none.
std::string DescribePlacement(const Segmentation& segmentation, const Node& node);

}  // namespace graft
