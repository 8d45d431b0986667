#include "analysis/segmentation/partition.h"

#include <utility>

namespace graft::segmentation {

std::vector<ClusterProperties> PropertiesOfGroups(const Candidates& candidates, size_t count,
                                                  absl::FunctionRef<int(NodeId)> group_of) {
  if (candidates.kinds.size() == 1) return std::vector(count, candidates.kinds[0]);
  std::vector<ClusterProperties> properties(count);
  std::vector<int> last_kind(count, kNone);
  for (NodeId id = 0; id < candidates.kind_of.size(); ++id) {
    const int kind = candidates.kind_of[id];
    const int group = kind != kNone ? group_of(id) : kNone;
    if (group == kNone || kind == last_kind[group]) continue;
    const bool is_first = std::exchange(last_kind[group], kind) == kNone;
    properties[group] =
        is_first ? candidates.kinds[kind] : *Merge(properties[group], candidates.kinds[kind]);
  }
  return properties;
}

std::vector<ClusterProperties> PropertiesOfClusters(const Partition& partition,
                                                    const Candidates& candidates) {
  return PropertiesOfGroups(candidates, partition.num_clusters,
                            [&](NodeId id) { return partition.homes[id]; });
}

}  // namespace graft::segmentation
