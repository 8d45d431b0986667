#include "analysis/segmentation/connect.h"

#include <algorithm>
#include <cstdint>
#include <tuple>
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
      for (const int predecessor : dependencies.PredecessorsOf(vertex)) {
        predecessors_[vertex].push_back(predecessor);
        successors_[predecessor].push_back(vertex);
      }
    }
  }

  // Each edge is a pair of clusters. Those that are cheap to search from, and then the short ones,
  // come first. A contraction may unblock an edge, so those are tried again.
  void Run(std::vector<std::pair<int, int>> edges) {
    std::ranges::sort(edges, {}, [&](std::pair<int, int> edge) {
      const int from = first_cluster_ + edge.first;
      const int to = first_cluster_ + edge.second;
      return std::tuple(std::min(successors_[from].size(), predecessors_[to].size()),
                        positions_[to] - positions_[from], -positions_[from]);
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
    std::vector<int> earlier;
    std::vector<int> later;
    const auto search = [&](bool forwards) {
      return forwards ? FindsDetour(from, to, successors_, later)
                      : FindsDetour(to, from, predecessors_, earlier);
    };
    const bool forwards = successors_[from].size() <= predecessors_[to].size();
    if (search(forwards) || !clusters_.Union(producer, consumer)) return false;

    // If nothing is in the way, one end can simply move to the other.
    int position = positions_[forwards ? to : from];
    if (!earlier.empty() || !later.empty()) {
      search(!forwards);
      position = MakeRoom(from, to, earlier, later);
    }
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
  int MakeRoom(int from, int to, std::vector<int>& earlier, std::vector<int>& later) {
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

// Gives each set of `parts` a new cluster.
void Rehouse(UnionFind<>& parts, const Candidates& candidates, Partition& partition) {
  std::vector<int> cluster_of_part(partition.homes.size(), kNone);
  for (int id = 0; std::cmp_less(id, partition.homes.size()); ++id) {
    if (partition.homes[id] == kNone || candidates.KindOf(id) == kNone) continue;
    int& cluster = cluster_of_part[parts.Find(id)];
    if (cluster == kNone) cluster = partition.num_clusters++;
    partition.homes[id] = cluster;
  }
}

}  // namespace

void SplitIntoParts(const Dependencies& dependencies, const Candidates& candidates,
                    Partition& partition) {
  const int id_limit = static_cast<int>(partition.homes.size());
  UnionFind<> parts(id_limit);
  for (int id = 0; id < id_limit; ++id) {
    const int home = partition.homes[id];
    if (home == kNone) continue;
    for (const int other : dependencies.PredecessorsOf(id)) {
      if (other < id_limit && partition.homes[other] == home) parts.Union(other, id);
    }
  }
  Rehouse(parts, candidates, partition);
}

// A control edge within a cluster starts a new level, and each part keeps to one level.
void SplitIntoDataParts(const Graph& graph, std::span<const NodeId> order,
                        const Candidates& candidates, Partition& partition) {
  UnionFind<> parts(static_cast<int>(partition.homes.size()));
  std::vector<int> levels(partition.homes.size(), 0);
  for (const NodeId id : order) {
    const Node* node = graph.node(id);
    if (!candidates.contains(*node)) continue;
    const auto level_of = [&](const Node& producer) {
      return partition.HomeOf(producer) == partition.HomeOf(*node) ? levels[producer.id()] : kNone;
    };
    int& level = levels[id];
    for (const ControlEdge& edge : node->control_inputs()) {
      level = std::max(level, level_of(edge.producer()) + 1);
    }
    for (const Edge& edge : node->input_edges()) level = std::max(level, level_of(edge.producer()));
    for (const Edge& edge : node->input_edges()) {
      if (level_of(edge.producer()) == level) parts.Union(edge.producer().id(), id);
    }
  }
  Rehouse(parts, candidates, partition);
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
