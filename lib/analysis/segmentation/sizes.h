#pragma once

#include <vector>

#include "analysis/segmentation/partition.h"

namespace graft::segmentation {

struct ClusterSize {
  // Constants alone are nothing to launch.
  bool Reaches(int minimum) const { return nodes >= minimum && nodes > constants; }

  ClusterSize operator+(ClusterSize other) const {
    return {members + other.members, nodes + other.nodes, constants + other.constants};
  }
  ClusterSize operator-(ClusterSize other) const {
    return {members - other.members, nodes - other.nodes, constants - other.constants};
  }

  int members = 0;
  int nodes = 0;  // Those that only forward a value do not count.
  int constants = 0;
};

inline ClusterSize SizeOf(Role role) {
  return {1, role != Role::kForwards ? 1 : 0, role == Role::kConstant ? 1 : 0};
}

// Counts only the nodes that are candidates.
std::vector<ClusterSize> MeasureClusters(const Partition& partition, const Candidates& candidates);

// Dissolves the clusters from `first` on that are too small or past the cap. Returns the others,
// the last first.
std::vector<int> KeepLargeClusters(const std::vector<ClusterSize>& sizes, int first,
                                   const SegmentOptions& options, Partition& partition,
                                   Refusals& refusals);

}  // namespace graft::segmentation
