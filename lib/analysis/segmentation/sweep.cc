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

class Sweep {
 public:
  Sweep(const Dependencies& dependencies, const Candidates& candidates, Partition& partition)
      : dependencies_(dependencies),
        candidates_(candidates),
        partition_(partition),
        unscheduled_successors_(dependencies.successor_counts()),
        kinds_(candidates.kinds.size()) {
    if (kinds_.size() > 1) CountClustersAhead();
  }

  std::vector<int> Run() && {
    schedule_.reserve(dependencies_.size());
    for (int vertex = 0; vertex < dependencies_.size(); ++vertex) {
      if (unscheduled_successors_[vertex] == 0) MakeReady(vertex);
    }
    Schedule(ready_others_);
    while (!most_urgent_.empty()) {
      const auto [urgency, kind] = most_urgent_.top();
      most_urgent_.pop();
      if (urgency != kinds_[kind].urgency) continue;
      FillCluster(kind);
      Schedule(ready_others_);
    }
    std::ranges::reverse(schedule_);
    return std::move(schedule_);
  }

 private:
  struct Kind {
    std::vector<int> waiting;  // Ready vertices.
    int urgency = kNone;       // The most clusters ahead of any of those.
    bool is_listed = false;    // In waiting_kinds_.
    int asked_by = kNone;      // The last cluster to consider it, and the answer.
    bool is_admitted = false;
  };

  std::vector<int>& WaitingKindsLike(const ClusterProperties& properties) {
    return waiting_kinds_[{properties.context, properties.group}];
  }

  void CountClustersAhead() {
    clusters_ahead_.assign(dependencies_.size(), 0);
    for (const int vertex : dependencies_.Order()) {
      const int kind = candidates_.KindOf(vertex);
      dependencies_.ForEachPredecessor(vertex, [&](int predecessor) {
        const int other = candidates_.KindOf(predecessor);
        const bool ends_cluster =
            other != kNone && other != kind &&
            (kind == kNone ||
             Conflict(candidates_.kinds[other], candidates_.kinds[kind]) != Obstacle::kNone);
        clusters_ahead_[vertex] = std::max(clusters_ahead_[vertex],
                                           clusters_ahead_[predecessor] + (ends_cluster ? 1 : 0));
      });
    }
  }

  // Empties `ready`, which grows meanwhile.
  void Schedule(std::vector<int>& ready) {
    while (!ready.empty()) {
      const int vertex = ready.back();
      ready.pop_back();
      schedule_.push_back(vertex);
      dependencies_.ForEachPredecessor(vertex, [&](int predecessor) {
        if (--unscheduled_successors_[predecessor] == 0) MakeReady(predecessor);
      });
    }
  }

  void MakeReady(int vertex) {
    const int kind = candidates_.KindOf(vertex);
    if (kind == kNone) {
      ready_others_.push_back(vertex);
    } else if (kind == opening_kind_ || (open_cluster_ != kNone && Admit(kind))) {
      Join(vertex);
    } else {
      Wait(vertex, kind);
    }
  }

  void Wait(int vertex, int kind) {
    Kind& state = kinds_[kind];
    state.waiting.push_back(vertex);
    if (!std::exchange(state.is_listed, true)) {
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
    open_cluster_ = partition_.num_clusters++;
    open_properties_ = candidates_.kinds[first_kind];
    opening_kind_ = Admit(first_kind) ? first_kind : kNone;
    JoinWaiting(first_kind);
    Schedule(ready_members_);
    JoinOtherWaitingKinds();
    Schedule(ready_members_);
    open_cluster_ = opening_kind_ = kNone;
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
    for (const int vertex : kinds_[kind].waiting) Join(vertex);
    kinds_[kind].waiting.clear();
    kinds_[kind].urgency = kNone;
  }

  void Join(int vertex) {
    partition_.homes[vertex] = open_cluster_;
    ready_members_.push_back(vertex);
  }

  const Dependencies& dependencies_;
  const Candidates& candidates_;
  Partition& partition_;

  std::vector<int> unscheduled_successors_;  // By vertex.
  std::vector<int> clusters_ahead_;          // By vertex; empty if there is nothing to choose.
  std::vector<int> schedule_;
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

std::vector<int> SweepIntoClusters(const Dependencies& dependencies, const Candidates& candidates,
                                   Partition& partition) {
  return Sweep(dependencies, candidates, partition).Run();
}

}  // namespace graft::segmentation
