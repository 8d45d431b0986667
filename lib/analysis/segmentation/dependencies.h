#pragma once

#include <span>
#include <vector>

#include "analysis/segmentation/partition.h"
#include "graft/analysis/control_contexts.h"

namespace graft::segmentation {

// What must run before what, in flat arrays. The vertices are the node ids, then the v1 contexts,
// then any clusters that have been contracted.
//
// A loop's back edges are cut. In their place its Enter and NextIteration nodes precede its frame's
// vertex, which precedes its Exit nodes: a loop's results wait for all of it.
class Dependencies {
 public:
  Dependencies(const Graph& graph, const ControlContexts& contexts);

  // The same with one vertex for each cluster, which takes over the edges of its nodes. Nothing may
  // have been contracted yet.
  Dependencies Contracted(const Partition& partition) const;

  int size() const { return static_cast<int>(successor_counts_.size()); }
  int ClusterVertex(int cluster) const { return first_cluster_ + cluster; }
  // Both count an edge as often as it occurs.
  const std::vector<int>& successor_counts() const { return successor_counts_; }
  std::span<const int> PredecessorsOf(int vertex) const {
    return {predecessors_.data() + starts_[vertex], predecessors_.data() + starts_[vertex + 1]};
  }

  // A topological order, which lacks whatever lies on or before a cycle.
  std::vector<int> Order() const;
  // Each vertex's place in that order.
  std::vector<int> Positions() const;

 private:
  Dependencies(int first_cluster, int num_clusters);

  int first_cluster_;
  std::vector<int> starts_;  // Of each vertex's predecessors, and one more entry for their end.
  std::vector<int> predecessors_;
  std::vector<int> successor_counts_;
};

}  // namespace graft::segmentation
