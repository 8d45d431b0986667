// SegmentGraph(). For each backend in turn: screen the nodes, sweep them into clusters, make those
// connected or let their parts settle, trim them, and keep those that are large enough. No step
// makes a cycle, so the partition is valid throughout.
#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

#include "analysis/segmentation/connect.h"
#include "analysis/segmentation/dependencies.h"
#include "analysis/segmentation/findings.h"
#include "analysis/segmentation/screen.h"
#include "analysis/segmentation/settle.h"
#include "analysis/segmentation/sizes.h"
#include "analysis/segmentation/sweep.h"
#include "analysis/segmentation/trim.h"
#include "graft/analysis/segmentation.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft {
namespace {

using segmentation::Candidates;
using segmentation::ClusterProperties;
using segmentation::ClusterSize;
using segmentation::Dependencies;
using segmentation::kNone;
using segmentation::Partition;
using segmentation::Refusals;

absl::Status CheckOptions(const SegmentOptions& options) {
  if (options.minimum_segment_size < 1) {
    return InvalidArgument("minimum_segment_size must be at least 1");
  }
  if (options.max_segments.value_or(0) < 0) return InvalidArgument("max_segments is negative");
  if (options.maximum_batch_size.value_or(1) < 1) {
    return InvalidArgument("maximum_batch_size must be at least 1");
  }
  if (options.needs_shapes() && options.shapes == nullptr) {
    return InvalidArgument("an implicit batch, or a ban on dynamic dimensions, needs shapes");
  }
  return absl::OkStatus();
}

}  // namespace

class Segmenter {
 public:
  Segmenter(const Graph& graph, std::vector<const Node*> order)
      : graph_(graph),
        order_(std::move(order)),
        findings_(std::make_shared<SegmentFindings>(SegmentFindings{ControlContexts(graph)})),
        partition_{.homes = std::vector<int>(graph.id_limit(), kNone)} {}

  absl::StatusOr<Segmentation> Run(std::span<const SegmentOptions> backends) && {
    GRAFT_RETURN_IF_ERROR(CheckLoops());
    for (const SegmentOptions& options : backends) AddBackend(options);
    return Collect(backends);
  }

 private:
  // A cluster that is to become a segment.
  struct Kept {
    int cluster;
    int backend;
    ClusterProperties properties;
  };

  Dependencies CurrentDependencies() const { return {graph_, findings_->contexts, partition_}; }

  absl::Status CheckLoops() const {
    if (findings_->contexts.is_trivial()) return absl::OkStatus();
    const std::vector<int> positions = CurrentDependencies().Positions();
    for (const Node* node : order_ | std::views::reverse) {
      if (IsExit(node->op()) && positions[node->id()] == kNone) {
        return InvalidArgument(*node, ": it leads back into the loop that it leaves");
      }
    }
    return absl::OkStatus();
  }

  void AddBackend(const SegmentOptions& options) {
    Refusals refusals{.obstacles = std::vector(graph_.id_limit(), Obstacle::kNone)};
    const Candidates candidates =
        Screen(graph_, options, findings_->contexts, partition_, refusals);
    const int first_cluster = partition_.num_clusters;
    FormClusters(options, candidates, refusals);

    const std::vector<ClusterSize> sizes = MeasureClusters(partition_, candidates);
    const std::vector<ClusterProperties> properties = PropertiesOfClusters(partition_, candidates);
    const int backend = static_cast<int>(findings_->backends.size());
    for (const int cluster :
         KeepLargeClusters(sizes, first_cluster, options, partition_, refusals)) {
      kept_.push_back({cluster, backend, properties[cluster]});
    }
    findings_->backends.push_back({.name = options.backend,
                                   .shapes = options.shapes != nullptr ? *options.shapes : Shapes(),
                                   .minimum_segment_size = options.minimum_segment_size,
                                   .keep_connected = options.keep_connected,
                                   .refusals = std::move(refusals)});
  }

  void FormClusters(const SegmentOptions& options, const Candidates& candidates,
                    Refusals& refusals) {
    const int first_cluster = partition_.num_clusters;
    const Dependencies dependencies = CurrentDependencies();
    const std::vector<int> schedule = SweepIntoClusters(dependencies, candidates, partition_);
    if (options.keep_connected) {
      SplitIntoDataParts(order_, candidates, partition_);
      JoinNeighbours(graph_, CurrentDependencies(), candidates, partition_);
    } else if (partition_.num_clusters > first_cluster + 1) {
      SettleParts(dependencies, schedule, candidates, options.minimum_segment_size, partition_);
    }
    if (options.accepts_input || options.accepts_output) {
      Trim(graph_, options, candidates, partition_, refusals);
      if (options.keep_connected) SplitIntoParts(dependencies, candidates, partition_);
    }
  }

  void SortKeptClusters() {
    const Dependencies dependencies = CurrentDependencies();
    const std::vector<int> positions = dependencies.Positions();
    std::ranges::sort(kept_, {}, [&](const Kept& kept) {
      return positions[dependencies.ClusterVertex(kept.cluster)];
    });
  }

  Segmentation Collect(std::span<const SegmentOptions> backends) {
    // A single sweep has left them in order.
    if (backends.size() != 1 || backends[0].keep_connected) SortKeptClusters();

    const auto homes = std::make_shared<NodeMap<int>>(graph_, kNone);
    Segmentation result;
    result.segments_.reserve(kept_.size());
    std::vector<int> segment_of(partition_.num_clusters, kNone);
    for (const Kept& kept : kept_) {
      Segment& segment = result.segments_.emplace_back();
      segment.index_ = segment_of[kept.cluster] = static_cast<int>(result.size()) - 1;
      segment.homes_ = homes;
      Describe(kept, backends[kept.backend], segment);
      findings_->properties.push_back(kept.properties);
    }
    for (const Node* node : order_) {
      const int home = partition_.HomeOf(*node);
      if (home == kNone) continue;
      (*homes)[*node] = segment_of[home];
      result.segments_[segment_of[home]].nodes_.push_back(node);
      ++result.num_nodes_;
    }
    result.graph_ = &graph_;
    result.homes_ = homes;
    result.findings_ = std::move(findings_);
    return result;
  }

  static void Describe(const Kept& kept, const SegmentOptions& options, Segment& segment) {
    segment.backend_ = kept.backend;
    segment.backend_name_ = options.backend;
    if (options.shapes != nullptr) segment.shapes_ = *options.shapes;
    if (kept.properties.device) segment.device_ = ToString(*kept.properties.device);
    segment.batch_size_ = kept.properties.batch_size;
    segment.max_batch_size_ = kept.properties.max_batch_size;
    if (options.use_implicit_batch && !segment.max_batch_size_) {
      segment.max_batch_size_ = options.maximum_batch_size;
    }
  }

  const Graph& graph_;
  std::vector<const Node*> order_;
  std::shared_ptr<SegmentFindings> findings_;
  Partition partition_;
  std::vector<Kept> kept_;
};

absl::StatusOr<Segmentation> SegmentGraphForBackends(const Graph& graph,
                                                     std::span<const SegmentOptions> backends) {
  for (const SegmentOptions& options : backends) GRAFT_RETURN_IF_ERROR(CheckOptions(options));
  GRAFT_ASSIGN_OR_RETURN(std::vector<const Node*> order, TopologicalOrder(graph));
  return Segmenter(graph, std::move(order)).Run(backends);
}

absl::StatusOr<Segmentation> SegmentGraph(const Graph& graph, const SegmentOptions& options) {
  return SegmentGraphForBackends(graph, {&options, 1});
}

}  // namespace graft
