// What the steps of segmentation hand to one another. The tables are by node id.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "analysis/segmentation/properties.h"
#include "graft/analysis/segment_reasons.h"

namespace graft::segmentation {

inline constexpr int kNone = -1;

// A table with an entry for kNone too, which spares loops over nodes a branch that is hard to
// predict.
template <typename T>
class NoneOr {
 public:
  explicit NoneOr(size_t size, const T& initial = T()) : entries_(size + 1, initial) {}

  T& operator[](int index) { return entries_[index - kNone]; }
  const T& operator[](int index) const { return entries_[index - kNone]; }

 private:
  std::vector<T> entries_;
};

// Clusters that can be contracted without making a cycle. Some may be empty.
struct Partition {
  int HomeOf(const Node& node) const { return homes[node.id()]; }

  std::vector<int> homes;  // A cluster, or kNone.
  int num_clusters = 0;
};

enum class Role : uint8_t { kForwards, kConstant, kComputes };

// The nodes that one backend may take. Those with equal properties are of one kind.
struct Candidates {
  bool contains(const Node& node) const { return kind_of[node.id()] != kNone; }
  // Of a vertex of Dependencies, which need not be a node.
  int KindOf(size_t vertex) const { return vertex < kind_of.size() ? kind_of[vertex] : kNone; }

  std::vector<int> kind_of;
  std::vector<Role> roles;
  std::vector<ClusterProperties> kinds = {};
};

// Why one backend did not take a node.
struct Refusals {
  void Add(const Node& node, Obstacle obstacle, const absl::Status& detail = absl::OkStatus()) {
    obstacles[node.id()] = obstacle;
    if (!detail.message().empty()) details[node.id()] = detail;
  }

  std::vector<Obstacle> obstacles;
  absl::flat_hash_map<NodeId, absl::Status> details;
};

// The properties of each of `count` groups. `group_of` gives that of a candidate, or kNone.
std::vector<ClusterProperties> PropertiesOfGroups(const Candidates& candidates, size_t count,
                                                  absl::FunctionRef<int(NodeId)> group_of);
// The properties of each cluster, as far as its candidates decide them.
std::vector<ClusterProperties> PropertiesOfClusters(const Partition& partition,
                                                    const Candidates& candidates);

}  // namespace graft::segmentation
