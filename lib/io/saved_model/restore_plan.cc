#include "io/saved_model/restore_plan.h"

#include <deque>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft::io {
namespace {

// Calls that each make two calls double at every level.
constexpr int64_t kMaxRestoreNodes = int64_t{1} << 24;

bool IsRestore(Op op) {
  return op == Op::kRestoreV2 || op == Op::kRestore || op == Op::kRestoreSlice;
}

bool OnlyCopies(Op op) {
  return op == Op::kAssign || op == Op::kAssignVariableOp || op == Op::kLookupTableImport ||
         op == Op::kLookupTableImportV2;
}

bool IsHandle(Output value) { return value.is_ref() || value.dtype() == DataType::kResource; }

// One run of a graph. A function that is called twice has two.
struct Frame {
  std::vector<Output> arguments;   // Where each comes from, in whichever graph that is.
  std::vector<const Node*> nodes;  // Producers first.
};

// Runs the graph abstractly. A value is known by its origin: the output that it is a copy of.
class Planner {
 public:
  absl::StatusOr<std::vector<Restoration>> Run(std::span<const Node* const> nodes) && {
    frames_.push_back({{}, {nodes.begin(), nodes.end()}});
    for (; !frames_.empty(); frames_.pop_front()) {
      origins_.clear();
      for (const Node* node : frames_.front().nodes) GRAFT_RETURN_IF_ERROR(Visit(*node));
    }
    return std::move(plan_);
  }

 private:
  Output Origin(Output value) const {
    const auto found = origins_.find(value);
    return found != origins_.end() ? found->second : value;
  }

  absl::Status Visit(const Node& node) {
    if (node.op() == Op::kArg && !node.graph().function_name().empty()) {
      origins_[node.output()] = frames_.front().arguments[node.attr("index").integer()];
      return absl::OkStatus();
    }
    if (node.op() == Op::kIdentity || node.op() == Op::kIdentityN) {
      for (const Edge& edge : node.input_edges()) {
        const Output origin = Origin(edge.source());
        origins_[node.output(edge.index())] = origin;
      }
      return absl::OkStatus();
    }
    if (IsCall(node.op())) return Enter(node);
    if (IsRestore(node.op()) || ReadsCheckpoint(node)) {
      from_checkpoint_.insert(&node);
      if (node.num_inputs() > 0 && IsHandle(node.input(0))) Record(node);
    }
    return absl::OkStatus();
  }

  bool ReadsCheckpoint(const Node& node) const {
    for (const Edge& edge : node.input_edges()) {
      if (from_checkpoint_.contains(Origin(edge.source()).node)) return true;
    }
    return false;
  }

  absl::Status Enter(const Node& call) {
    if (ReadsCheckpoint(call)) from_checkpoint_.insert(&call);
    GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(call));
    num_nodes_ += std::ssize(call.input_edges()) + static_cast<int64_t>(bodies[0]->num_nodes()) + 1;
    if (num_nodes_ > kMaxRestoreNodes) {
      return LimitExceeded("restoring runs more than ", kMaxRestoreNodes,
                           " nodes, or is recursive");
    }
    Frame frame;
    for (const Edge& edge : call.input_edges()) frame.arguments.push_back(Origin(edge.source()));
    GRAFT_ASSIGN_OR_RETURN(frame.nodes, TopologicalOrder(*bodies[0]));
    frames_.push_back(std::move(frame));
    return absl::OkStatus();
  }

  void Record(const Node& assignment) {
    const Node& target = *Origin(assignment.input(0)).node;
    if (!target.graph().function_name().empty() || !recorded_.insert(&target).second) return;
    plan_.push_back({std::string(target.name()), PartsOf(assignment)});
  }

  absl::StatusOr<std::vector<CheckpointPart>> PartsOf(const Node& assignment) const {
    if (!OnlyCopies(assignment.op())) {
      return Unimplemented("it is restored by ", assignment, ", which graft cannot replay");
    }
    std::vector<CheckpointPart> parts;
    for (const Edge& edge : assignment.input_edges().subspan(1)) {
      GRAFT_ASSIGN_OR_RETURN(parts.emplace_back(), PartOf(Origin(edge.source())));
    }
    return parts;
  }

  static absl::StatusOr<CheckpointPart> PartOf(Output value) {
    const Node& restore = *value.node;
    if (!IsRestore(restore.op())) {
      return Unimplemented("its saved value passes through ", restore,
                           ", which graft cannot replay");
    }
    // The older ops read one tensor each, and the oldest has no slices.
    std::string texts[2];
    for (int i = 1; i < restore.num_inputs(); ++i) {
      const Node& producer = *restore.input(i).node;
      const Tensor& list = producer.attr("value").tensor();
      if (producer.op() != Op::kConst || value.port >= list.num_elements()) {
        return Unimplemented(restore, " does not list its tensors in a Const");
      }
      texts[i - 1] = list.GetString(value.port);
    }
    return CheckpointPart{std::move(texts[0]), std::move(texts[1])};
  }

  std::deque<Frame> frames_;  // The front one is running.
  absl::flat_hash_map<Output, Output> origins_;
  absl::flat_hash_set<const Node*> from_checkpoint_;
  absl::flat_hash_set<const Node*> recorded_;
  std::vector<Restoration> plan_;
  int64_t num_nodes_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Restoration>> PlanRestore(std::span<const Node* const> nodes) {
  return Planner().Run(nodes);
}

}  // namespace graft::io
