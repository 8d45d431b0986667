// Kahn's algorithm, except that a Merge or an Exit is held back until the rest of its construct has
// been reached. What is released together can become one node without closing a cycle, since all
// that it reads was reached before.
//
// Conditionals on one predicate may feed each other, and then nothing can go on. The one that holds
// the oldest node is released as far as it has got, and the rest of it becomes another step.
// O(n log n) in the worst case.
#include "passes/functionalize/schedule.h"

#include <functional>
#include <queue>
#include <tuple>
#include <utility>

#include "analysis/ready_queue.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft::functionalize {
namespace {

class Scheduler {
 public:
  Scheduler(const Graph& graph, const Nesting& nesting)
      : graph_(graph), nesting_(nesting), states_(nesting.contexts().size()), queue_(graph) {}

  absl::StatusOr<Schedule> Run() && {
    Count();
    for (const Node& node : graph_.nodes()) {
      if (!nesting_.is_live(node) || !queue_.Arrive(node)) continue;
      if (nesting_.of(node) == kRootContext && !IsV1ControlFlow(node.op())) {
        queue_.Finish(node);  // It is in no construct and ends none.
      } else {
        queue_.Push(node);
        GRAFT_RETURN_IF_ERROR(ReachReady());
      }
    }
    GRAFT_RETURN_IF_ERROR(ReachReady());
    while (!oldest_.empty()) {
      GRAFT_RETURN_IF_ERROR(ReleaseOldest());
      GRAFT_RETURN_IF_ERROR(ReachReady());
    }
    GRAFT_RETURN_IF_ERROR(CheckAllReached());
    return std::move(schedule_);
  }

 private:
  struct State {
    int unreached = 0;  // Its nodes, its ends, and the constructs directly inside it.
    int num_releases = 0;
    Step held;
  };
  // The age of a held node, its construct, and the release that it is held for.
  using Holding = std::tuple<NodeId, Construct, int>;

  Construct Around(const Node& node) const { return nesting_.ConstructOf(nesting_.of(node)); }
  Construct Around(Construct inner) const {
    return nesting_.ConstructOf(nesting_.contexts()[inner].parent);
  }
  Construct EndedBy(const Node& node) const {
    if (!IsExit(node.op())) return nesting_.JoinedBy(node);
    return nesting_.ConstructOf(nesting_.of(node.input(0)));
  }

  void Count() {
    for (const Node* node : nesting_.involved()) {
      if (!nesting_.is_live(*node)) continue;
      ++states_[Around(*node)].unreached;
      ++states_[EndedBy(*node)].unreached;
    }
    for (Construct inner = states_.size() - 1; inner > kRootContext; --inner) {
      if (states_[inner].unreached > 0) ++states_[Around(inner)].unreached;
    }
  }

  absl::Status ReachReady() {
    while (const Node* node = queue_.Pop()) GRAFT_RETURN_IF_ERROR(Reach(*node));
    return absl::OkStatus();
  }

  // A released end comes through here a second time, as a node of the context around it.
  absl::Status Reach(const Node& node) {
    const Construct ended = EndedBy(node);
    if (ended != kRootContext && held_once_.insert(node)) {
      Hold(ended, node).ends.push_back(&node);
      return CountDown(ended);
    }
    if (nesting_.of(node) != kRootContext) GRAFT_RETURN_IF_ERROR(AddWaitsFor(node));
    queue_.Finish(node);
    return CountDown(Around(node));
  }

  bool IsRead(const Node& node) const {
    for (int port = 0; port < node.num_outputs(); ++port) {
      for (const Edge& edge : node.output(port).uses()) {
        if (nesting_.is_live(edge.consumer())) return true;
      }
    }
    return false;
  }

  absl::Status AddWaitsFor(const Node& node) {
    const ContextId context = nesting_.of(node);
    bool is_awaited = false;
    for (const ControlEdge& edge : node.control_outputs()) {
      if (!nesting_.is_live(edge.consumer()) || IsBackEdge(node, edge.consumer())) continue;
      is_awaited = true;
      if (HasArrived(nesting_, context, &edge.consumer())) continue;
      queue_.Block(edge.consumer());
      GRAFT_RETURN_IF_ERROR(AddWait({&node, &edge.consumer()}));
    }
    if (!nesting_.IsBranch(context)) return absl::OkStatus();
    const bool must_run = node.is_control_result() || (!is_awaited && !IsRead(node));
    return must_run ? AddWait({&node}) : absl::OkStatus();
  }

  absl::Status AddWait(Wait wait) {
    schedule_.waits.push_back(wait);
    return PassOn(std::ssize(schedule_.waits) - 1, nesting_.of(*wait.producer));
  }

  absl::Status PassOn(int index, ContextId context) {
    const Wait& wait = schedule_.waits[index];
    if (HasArrived(nesting_, context, wait.consumer)) {
      if (wait.consumer != nullptr) queue_.Unblock(*wait.consumer);
    } else if (nesting_.IsBranch(context)) {
      Hold(nesting_.ConstructOf(context), *wait.producer).waits.push_back(index);
    } else {
      return InvalidArgument(*wait.consumer, ": it waits for '", wait.producer->name(),
                             "' from outside that node's loop");
    }
    return absl::OkStatus();
  }

  Step& Hold(Construct construct, const Node& node) {
    State& state = states_[construct];
    if (!nesting_.IsLoop(construct)) oldest_.emplace(node.id(), construct, state.num_releases);
    return state.held;
  }

  absl::Status CountDown(Construct construct) {
    for (; construct != kRootContext && --states_[construct].unreached == 0;
         construct = Around(construct)) {
      GRAFT_RETURN_IF_ERROR(Release(construct));
    }
    return absl::OkStatus();
  }

  absl::Status Release(Construct construct) {
    State& state = states_[construct];
    ++state.num_releases;
    Step& step = schedule_.steps.emplace_back(std::exchange(state.held, {}));
    step.construct = construct;
    if (step.ends.empty() && nesting_.IsLoop(construct)) {
      // No Exit will lead an enclosing conditional to this loop.
      step.waits.push_back(std::ssize(schedule_.waits));
      schedule_.waits.push_back({nesting_.contexts()[nesting_.BodyOf(construct)].predicate.node});
    }
    for (const Node* end : step.ends) queue_.Push(*end);
    for (const int wait : step.waits) {
      GRAFT_RETURN_IF_ERROR(PassOn(wait, nesting_.contexts()[construct].parent));
    }
    return absl::OkStatus();
  }

  absl::Status ReleaseOldest() {
    while (!oldest_.empty()) {
      const auto [age, construct, release] = oldest_.top();
      oldest_.pop();
      if (release == states_[construct].num_releases) return Release(construct);
    }
    return absl::OkStatus();
  }

  absl::Status CheckAllReached() const {
    for (const State& state : states_) {
      if (state.held.ends.empty()) continue;
      return InvalidArgument(*state.held.ends.front(),
                             ": its loop cannot start until it has finished");
    }
    return absl::OkStatus();
  }

  const Graph& graph_;
  const Nesting& nesting_;
  std::vector<State> states_;  // By construct.
  ReadyQueue queue_;
  NodeSet held_once_;
  std::priority_queue<Holding, std::vector<Holding>, std::greater<>> oldest_;
  Schedule schedule_;
};

}  // namespace

absl::StatusOr<Schedule> MakeSchedule(const Graph& graph, const Nesting& nesting) {
  return Scheduler(graph, nesting).Run();
}

bool HasArrived(const Nesting& nesting, ContextId from, const Node* consumer) {
  if (consumer == nullptr) return !nesting.IsBranch(from);
  const Construct construct = nesting.ConstructOf(from);
  if (IsExit(consumer->op())) return true;
  if (IsNextIteration(consumer->op()) && construct == nesting.of(*consumer)) return true;
  return nesting.contexts().Encloses(from, nesting.of(*consumer)) ||
         nesting.JoinedBy(*consumer) == construct;
}

}  // namespace graft::functionalize
