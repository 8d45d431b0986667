#pragma once

#include <vector>

#include "analysis/segmentation/partition.h"
#include "graft/analysis/control_contexts.h"

namespace graft::segmentation {

// What must run before what, with each cluster contracted to one vertex. The vertices are the node
// ids, then the v1 contexts, then the clusters; the vertex of a node in a cluster has no edges.
//
// A loop's back edges are cut. In their place its Enter and NextIteration nodes precede its frame's
// vertex, which precedes its Exit nodes: a loop's results wait for all of it.
class Dependencies {
 public:
  Dependencies(const Graph& graph, const ControlContexts& contexts, const Partition& partition);

  int size() const { return static_cast<int>(last_edges_.size()); }
  int ClusterVertex(int cluster) const { return first_cluster_ + cluster; }
  // Both count an edge as often as it occurs.
  const std::vector<int>& successor_counts() const { return successor_counts_; }
  template <typename Visit>
  void ForEachPredecessor(int vertex, Visit&& visit) const {
    for (int at = last_edges_[vertex]; at != kNone; at = edges_[at].previous) {
      visit(edges_[at].predecessor);
    }
  }

  // A topological order, which lacks whatever lies on or before a cycle.
  std::vector<int> Order() const;
  // Each vertex's place in that order.
  std::vector<int> Positions() const;

 private:
  struct Link {
    int predecessor;
    int previous;  // The edge into the same vertex that was added before.
  };

  void AddEdge(int from, int to);

  int first_cluster_;
  std::vector<int> last_edges_;
  std::vector<int> successor_counts_;
  std::vector<Link> edges_;
};

}  // namespace graft::segmentation
