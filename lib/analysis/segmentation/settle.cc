// The sweep puts each node as late as it can run, so side outputs and dead ends land in clusters
// that they have no edge to. There they pad a cluster that is not worth a launch, or are lost with
// one that is too small. So the connected parts of clusters move back: to the cluster that they
// read from if that is large enough or they make it so, and else out of a cluster with too small a
// core.
//
// A sweep's clusters run one after another, the highest number first. A part only moves to an
// earlier cluster, and none before what it depends on, so that order stays topological.
#include "analysis/segmentation/settle.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/segmentation/connect.h"
#include "analysis/segmentation/sizes.h"

namespace graft::segmentation {
namespace {

constexpr int kMaxRefugesTried = 32;

struct Part {
  ClusterSize size;
  ClusterProperties properties;
  int home = kNone;
  int earliest = kNone;  // The first cluster that it could be in.
  int producer = kNone;  // The last cluster that it depends on directly.
};

class Settler {
 public:
  Settler(const Candidates& candidates, const Partition& clusters, int minimum_size)
      : sizes_(MeasureClusters(clusters, candidates)),
        properties_(PropertiesOfClusters(clusters, candidates)),
        minimum_size_(minimum_size) {}

  void Run(std::vector<Part>& parts) {
    std::vector<Part*> readers;
    for (Part& part : parts) {
      if (part.producer != kNone && part.producer == part.earliest) readers.push_back(&part);
    }
    // From the first cluster on, so that each has lost its own parts before it is judged.
    std::ranges::stable_sort(readers, std::greater(), &Part::producer);
    for (auto first = readers.begin(); first != readers.end();) {
      const int cluster = (*first)->producer;
      const auto last = std::find_if(first, readers.end(),
                                     [&](const Part* part) { return part->producer != cluster; });
      Recruit(cluster, {std::exchange(first, last), last});
    }
    Evacuate(parts);
  }

 private:
  bool IsSmall(int cluster) const { return !sizes_[cluster].Reaches(minimum_size_); }

  bool Move(Part& part, int cluster) {
    const std::optional<ClusterProperties> merged = Merge(properties_[cluster], part.properties);
    if (!merged) return false;
    properties_[cluster] = *merged;
    Relocate(part, cluster);
    return true;
  }

  void Relocate(Part& part, int cluster) {
    sizes_[part.home] = sizes_[part.home] - part.size;
    sizes_[cluster] = sizes_[cluster] + part.size;
    part.home = cluster;
  }

  // A small cluster takes only what others can spare, and gives it back if it is too little.
  void Recruit(int cluster, std::span<Part* const> readers) {
    const bool is_small = IsSmall(cluster);
    std::vector<std::pair<Part*, int>> moved;
    for (Part* part : readers) {
      const int donor = part->home;
      const bool is_spare = IsSmall(donor) || (sizes_[donor] - part->size).Reaches(minimum_size_);
      if ((is_spare || !is_small) && Move(*part, cluster)) moved.emplace_back(part, donor);
    }
    if (!IsSmall(cluster)) return;
    for (const auto& [part, donor] : moved) Relocate(*part, donor);
  }

  // Empties, as far as possible, each cluster in which too little has to stay.
  void Evacuate(std::vector<Part>& parts) {
    std::vector<ClusterSize> staying(sizes_.size());
    for (const Part& part : parts) {
      if (part.home != kNone && part.home == part.earliest) {
        staying[part.home] = staying[part.home] + part.size;
      }
    }
    for (Part& part : parts) {
      if (part.home == kNone || staying[part.home].Reaches(minimum_size_)) continue;
      const int furthest = std::min(part.earliest, part.home + kMaxRefugesTried);
      for (int cluster = part.home + 1; cluster <= furthest; ++cluster) {
        if (staying[cluster].Reaches(minimum_size_) && Move(part, cluster)) break;
      }
    }
  }

  std::vector<ClusterSize> sizes_;
  std::vector<ClusterProperties> properties_;
  int minimum_size_;
};

// Fills in where each part is and how far back it could go.
void LocateParts(const Dependencies& dependencies, std::span<const int> order,
                 const Candidates& candidates, const Partition& clusters, const Partition& pieces,
                 std::vector<Part>& parts) {
  const int first_cluster = clusters.num_clusters - 1;
  // For a vertex outside the clusters, the first cluster that could run after it.
  std::vector<int> first_after(dependencies.size(), first_cluster);
  for (const int vertex : order) {
    const bool is_member = candidates.KindOf(vertex) != kNone;
    if (!is_member) {
      dependencies.ForEachPredecessor(vertex, [&](int other) {
        const bool in_cluster = candidates.KindOf(other) != kNone;
        first_after[vertex] = std::min(first_after[vertex],
                                       in_cluster ? clusters.homes[other] - 1 : first_after[other]);
      });
      continue;
    }
    Part& part = parts[pieces.homes[vertex]];
    if (std::exchange(part.home, clusters.homes[vertex]) == kNone) part.earliest = first_cluster;
    dependencies.ForEachPredecessor(vertex, [&](int other) {
      if (candidates.KindOf(other) == kNone) {
        part.earliest = std::min(part.earliest, first_after[other]);
      } else if (const int home = clusters.homes[other]; home != part.home) {
        part.producer = part.producer == kNone ? home : std::min(part.producer, home);
        part.earliest = std::min(part.earliest, home);
      }
    });
  }
}

}  // namespace

void SettleParts(const Dependencies& dependencies, std::span<const int> order,
                 const Candidates& candidates, int minimum_size, Partition& partition) {
  Partition pieces = partition;
  SplitIntoParts(dependencies, candidates, pieces);
  const std::vector<ClusterSize> sizes = MeasureClusters(pieces, candidates);
  const std::vector<ClusterProperties> properties = PropertiesOfClusters(pieces, candidates);
  std::vector<Part> parts;
  parts.reserve(sizes.size());
  for (size_t at = 0; at < sizes.size(); ++at) parts.push_back({sizes[at], properties[at]});
  LocateParts(dependencies, order, candidates, partition, pieces, parts);

  Settler(candidates, partition, minimum_size).Run(parts);
  for (size_t id = 0; id < partition.homes.size(); ++id) {
    if (candidates.KindOf(id) != kNone) partition.homes[id] = parts[pieces.homes[id]].home;
  }
}

}  // namespace graft::segmentation
