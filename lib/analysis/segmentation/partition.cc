#include "analysis/segmentation/partition.h"

#include <utility>

namespace graft::segmentation {

std::vector<ClusterProperties> PropertiesOfClusters(const Partition& partition,
                                                    const Candidates& candidates) {
  if (candidates.kinds.size() == 1) return std::vector(partition.num_clusters, candidates.kinds[0]);
  std::vector<ClusterProperties> properties(partition.num_clusters);
  std::vector<int> last_kind(partition.num_clusters, kNone);
  for (size_t id = 0; id < partition.homes.size(); ++id) {
    const int home = partition.homes[id];
    const int kind = candidates.kind_of[id];
    if (home == kNone || kind == kNone || kind == last_kind[home]) continue;
    const bool is_first = std::exchange(last_kind[home], kind) == kNone;
    properties[home] =
        is_first ? candidates.kinds[kind] : *Merge(properties[home], candidates.kinds[kind]);
  }
  return properties;
}

}  // namespace graft::segmentation
