#include "analysis/segmentation/sizes.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace graft::segmentation {

std::vector<ClusterSize> MeasureClusters(const Partition& partition, const Candidates& candidates) {
  std::vector<ClusterSize> sizes(partition.num_clusters);
  for (size_t id = 0; id < partition.homes.size(); ++id) {
    const int home = partition.homes[id];
    if (home == kNone || candidates.kind_of[id] == kNone) continue;
    sizes[home] = sizes[home] + SizeOf(candidates.roles[id]);
  }
  return sizes;
}

std::vector<int> KeepLargeClusters(const std::vector<ClusterSize>& sizes, int first,
                                   const SegmentOptions& options, Partition& partition,
                                   Refusals& refusals) {
  NoneOr<Obstacle> verdicts(sizes.size(), Obstacle::kNone);
  std::vector<int> kept;
  kept.reserve(partition.num_clusters - first);
  for (int cluster = partition.num_clusters - 1; cluster >= first; --cluster) {
    if (sizes[cluster].Reaches(options.minimum_segment_size)) {
      kept.push_back(cluster);
    } else {
      verdicts[cluster] = Obstacle::kTooSmall;
    }
  }
  if (options.max_segments) {
    std::vector<int> by_size = kept;
    std::ranges::stable_sort(by_size, std::greater(),
                             [&](int cluster) { return sizes[cluster].nodes; });
    for (size_t rank = *options.max_segments; rank < by_size.size(); ++rank) {
      verdicts[by_size[rank]] = Obstacle::kOverCap;
    }
    std::erase_if(kept, [&](int cluster) { return verdicts[cluster] != Obstacle::kNone; });
  }
  if (std::ssize(kept) == partition.num_clusters - first) return kept;

  for (size_t id = 0; id < partition.homes.size(); ++id) {
    int& home = partition.homes[id];
    if (verdicts[home] != Obstacle::kNone) {
      refusals.obstacles[id] = verdicts[std::exchange(home, kNone)];
    }
  }
  return kept;
}

}  // namespace graft::segmentation
