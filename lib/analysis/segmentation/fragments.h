// What a sweep finds: its clusters, in pieces that are connected. Later steps then deal with these
// and with the edges between them, which are far fewer than the nodes.
#pragma once

#include <vector>

#include "analysis/segmentation/partition.h"
#include "analysis/segmentation/sizes.h"

namespace graft::segmentation {

// A tree of candidates, each of which the sweep reached from a consumer in the same cluster.
struct Fragment {
  int cluster = kNone;
  ClusterSize size = {};
};

struct Fragments {
  struct Link {
    int from;
    int to;
  };

  std::vector<int> of_vertex;  // kNone for what is no candidate.
  std::vector<Fragment> all = {};
  // Every edge but those of the trees, by their `to` and in the reverse of a topological order.
  std::vector<Link> links = {};
  // The new clusters are [first_cluster, end_cluster), and are numbered consumers first.
  int first_cluster = 0;
  int end_cluster = 0;
};

}  // namespace graft::segmentation
