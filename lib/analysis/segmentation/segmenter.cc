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
#include "graft/support/status.h"
#include "ir/topological_ids.h"

namespace graft {
namespace {

using segmentation::Candidates;
using segmentation::ClusterProperties;
using segmentation::ClusterSize;
using segmentation::Dependencies;
using segmentation::Fragments;
using segmentation::kNone;
using segmentation::NoneOr;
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
  Segmenter(const Graph& graph, std::vector<NodeId> order)
      : graph_(graph),
        order_(std::move(order)),
        findings_(std::make_shared<SegmentFindings>(SegmentFindings{ControlContexts(graph)})),
        dependencies_(graph, findings_->contexts),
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
    int num_nodes;
    ClusterProperties properties;
  };

  absl::Status CheckLoops() const {
    if (findings_->contexts.is_trivial()) return absl::OkStatus();
    const std::vector<int> positions = dependencies_.Positions();
    for (const NodeId id : order_ | std::views::reverse) {
      if (positions[id] == kNone && IsExit(graph_.node(id)->op())) {
        return InvalidArgument(*graph_.node(id), ": it leads back into the loop that it leaves");
      }
    }
    return absl::OkStatus();
  }

  void AddBackend(const SegmentOptions& options) {
    Refusals refusals{.obstacles = std::vector(graph_.id_limit(), Obstacle::kNone)};
    const Candidates candidates =
        Screen(graph_, options, findings_->contexts, partition_, refusals);
    const int first_cluster = partition_.num_clusters;
    const std::vector<ClusterSize> sizes = FormClusters(options, candidates, refusals);
    const std::vector<ClusterProperties> properties = PropertiesOfClusters(partition_, candidates);
    const int backend = static_cast<int>(findings_->backends.size());
    kept_.reserve(partition_.num_clusters);
    for (const int cluster :
         KeepLargeClusters(sizes, first_cluster, options, partition_, refusals)) {
      kept_.push_back({cluster, backend, sizes[cluster].members, properties[cluster]});
    }
    findings_->backends.push_back({.name = options.backend,
                                   .shapes = options.shapes != nullptr ? *options.shapes : Shapes(),
                                   .minimum_segment_size = options.minimum_segment_size,
                                   .keep_connected = options.keep_connected,
                                   .refusals = std::move(refusals)});
  }

  // Returns the size of each new cluster.
  std::vector<ClusterSize> FormClusters(const SegmentOptions& options, const Candidates& candidates,
                                        Refusals& refusals) {
    std::vector<ClusterSize> sizes = Sweep(options, candidates);
    const bool trims = options.accepts_input || options.accepts_output;
    if (options.keep_connected) {
      SplitIntoDataParts(graph_, order_, candidates, partition_);
      JoinNeighbours(graph_, dependencies_.Contracted(partition_), candidates, partition_);
    }
    if (trims) {
      Trim(graph_, options, candidates, partition_, refusals);
      if (options.keep_connected) SplitIntoParts(dependencies_, candidates, partition_);
    }
    if (options.keep_connected || trims) sizes = MeasureClusters(partition_, candidates);
    return sizes;
  }

  std::vector<ClusterSize> Sweep(const SegmentOptions& options, const Candidates& candidates) {
    const int first = partition_.num_clusters;
    Fragments fragments =
        first == 0 ? SweepIntoClusters(dependencies_, candidates, first)
                   : SweepIntoClusters(dependencies_.Contracted(partition_), candidates, first);
    if (!options.keep_connected) SettleParts(candidates, options.minimum_segment_size, fragments);

    partition_.num_clusters = fragments.end_cluster;
    std::vector<ClusterSize> sizes(partition_.num_clusters);
    NoneOr<int> clusters(fragments.all.size(), kNone);
    for (int at = 0; at < std::ssize(fragments.all); ++at) {
      const int cluster = clusters[at] = fragments.all[at].cluster;
      sizes[cluster] = sizes[cluster] + fragments.all[at].size;
    }
    for (size_t id = 0; id < partition_.homes.size(); ++id) {
      // At least one of the two is kNone.
      partition_.homes[id] = std::max(partition_.homes[id], clusters[fragments.of_vertex[id]]);
    }
    return sizes;
  }

  void SortKeptClusters() {
    const Dependencies dependencies = dependencies_.Contracted(partition_);
    const std::vector<int> positions = dependencies.Positions();
    std::ranges::sort(kept_, {}, [&](const Kept& kept) {
      return positions[dependencies.ClusterVertex(kept.cluster)];
    });
  }

  // A counting sort of the nodes by their segments. Those in none come last.
  std::shared_ptr<internal::SegmentTables> Tabulate() {
    struct Place {
      int segment = kNone;
      int next = 0;
    };
    NoneOr<Place> places(partition_.num_clusters);
    int segment = 0;
    for (const Kept& kept : kept_) {
      places[kept.cluster] = {segment++, places[kNone].next};
      places[kNone].next += kept.num_nodes;
    }
    auto tables = std::make_shared<internal::SegmentTables>();
    tables->homes = std::move(partition_.homes);
    tables->nodes.resize(order_.size());
    for (const NodeId id : order_) {
      Place& place = places[tables->homes[id]];
      tables->homes[id] = place.segment;
      tables->nodes[place.next++] = graph_.node(id);
    }
    return tables;
  }

  Segmentation Collect(std::span<const SegmentOptions> backends) {
    // A single sweep has left them in order.
    if (backends.size() != 1 || backends[0].keep_connected) SortKeptClusters();

    const std::shared_ptr<const internal::SegmentTables> tables = Tabulate();
    Segmentation result;
    result.segments_.reserve(kept_.size());
    findings_->properties.reserve(kept_.size());
    for (const Kept& kept : kept_) {
      Segment& segment = result.segments_.emplace_back();
      segment.index_ = static_cast<int>(result.size()) - 1;
      segment.tables_ = tables;
      segment.nodes_ = std::span(tables->nodes).subspan(result.num_nodes_, kept.num_nodes);
      result.num_nodes_ += kept.num_nodes;
      Describe(kept, backends[kept.backend], segment);
      findings_->properties.push_back(kept.properties);
    }
    result.graph_ = &graph_;
    result.tables_ = tables;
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
  std::vector<NodeId> order_;
  std::shared_ptr<SegmentFindings> findings_;
  Dependencies dependencies_;  // With nothing contracted.
  Partition partition_;
  std::vector<Kept> kept_;
};

absl::StatusOr<Segmentation> SegmentGraphForBackends(const Graph& graph,
                                                     std::span<const SegmentOptions> backends) {
  for (const SegmentOptions& options : backends) GRAFT_RETURN_IF_ERROR(CheckOptions(options));
  GRAFT_ASSIGN_OR_RETURN(std::vector<NodeId> order, TopologicalIds(graph));
  return Segmenter(graph, std::move(order)).Run(backends);
}

absl::StatusOr<Segmentation> SegmentGraph(const Graph& graph, const SegmentOptions& options) {
  return SegmentGraphForBackends(graph, {&options, 1});
}

}  // namespace graft
