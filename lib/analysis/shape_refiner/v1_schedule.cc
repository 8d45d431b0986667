// Kahn's algorithm with a list of ready nodes for each frame. A frame opens once all its Enters are
// ready, and nothing outside it is taken until it has nothing left.
#include "analysis/shape_refiner/v1_schedule.h"

#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft::internal {
namespace {

using StepKind = ScheduleStep::Kind;

class FrameScheduler {
 public:
  FrameScheduler(const Graph& graph, const ControlContexts& contexts)
      : contexts_(contexts), waiting_(graph), next_ready_(graph), frames_(contexts.size()) {
    for (const Node& node : graph.nodes()) {
      ForEachProducer(node, [&](const Node& producer) {
        if (!IsBackEdge(producer, node)) ++waiting_[node];
      });
      if (waiting_[node] == 0) MakeReady(node);
    }
  }

  // Leaves out what it cannot reach.
  std::vector<ScheduleStep> Run(size_t num_nodes) {
    std::vector<ScheduleStep> steps;
    steps.reserve(num_nodes);
    ContextId open = kRootContext;
    while (true) {
      Frame& frame = frames_[open];
      if (frame.first_ready != nullptr) {
        const Node& node = *std::exchange(frame.first_ready, next_ready_[*frame.first_ready]);
        steps.push_back({StepKind::kNode, open, &node});
        Release(node);
      } else if (frame.first_inner != kRootContext) {
        open = std::exchange(frame.first_inner, frames_[frame.first_inner].next_inner);
        steps.push_back({StepKind::kOpenFrame, open});
      } else if (open != kRootContext) {
        steps.push_back({StepKind::kCloseFrame, open});
        open = OuterFrame(open);
      } else {
        return steps;
      }
    }
  }

  size_t num_scheduled() const { return num_scheduled_; }

 private:
  struct Frame {
    const Node* first_ready = nullptr;
    const Node* last_ready = nullptr;
    ContextId first_inner = kRootContext;  // Those that may open.
    ContextId next_inner = kRootContext;
    size_t num_ready_enters = 0;
  };

  ContextId OuterFrame(ContextId frame) const { return contexts_[contexts_[frame].parent].frame; }

  void MakeReady(const Node& node) {
    const ContextId id = contexts_[contexts_.of(node)].frame;
    Frame& frame = frames_[id];
    (frame.first_ready == nullptr ? frame.first_ready : next_ready_[*frame.last_ready]) = &node;
    frame.last_ready = &node;
    if (IsEnter(node.op()) && ++frame.num_ready_enters == contexts_[id].enters.size()) {
      frame.next_inner = std::exchange(frames_[OuterFrame(id)].first_inner, id);
    }
  }

  void Release(const Node& node) {
    ++num_scheduled_;
    ForEachConsumer(node, [&](const Node& consumer) {
      if (!IsBackEdge(node, consumer) && --waiting_[consumer] == 0) MakeReady(consumer);
    });
  }

  const ControlContexts& contexts_;
  NodeMap<int> waiting_;
  NodeMap<const Node*> next_ready_;
  std::vector<Frame> frames_;  // By context.
  size_t num_scheduled_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<ScheduleStep>> ScheduleFrames(const Graph& graph,
                                                         const ControlContexts& contexts) {
  FrameScheduler scheduler(graph, contexts);
  std::vector<ScheduleStep> steps = scheduler.Run(graph.num_nodes());
  if (scheduler.num_scheduled() == graph.num_nodes()) return steps;

  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Node*>& order, TopologicalOrder(graph));
  steps.clear();
  for (const Node* node : order) steps.push_back({.node = node});
  return steps;
}

}  // namespace graft::internal
