#include "analysis/segmentation/dependencies.h"

#include <algorithm>
#include <numeric>

#include "graft/ir/traversal.h"

namespace graft::segmentation {

Dependencies::Dependencies(int first_cluster, int num_clusters)
    : first_cluster_(first_cluster),
      starts_(first_cluster + num_clusters + 1),
      successor_counts_(first_cluster + num_clusters) {}

Dependencies::Dependencies(const Graph& graph, const ControlContexts& contexts)
    : Dependencies(static_cast<int>(graph.id_limit() + contexts.size()), 0) {
  const NodeId id_limit = graph.id_limit();
  const bool has_v1 = graph.has_v1_control_flow();
  NodeMap<ContextId> frame_of_exit;
  for (ContextId id = 0; id < contexts.size(); ++id) {
    for (const Node* exit : contexts[id].exits) frame_of_exit[*exit] = id;
  }
  const auto add = [&](NodeId vertex) {
    predecessors_.emplace_back(vertex);
    ++successor_counts_[vertex];
  };
  predecessors_.reserve(2 * graph.num_nodes());
  for (NodeId id = 0; id < id_limit; ++id) {
    if (const Node* node = graph.node(id)) {
      for (const Edge& edge : node->input_edges()) {
        if (!has_v1 || !IsBackEdge(edge.producer(), *node)) add(edge.producer_id());
      }
      for (const ControlEdge& edge : node->control_inputs()) {
        if (!has_v1 || !IsBackEdge(edge.producer(), *node)) add(edge.producer().id());
      }
      if (has_v1 && frame_of_exit[*node] != kRootContext) add(id_limit + frame_of_exit[*node]);
    }
    starts_[id + 1] = static_cast<int>(predecessors_.size());
  }
  for (ContextId id = 0; id < contexts.size(); ++id) {
    for (const Node* node : contexts[id].enters) add(node->id());
    for (const Node* node : contexts[id].next_iterations) add(node->id());
    starts_[id_limit + id + 1] = static_cast<int>(predecessors_.size());
  }
}

// A counting sort of the edges by their new ends.
Dependencies Dependencies::Contracted(const Partition& partition) const {
  const auto contract = [&](size_t vertex) {
    const int home = vertex < partition.homes.size() ? partition.homes[vertex] : kNone;
    return home == kNone ? static_cast<int>(vertex) : ClusterVertex(home);
  };
  const auto for_each_edge = [&](auto visit) {
    for (int vertex = 0; vertex < size(); ++vertex) {
      const int to = contract(vertex);
      for (const int predecessor : PredecessorsOf(vertex)) {
        if (const int from = contract(predecessor); from != to) visit(from, to);
      }
    }
  };
  Dependencies result(first_cluster_, partition.num_clusters);
  for_each_edge([&](int from, int to) {
    ++result.successor_counts_[from];
    ++result.starts_[to];
  });
  std::partial_sum(result.starts_.begin(), result.starts_.end(), result.starts_.begin());
  result.predecessors_.resize(result.starts_.back());
  for_each_edge([&](int from, int to) { result.predecessors_[--result.starts_[to]] = from; });
  return result;
}

std::vector<int> Dependencies::Order() const {
  std::vector<int> unplaced_successors = successor_counts_;
  std::vector<int> order;
  order.reserve(size());
  for (int vertex = 0; vertex < size(); ++vertex) {
    if (unplaced_successors[vertex] == 0) order.push_back(vertex);
  }
  for (size_t next = 0; next < order.size(); ++next) {
    for (const int predecessor : PredecessorsOf(order[next])) {
      if (--unplaced_successors[predecessor] == 0) order.push_back(predecessor);
    }
  }
  std::ranges::reverse(order);
  return order;
}

std::vector<int> Dependencies::Positions() const {
  std::vector<int> positions(size(), kNone);
  int position = 0;
  for (const int vertex : Order()) positions[vertex] = position++;
  return positions;
}

}  // namespace graft::segmentation
