#include "analysis/segmentation/dependencies.h"

#include <algorithm>
#include <utility>

#include "graft/ir/traversal.h"

namespace graft::segmentation {

inline void Dependencies::AddEdge(int from, int to) {
  if (from == to) return;
  const int previous = std::exchange(last_edges_[to], static_cast<int>(edges_.size()));
  edges_.push_back({from, previous});
  ++successor_counts_[from];
}

Dependencies::Dependencies(const Graph& graph, const ControlContexts& contexts,
                           const Partition& partition)
    : first_cluster_(static_cast<int>(graph.id_limit() + contexts.size())),
      last_edges_(first_cluster_ + partition.num_clusters, kNone),
      successor_counts_(last_edges_.size(), 0) {
  const auto vertex_of = [&](const Node& node) {
    const int home = partition.HomeOf(node);
    return home == kNone ? static_cast<int>(node.id()) : ClusterVertex(home);
  };
  edges_.reserve(2 * graph.num_nodes());
  for (const Node& node : graph.nodes()) {
    const int vertex = vertex_of(node);
    ForEachProducer(node, [&](const Node& producer) {
      if (!IsBackEdge(producer, node)) AddEdge(vertex_of(producer), vertex);
    });
  }
  for (ContextId id = 0; id < contexts.size(); ++id) {
    const int loop = static_cast<int>(graph.id_limit() + id);
    for (const Node* node : contexts[id].enters) AddEdge(vertex_of(*node), loop);
    for (const Node* node : contexts[id].next_iterations) AddEdge(vertex_of(*node), loop);
    for (const Node* node : contexts[id].exits) AddEdge(loop, vertex_of(*node));
  }
}

std::vector<int> Dependencies::Order() const {
  std::vector<int> unplaced_successors = successor_counts_;
  std::vector<int> order;
  order.reserve(size());
  for (int vertex = 0; vertex < size(); ++vertex) {
    if (unplaced_successors[vertex] == 0) order.push_back(vertex);
  }
  for (size_t next = 0; next < order.size(); ++next) {
    ForEachPredecessor(order[next], [&](int predecessor) {
      if (--unplaced_successors[predecessor] == 0) order.push_back(predecessor);
    });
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
