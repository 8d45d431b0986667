#include "analysis/segmentation/connect.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "graft/analysis/union_find.h"

namespace graft::segmentation {
namespace {

// The edges that the searches may visit in all. Real models use a small part of it.
constexpr int64_t kBaseBudget = 1 << 22;
constexpr int64_t kBudgetPerVertex = 16;

// Contracts edges while keeping a topological order, after Pearce and Kelly. Another path between
// the ends of an edge stays between their positions, so only that window is searched, and only the
// vertices found there move.
class Contractor {
 public:
  Contractor(const Dependencies& dependencies, std::span<const ClusterProperties> properties)
      : first_cluster_(dependencies.ClusterVertex(0)),
        positions_(dependencies.Positions()),
        successors_(dependencies.size()),
        predecessors_(dependencies.size()),
        last_search_(dependencies.size(), 0),
        budget_(kBaseBudget + kBudgetPerVertex * dependencies.size()) {
    for (const ClusterProperties& cluster : properties) clusters_.Add(cluster);
    for (int vertex = 0; vertex < dependencies.size(); ++vertex) {
      dependencies.ForEachPredecessor(vertex, [&](int predecessor) {
        predecessors_[vertex].push_back(predecessor);
        successors_[predecessor].push_back(vertex);
      });
    }
  }

  // Each edge is a pair of clusters. A contraction may unblock an edge, so those are tried again.
  void Run(std::vector<std::pair<int, int>> edges) {
    std::ranges::sort(edges, {}, [&](std::pair<int, int> edge) {
      return std::pair(-positions_[first_cluster_ + edge.first],
                       positions_[first_cluster_ + edge.second]);
    });
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    const auto contract = [&](std::pair<int, int> edge) {
      return --budget_ > 0 && Contract(edge.first, edge.second);
    };
    while (std::erase_if(edges, contract) > 0) {
    }
  }

  int Find(int cluster) { return clusters_.Find(cluster); }

 private:
  using Adjacency = std::vector<std::vector<int>>;  // Entries may be stale: see Current().

  int Current(int vertex) {
    return vertex < first_cluster_ ? vertex : first_cluster_ + Find(vertex - first_cluster_);
  }

  bool Contract(int producer, int consumer) {
    const int from = Current(first_cluster_ + producer);
    const int to = Current(first_cluster_ + consumer);
    if (from == to) return true;
    std::vector<int> later;
    if (FindsDetour(from, to, successors_, later) || !clusters_.Union(producer, consumer)) {
      return false;
    }
    const int position = later.empty() ? positions_[to] : MakeRoom(from, to, later);
    const int merged = Current(from);
    positions_[merged] = position;
    Concatenate(successors_[merged == from ? to : from], successors_[merged]);
    Concatenate(predecessors_[merged == from ? to : from], predecessors_[merged]);
    return true;
  }

  // Whether `goal` is reached other than directly. If not, `found` is all that was reached between
  // the positions of the two.
  bool FindsDetour(int start, int goal, const Adjacency& neighbours, std::vector<int>& found) {
    const auto [low, high] = std::minmax(positions_[start], positions_[goal]);
    ++num_searches_;
    for (size_t next = 0; next <= found.size(); ++next) {
      const int vertex = next == 0 ? start : found[next - 1];
      for (const int stale : neighbours[vertex]) {
        --budget_;
        const int neighbour = Current(stale);
        if (neighbour == goal && vertex != start) return true;
        if (positions_[neighbour] <= low || positions_[neighbour] >= high) continue;
        if (std::exchange(last_search_[neighbour], num_searches_) != num_searches_) {
          found.push_back(neighbour);
        }
      }
    }
    return false;
  }

  // Moves what leads to `to` before what follows from `from`; returns a free position between.
  int MakeRoom(int from, int to, std::vector<int>& later) {
    std::vector<int> earlier;
    FindsDetour(to, from, predecessors_, earlier);
    std::vector<int> pool = {positions_[from], positions_[to]};
    for (std::vector<int>* side : {&earlier, &later}) {
      std::ranges::sort(*side, {}, [&](int vertex) { return positions_[vertex]; });
      for (const int vertex : *side) pool.push_back(positions_[vertex]);
    }
    std::ranges::sort(pool);
    for (size_t i = 0; i < earlier.size(); ++i) positions_[earlier[i]] = pool[i];
    for (size_t i = 0; i < later.size(); ++i) positions_[later[i]] = pool[earlier.size() + 2 + i];
    return pool[earlier.size()];
  }

  static void Concatenate(std::vector<int>& from, std::vector<int>& into) {
    if (from.size() > into.size()) from.swap(into);
    into.insert(into.end(), from.begin(), from.end());
    from = {};
  }

  int first_cluster_;
  UnionFind<ClusterProperties> clusters_;
  std::vector<int> positions_;
  Adjacency successors_;
  Adjacency predecessors_;
  std::vector<int> last_search_;
  int num_searches_ = 0;
  int64_t budget_;
};

}  // namespace

// Parts that only data edges connect could wait for each other through control edges. So there, a
// control edge within a cluster starts a new level, and each part keeps to one level.
void SplitIntoConnectedParts(std::span<const Node* const> order, const Candidates& candidates,
                             ConnectedBy connected_by, Partition& partition) {
  const int id_limit = static_cast<int>(partition.homes.size());
  const int step = connected_by == ConnectedBy::kDataEdges ? 1 : 0;
  UnionFind<> parts(id_limit);
  std::vector<int> levels(id_limit, 0);
  std::vector<NodeId> members;
  for (const Node* node : order) {
    const int home = partition.HomeOf(*node);
    if (home == kNone || !candidates.contains(*node)) continue;
    members.push_back(node->id());
    int& level = levels[node->id()];
    const auto follow = [&](const Node& producer, int distance) {
      if (partition.HomeOf(producer) == home) {
        level = std::max(level, levels[producer.id()] + distance);
      }
    };
    for (const Edge& edge : node->input_edges()) follow(edge.producer(), 0);
    for (const ControlEdge& edge : node->control_inputs()) follow(edge.producer(), step);
    ForEachProducer(*node, [&](const Node& producer) {
      if (partition.HomeOf(producer) == home && levels[producer.id()] == level) {
        parts.Union(producer.id(), node->id());
      }
    });
  }

  std::vector<int> cluster_of_part(id_limit, kNone);
  for (const NodeId id : members) {
    int& cluster = cluster_of_part[parts.Find(id)];
    if (cluster == kNone) cluster = partition.num_clusters++;
    partition.homes[id] = cluster;
  }
}

void JoinNeighbours(const Graph& graph, const Dependencies& dependencies,
                    const Candidates& candidates, Partition& partition) {
  std::vector<std::pair<int, int>> edges;
  for (const Node& node : graph.nodes()) {
    if (!candidates.contains(node)) continue;
    for (const Edge& edge : node.input_edges()) {
      const int from = partition.HomeOf(edge.producer());
      const int to = partition.HomeOf(node);
      if (from != to && candidates.contains(edge.producer())) edges.emplace_back(from, to);
    }
  }
  Contractor contractor(dependencies, PropertiesOfClusters(partition, candidates));
  contractor.Run(std::move(edges));
  for (int& home : partition.homes) {
    if (home != kNone) home = contractor.Find(home);
  }
}

}  // namespace graft::segmentation
