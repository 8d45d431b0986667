#include "helpers/interpreter/scheduler.h"

#include <algorithm>
#include <iterator>

#include "graft/ir/traversal.h"

namespace graft::test {
namespace {

constexpr int kControl = -1;

std::string_view FrameName(const Node& enter) { return enter.attr("frame_name").string(); }

int CountForwardInputs(const Node& node) {
  return std::ranges::count_if(
      node.input_edges(), [&](const Edge& edge) { return !IsBackEdge(edge.producer(), node); });
}

}  // namespace

Scheduler::Scheduler(const Graph& graph, NodeSet needed, NodeSet fed, std::mt19937& random)
    : graph_(graph), needed_(std::move(needed)), fed_(std::move(fed)), random_(random) {
  for (const Node& node : graph.nodes()) {
    if (!needed_.contains(node)) continue;
    if (IsEnter(node.op())) ++num_enters_[FrameName(node)];
    if (fed_.contains(node) || (node.num_inputs() == 0 && node.control_inputs().empty())) {
      ready_.push_back({.node = &node});
    }
  }
}

std::optional<Scheduler::Task> Scheduler::Next() {
  if (ready_.empty()) EndOneLoop();
  if (ready_.empty()) return std::nullopt;
  std::swap(ready_[random_() % ready_.size()], ready_.back());
  Task task = std::move(ready_.back());
  ready_.pop_back();
  return task;
}

void Scheduler::Finish(const Task& task, const std::vector<Tensor>& outputs) {
  const Op op = task.node->op();
  Frame& frame = frames_[task.turn.first];
  if (IsEnter(op)) {
    Enter(task, outputs[0]);
  } else if (IsExit(op)) {
    frame.exits[task.node->id()] |= !task.is_dead;
    if (!task.is_dead) Deliver(task, outputs, frame.parent);
  } else if (!IsNextIteration(op)) {
    Deliver(task, outputs, task.turn);
  } else if (!task.is_dead) {
    const Turn next = {task.turn.first, task.turn.second + 1};
    if (next.second == frame.num_turns) {
      ++frame.num_turns;
      for (const auto& [enter, value] : frame.invariants) Deliver(enter, {value}, next);
    }
    Deliver(task, outputs, next);
  }
}

void Scheduler::Enter(const Task& task, const Tensor& value) {
  const std::string_view name = FrameName(*task.node);
  const auto [entry, is_new] = frame_ids_.try_emplace({task.turn, name}, frames_.size());
  if (is_new) frames_.push_back({.parent = task.turn, .missing_enters = num_enters_[name]});
  Frame& frame = frames_[entry->second];
  --frame.missing_enters;
  const bool is_invariant = task.node->attr("is_constant").boolean();
  if (is_invariant) frame.invariants.emplace_back(task, value);
  for (int turn = 0; turn < (is_invariant ? frame.num_turns : 1); ++turn) {
    Deliver(task, {value}, {entry->second, turn});
  }
}

// An Exit is dead on every turn but the last, so only the end of its loop shows that it stays so.
// Inner loops start later than outer ones, and end first.
void Scheduler::EndOneLoop() {
  for (size_t id = frames_.size() - 1; id > 0 && ready_.empty(); --id) {
    Frame& frame = frames_[id];
    if (frame.missing_enters > 0) continue;
    for (auto& [exit, has_left] : frame.exits) {
      if (std::exchange(has_left, true)) continue;
      Deliver({.node = graph_.node(exit), .is_dead = true}, {Tensor()}, frame.parent);
    }
  }
}

void Scheduler::Deliver(const Task& task, const std::vector<Tensor>& outputs, Turn turn) {
  for (int port = 0; port < task.node->num_outputs(); ++port) {
    for (const Edge& edge : task.node->output(port).uses()) {
      Arrive(edge.consumer(), turn, edge.index(), outputs[port], IsDead(outputs[port]));
    }
  }
  for (const ControlEdge& edge : task.node->control_outputs()) {
    Arrive(edge.consumer(), turn, kControl, {}, task.is_dead);
  }
}

void Scheduler::Arrive(const Node& node, Turn turn, int index, const Tensor& value, bool is_dead) {
  if (!needed_.contains(node) || fed_.contains(node)) return;
  Waiting& waiting = waiting_[{turn, node.id()}];
  if (waiting.has_started) return;
  Task& task = waiting.task;
  task.inputs.resize(node.num_inputs());
  ++(index == kControl ? waiting.num_control : waiting.num_data);

  bool has_inputs = waiting.num_data == node.num_inputs();
  if (IsMerge(node.op())) {
    if (index != kControl && std::ranges::all_of(task.inputs, IsDead)) task.inputs[index] = value;
    task.is_dead = std::ranges::all_of(task.inputs, IsDead);
    has_inputs = !task.is_dead || waiting.num_data == CountForwardInputs(node);
  } else {
    if (index != kControl) task.inputs[index] = value;
    task.is_dead |= is_dead && node.op() != Op::kControlTrigger;
  }
  const auto num_controls =
      std::distance(node.control_inputs().begin(), node.control_inputs().end());
  if (!has_inputs || waiting.num_control < num_controls) return;
  waiting.has_started = true;
  ready_.push_back({&node, turn, std::move(task.inputs), task.is_dead});
}

}  // namespace graft::test
