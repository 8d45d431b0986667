// The sweep puts each node as late as it can run, so side outputs and dead ends land in clusters
// that they have no edge to. There they pad a cluster that is not worth a launch, or are lost with
// one that is too small. So the connected parts of clusters move back: to the cluster that they
// read from if that is large enough or they make it so, and else out of a cluster with too small a
// core.
//
// A sweep's clusters run one after another, the highest number first. A part only moves to an
// earlier cluster, and none before what it depends on, so that order stays topological.
#include "analysis/segmentation/settle.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "graft/analysis/union_find.h"

namespace graft::segmentation {
namespace {

constexpr int kMaxRefugesTried = 32;

struct Part {
  ClusterSize size = {};
  ClusterProperties properties = {};
  int home = kNone;
  int earliest = kNone;  // The first cluster that it could be in.
  int producer = kNone;  // The last cluster that it depends on directly.
};

class Settler {
 public:
  Settler(std::span<const Part> parts, int num_clusters, int minimum_size)
      : sizes_(num_clusters), properties_(num_clusters), minimum_size_(minimum_size) {
    for (const Part& part : parts) {
      ClusterProperties& properties = properties_[part.home];
      const bool is_first = sizes_[part.home].members == 0;
      properties = is_first ? part.properties : *Merge(properties, part.properties);
      sizes_[part.home] = sizes_[part.home] + part.size;
    }
  }

  void Run(std::vector<Part>& parts) {
    std::vector<Part*> readers;
    for (Part& part : parts) {
      if (part.producer != kNone && part.producer == part.earliest) readers.push_back(&part);
    }
    // From the first cluster on, so that each has lost its own parts before it is judged.
    std::ranges::stable_sort(readers, std::greater(), &Part::producer);
    for (auto first = readers.begin(); first != readers.end();) {
      const int cluster = (*first)->producer;
      const auto last = std::find_if(first, readers.end(),
                                     [&](const Part* part) { return part->producer != cluster; });
      Recruit(cluster, {std::exchange(first, last), last});
    }
    Evacuate(parts);
  }

 private:
  bool IsSmall(int cluster) const { return !sizes_[cluster].Reaches(minimum_size_); }

  bool Move(Part& part, int cluster) {
    const std::optional<ClusterProperties> merged = Merge(properties_[cluster], part.properties);
    if (!merged) return false;
    properties_[cluster] = *merged;
    Relocate(part, cluster);
    return true;
  }

  void Relocate(Part& part, int cluster) {
    sizes_[part.home] = sizes_[part.home] - part.size;
    sizes_[cluster] = sizes_[cluster] + part.size;
    part.home = cluster;
  }

  // A small cluster takes only what others can spare, and gives it back if it is too little.
  void Recruit(int cluster, std::span<Part* const> readers) {
    const bool is_small = IsSmall(cluster);
    std::vector<std::pair<Part*, int>> moved;
    for (Part* part : readers) {
      const int donor = part->home;
      const bool is_spare = IsSmall(donor) || (sizes_[donor] - part->size).Reaches(minimum_size_);
      if ((is_spare || !is_small) && Move(*part, cluster)) moved.emplace_back(part, donor);
    }
    if (!IsSmall(cluster)) return;
    for (const auto& [part, donor] : moved) Relocate(*part, donor);
  }

  // Empties, as far as possible, each cluster in which too little has to stay.
  void Evacuate(std::vector<Part>& parts) {
    std::vector<ClusterSize> staying(sizes_.size());
    for (const Part& part : parts) {
      if (part.home == part.earliest) {
        staying[part.home] = staying[part.home] + part.size;
      }
    }
    for (Part& part : parts) {
      if (staying[part.home].Reaches(minimum_size_)) continue;
      const int furthest = std::min(part.earliest, part.home + kMaxRefugesTried);
      for (int cluster = part.home + 1; cluster <= furthest; ++cluster) {
        if (staying[cluster].Reaches(minimum_size_) && Move(part, cluster)) break;
      }
    }
  }

  std::vector<ClusterSize> sizes_;
  std::vector<ClusterProperties> properties_;
  int minimum_size_;
};

// Fills `parts` with the fragments that links connect, and returns the part of each fragment.
std::vector<int> JoinFragments(const Fragments& fragments, std::vector<Part>& parts) {
  const int num_fragments = static_cast<int>(fragments.all.size());
  NoneOr<int> clusters(num_fragments, kNone);
  for (int at = 0; at < num_fragments; ++at) clusters[at] = fragments.all[at].cluster;
  UnionFind<> connected(num_fragments);
  for (const Fragments::Link link : fragments.links) {
    const int from = fragments.of_vertex[link.from];
    const int to = fragments.of_vertex[link.to];
    if (from != to && clusters[from] == clusters[to]) connected.Union(from, to);
  }
  std::vector<int> part_of(num_fragments, kNone);
  parts.reserve(num_fragments);
  for (int at = 0; at < num_fragments; ++at) {
    int& part = part_of[connected.Find(at)];
    if (part == kNone) {
      part = static_cast<int>(parts.size());
      parts.push_back({.home = fragments.all[at].cluster, .earliest = fragments.end_cluster - 1});
    }
    parts[part].size = parts[part].size + fragments.all[at].size;
    part_of[at] = part;
  }
  return part_of;
}

// Fills in how far back each part could go.
void LocateParts(const Fragments& fragments, std::span<const int> part_of, std::span<Part> parts) {
  const auto part_at = [&](int vertex) {
    const int fragment = fragments.of_vertex[vertex];
    return fragment == kNone ? nullptr : &parts[part_of[fragment]];
  };
  // For a vertex outside the clusters, the first cluster that could run after it.
  std::vector<int> first_after(fragments.of_vertex.size(), fragments.end_cluster - 1);
  for (const Fragments::Link link : fragments.links | std::views::reverse) {
    const Part* from = part_at(link.from);
    Part* to = part_at(link.to);
    if (to == nullptr) {
      first_after[link.to] =
          std::min(first_after[link.to], from != nullptr ? from->home - 1 : first_after[link.from]);
    } else if (from == nullptr) {
      to->earliest = std::min(to->earliest, first_after[link.from]);
    } else if (from != to) {
      to->producer = to->producer == kNone ? from->home : std::min(to->producer, from->home);
      to->earliest = std::min(to->earliest, from->home);
    }
  }
}

}  // namespace

void SettleParts(const Candidates& candidates, int minimum_size, Fragments& fragments) {
  if (fragments.end_cluster - fragments.first_cluster < 2) return;
  std::vector<Part> parts;
  const std::vector<int> part_of = JoinFragments(fragments, parts);
  LocateParts(fragments, part_of, parts);
  const std::vector<ClusterProperties> properties = PropertiesOfGroups(
      candidates, parts.size(), [&](NodeId id) { return part_of[fragments.of_vertex[id]]; });
  for (size_t at = 0; at < parts.size(); ++at) parts[at].properties = properties[at];

  Settler(parts, fragments.end_cluster, minimum_size).Run(parts);
  for (size_t at = 0; at < part_of.size(); ++at) {
    fragments.all[at].cluster = parts[part_of[at]].home;
  }
}

}  // namespace graft::segmentation
