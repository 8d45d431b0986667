// Schedules the graph backwards. A vertex is ready once all that depends on it is scheduled. The
// sweep alternates between scheduling every ready vertex that is no candidate, and opening a
// cluster that takes every compatible candidate that is or becomes ready. A cluster is thus one
// stretch of a topological order, so contracting it cannot close a cycle.
//
// With one kind of candidate the number of clusters is the least possible: some path alternates
// between candidates and other nodes that often. With several it is a hard problem, and the next
// cluster is opened for the kind that has the longest such path still ahead of it.
//
// Going backwards puts each node as late as it can run, so a constant lands with its first reader.
// Linear, apart from a heap of the kinds that wait.
#include "analysis/segmentation/sweep.h"

#include <algorithm>
#include <optional>
#include <queue>
#include <utility>

namespace graft::segmentation {
namespace {

// How many waiting kinds a cluster may turn down, which keeps a graph with very many linear.
constexpr int kMaxKindsTurnedDown = 32;
// Room that spares a short list its first few moves.
constexpr size_t kFew = 64;

class Sweep {
 public:
  Sweep(const Dependencies& dependencies, const Candidates& candidates, int first_cluster)
      : dependencies_(dependencies),
        candidates_(candidates),
        unscheduled_successors_(dependencies.successor_counts()),
        fragments_{.of_vertex = std::vector<int>(dependencies.size(), kNone),
                   .first_cluster = first_cluster,
                   .end_cluster = first_cluster},
        kinds_(candidates.kinds.size()) {
    if (has_several_kinds()) CountClustersAhead();
  }

  Fragments Run() && {
    fragments_.links.reserve(dependencies_.size() / 2);
    for (std::vector<int>* ready : {&ready_others_, &ready_members_}) ready->reserve(kFew);
    fragments_.all.reserve(kFew);
    const auto first = unscheduled_successors_.begin();
    const auto last = unscheduled_successors_.end();
    for (auto at = std::find(first, last, 0); at != last; at = std::find(at + 1, last, 0)) {
      SetAside(static_cast<int>(at - first));
    }
    ScheduleOthers();
    while (!most_urgent_.empty()) {
      const auto [urgency, kind] = most_urgent_.top();
      most_urgent_.pop();
      if (urgency != kinds_[kind].urgency) continue;
      FillCluster(kind);
      ScheduleOthers();
    }
    return std::move(fragments_);
  }

 private:
  struct Kind {
    std::vector<int> waiting;  // Ready vertices.
    int urgency = kNone;       // The most clusters ahead of any of those.
    bool is_listed = false;    // In waiting_kinds_.
    int asked_by = kNone;      // The last cluster to consider it, and the answer.
    bool is_admitted = false;
  };

  bool has_several_kinds() const { return kinds_.size() > 1; }

  std::vector<int>& WaitingKindsLike(const ClusterProperties& properties) {
    return waiting_kinds_[{properties.context, properties.group}];
  }

  void CountClustersAhead() {
    clusters_ahead_.assign(dependencies_.size(), 0);
    for (const int vertex : dependencies_.Order()) {
      const int kind = candidates_.KindOf(vertex);
      for (const int predecessor : dependencies_.PredecessorsOf(vertex)) {
        const int other = candidates_.KindOf(predecessor);
        const bool ends_cluster =
            other != kNone && other != kind &&
            (kind == kNone ||
             Conflict(candidates_.kinds[other], candidates_.kinds[kind]) != Obstacle::kNone);
        clusters_ahead_[vertex] = std::max(clusters_ahead_[vertex],
                                           clusters_ahead_[predecessor] + (ends_cluster ? 1 : 0));
      }
    }
  }

  void ScheduleOthers() {
    while (!ready_others_.empty()) {
      const int vertex = ready_others_.back();
      ready_others_.pop_back();
      for (const int predecessor : dependencies_.PredecessorsOf(vertex)) {
        fragments_.links.push_back({predecessor, vertex});
        if (--unscheduled_successors_[predecessor] == 0) SetAside(predecessor);
      }
    }
  }

  // Each member that waited starts a fragment, which takes in what becomes ready behind it.
  void ScheduleMembers() {
    while (!ready_members_.empty()) {
      const int fragment = static_cast<int>(fragments_.all.size());
      const size_t num_other_roots = ready_members_.size() - 1;
      ClusterSize size;
      while (ready_members_.size() > num_other_roots) {
        const int vertex = ready_members_.back();
        ready_members_.pop_back();
        fragments_.of_vertex[vertex] = fragment;
        size = size + SizeOf(candidates_.roles[vertex]);
        ReleasePredecessors(vertex);
      }
      fragments_.all.push_back({open_cluster_, size});
    }
  }

  void ReleasePredecessors(int member) {
    for (const int predecessor : dependencies_.PredecessorsOf(member)) {
      const bool is_ready = --unscheduled_successors_[predecessor] == 0;
      if (is_ready && CanJoin(candidates_.KindOf(predecessor))) {
        ready_members_.emplace_back(predecessor);
        continue;
      }
      fragments_.links.push_back({predecessor, member});
      if (is_ready) SetAside(predecessor);
    }
  }

  bool CanJoin(int kind) { return kind != kNone && (kind == opening_kind_ || Admit(kind)); }

  // For a ready vertex that no open cluster takes.
  void SetAside(int vertex) {
    const int kind = candidates_.KindOf(vertex);
    kind == kNone ? ready_others_.push_back(vertex) : Wait(vertex, kind);
  }

  void Wait(int vertex, int kind) {
    Kind& state = kinds_[kind];
    state.waiting.push_back(vertex);
    if (has_several_kinds() && !std::exchange(state.is_listed, true)) {
      WaitingKindsLike(candidates_.kinds[kind]).push_back(kind);
    }
    const int urgency = clusters_ahead_.empty() ? 0 : clusters_ahead_[vertex];
    if (urgency > state.urgency) {
      state.urgency = urgency;
      most_urgent_.emplace(urgency, kind);
    }
  }

  // What the first nodes lead to comes before what merely waits, which might conflict with it.
  void FillCluster(int first_kind) {
    open_cluster_ = fragments_.end_cluster++;
    open_properties_ = candidates_.kinds[first_kind];
    opening_kind_ = Admit(first_kind) ? first_kind : kNone;
    JoinWaiting(first_kind);
    ScheduleMembers();
    if (!has_several_kinds()) return;
    JoinOtherWaitingKinds();
    ScheduleMembers();
  }

  void JoinOtherWaitingKinds() {
    std::vector<int>& listed = WaitingKindsLike(open_properties_);
    int turned_down = 0;  // They gather at the end of the list.
    for (int at = static_cast<int>(listed.size()) - 1; at >= 0 && turned_down < kMaxKindsTurnedDown;
         --at) {
      const int kind = listed[at];
      if (!kinds_[kind].waiting.empty() && !Admit(kind)) {
        ++turned_down;
        continue;
      }
      JoinWaiting(kind);
      kinds_[kind].is_listed = false;
      listed.erase(listed.begin() + at);
    }
  }

  // Narrows the open cluster's properties so that they suit `kind` too, if that can be done.
  bool Admit(int kind) {
    Kind& state = kinds_[kind];
    if (std::exchange(state.asked_by, open_cluster_) != open_cluster_) {
      const std::optional<ClusterProperties> merged =
          Merge(open_properties_, candidates_.kinds[kind]);
      state.is_admitted = merged.has_value();
      if (merged) open_properties_ = *merged;
    }
    return state.is_admitted;
  }

  void JoinWaiting(int kind) {
    std::vector<int>& waiting = kinds_[kind].waiting;
    ready_members_.insert(ready_members_.end(), waiting.begin(), waiting.end());
    waiting.clear();
    kinds_[kind].urgency = kNone;
  }

  const Dependencies& dependencies_;
  const Candidates& candidates_;

  std::vector<int> unscheduled_successors_;  // By vertex.
  Fragments fragments_;
  std::vector<int> clusters_ahead_;  // By vertex; empty if there is nothing to choose.
  std::vector<int> ready_others_;
  std::vector<int> ready_members_;

  std::vector<Kind> kinds_;
  std::priority_queue<std::pair<int, int>> most_urgent_;  // Urgency and kind; some are stale.
  // By context and group, since only such kinds can ever share a cluster.
  absl::flat_hash_map<std::pair<ContextId, int>, std::vector<int>> waiting_kinds_;

  int open_cluster_ = kNone;
  int opening_kind_ = kNone;  // Known to be admitted.
  ClusterProperties open_properties_;
};

}  // namespace

Fragments SweepIntoClusters(const Dependencies& dependencies, const Candidates& candidates,
                            int first_cluster) {
  return Sweep(dependencies, candidates, first_cluster).Run();
}

}  // namespace graft::segmentation
