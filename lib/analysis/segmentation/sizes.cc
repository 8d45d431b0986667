#include "analysis/segmentation/sizes.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace graft::segmentation {

std::vector<ClusterSize> MeasureClusters(const Partition& partition, const Candidates& candidates) {
  std::vector<ClusterSize> sizes(partition.num_clusters);
  for (size_t id = 0; id < partition.homes.size(); ++id) {
    const int home = partition.homes[id];
    if (home == kNone || candidates.roles[id] == Role::kForwards) continue;
    ++sizes[home].nodes;
    if (candidates.roles[id] == Role::kConstant) ++sizes[home].constants;
  }
  return sizes;
}

std::vector<int> KeepLargeClusters(const std::vector<ClusterSize>& sizes, int first,
                                   const SegmentOptions& options, Partition& partition,
                                   Refusals& refusals) {
  std::vector<Obstacle> verdicts(sizes.size(), Obstacle::kNone);
  std::vector<int> kept;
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

  for (size_t id = 0; id < partition.homes.size(); ++id) {
    int& home = partition.homes[id];
    if (home != kNone && verdicts[home] != Obstacle::kNone) {
      refusals.obstacles[id] = verdicts[std::exchange(home, kNone)];
    }
  }
  return kept;
}

}  // namespace graft::segmentation
