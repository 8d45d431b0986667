// The dataflow rules of TensorFlow's executor: which node may run next, in which turn of which v1
// loop, and on which values. A default Tensor stands for a dead value.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include "graft/ir/node_map.h"

namespace graft::test {

inline bool IsDead(const Tensor& value) { return value.dtype() == DataType::kUnknown; }

class Scheduler {
 public:
  // One turn of one run of a loop. Frame 0 is the graph itself.
  using Turn = std::pair<size_t, int>;

  struct Task {
    const Node* node = nullptr;
    Turn turn = {};
    std::vector<Tensor> inputs = {};  // A Merge has only one that is live.
    bool is_dead = false;
  };

  // Schedules only `needed`. Nodes in `fed` wait for nothing.
  Scheduler(const Graph& graph, NodeSet needed, NodeSet fed, std::mt19937& random);

  std::optional<Task> Next();
  // Passes on a task's outputs, one for each port.
  void Finish(const Task& task, const std::vector<Tensor>& outputs);

 private:
  struct Waiting {
    Task task;
    int num_data = 0;
    int num_control = 0;
    bool has_started = false;
  };
  struct Frame {
    Turn parent = {};
    int num_turns = 1;
    int missing_enters = 0;
    std::vector<std::pair<Task, Tensor>> invariants = {};
    std::map<NodeId, bool> exits = {};  // Whether each has passed on a value.
  };

  void Deliver(const Task& task, const std::vector<Tensor>& outputs, Turn turn);
  void Arrive(const Node& node, Turn turn, int index, const Tensor& value, bool is_dead);
  void Enter(const Task& task, const Tensor& value);
  void EndOneLoop();

  const Graph& graph_;
  NodeSet needed_;
  NodeSet fed_;
  std::mt19937& random_;
  std::vector<Task> ready_;
  std::map<std::pair<Turn, NodeId>, Waiting> waiting_;
  std::deque<Frame> frames_ = {Frame()};
  std::map<std::pair<Turn, std::string_view>, size_t> frame_ids_;
  std::map<std::string_view, int> num_enters_;
};

}  // namespace graft::test
