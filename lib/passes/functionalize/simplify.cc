#include "passes/functionalize/simplify.h"

#include <vector>

#include "graft/ir/purity.h"
#include "graft/support/status.h"
#include "passes/functionalize/forward.h"

namespace graft::functionalize {
namespace {

class Simplifier {
 public:
  Simplifier(Graph& graph, Nesting& nesting, Schedule& schedule)
      : graph_(graph), nesting_(nesting), waits_(schedule.waits), builder_(graph) {
    for (const Wait& wait : waits_) is_awaited_.insert(*wait.producer);
  }

  absl::Status Run() {
    for (const Node* node : nesting_.involved()) {
      if (!node->is_erased()) GRAFT_RETURN_IF_ERROR(Simplify(*node));
    }
    for (Wait& wait : waits_) {
      if (const Node* stand_in = stand_ins_[*wait.producer]) wait.producer = stand_in;
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Simplify(const Node& node) {
    if (IsGraphInput(node) && nesting_.of(node) != kRootContext) return Hoist(node);
    if (IsSwitch(node.op())) return BypassSwitch(node);
    if (node.op() == Op::kLoopCond) return Forward(graph_, node, {node.input(0)});
    if (node.op() == Op::kControlTrigger) {
      GRAFT_ASSIGN_OR_RETURN(const Operation* no_op, graph_.module().MakeOperation(Op::kNoOp, {}));
      graph_.SetOperation(node, *no_op);
    }
    if (IsMerge(node.op()) && !IsLoopVariable(node) && nesting_.JoinedBy(node) == kRootContext) {
      return ForwardOnlyInput(node);
    }
    return absl::OkStatus();
  }

  // Takes over what `node` waits for and what waits for it.
  absl::StatusOr<const Node*> AddStandIn(const Node& node, Op op, Operands inputs) {
    const Node* stand_in = builder_.Add(Cat(node.name(), "/reached"), op, inputs).node;
    GRAFT_RETURN_IF_ERROR(builder_.status());
    nesting_.Place(*stand_in, nesting_.of(node));
    graph_.CopyControlInputs(node, *stand_in);
    graph_.MoveControlOutputs(node, *stand_in);
    return stand_ins_[node] = stand_in;
  }

  absl::Status Hoist(const Node& input) {
    if (HasConsumers(input) || is_awaited_.contains(input)) {
      GRAFT_ASSIGN_OR_RETURN(const Node* inside,
                             AddStandIn(input, Op::kIdentity, {input.output()}));
      graph_.ReplaceAllUses(input.output(), inside->output());
    }
    for (const ControlEdge& edge : input.control_inputs()) graph_.RemoveControlEdge(edge);
    nesting_.Place(input, kRootContext);
    return absl::OkStatus();
  }

  // For the consumers that run whenever the Switch does.
  absl::Status BypassSwitch(const Node& node) {
    Output certain;
    for (int port = 0; port < node.num_outputs(); ++port) {
      const Output value = node.output(port);
      if (nesting_.of(value) == nesting_.of(node) && !value.uses().empty()) certain = value;
    }
    if (!certain && node.control_outputs().empty() && !is_awaited_.contains(node)) {
      return absl::OkStatus();
    }
    GRAFT_ASSIGN_OR_RETURN(const Node* stand_in,
                           AddStandIn(node, Op::kIdentityN, {node.input(0), node.input(1)}));
    if (certain) graph_.ReplaceAllUses(certain, stand_in->output());
    if (!node.has_data_uses()) graph_.Erase(node);
    return absl::OkStatus();
  }

  absl::Status ForwardOnlyInput(const Node& merge) {
    if (!NeedsValueIndex(merge)) return Forward(graph_, merge, {merge.input(0)});
    const Output index = builder_.Const(Cat(merge.name(), "/index"), Tensor::Scalar<int32_t>(0));
    GRAFT_RETURN_IF_ERROR(builder_.status());
    nesting_.Place(*index.node, nesting_.of(merge));
    return Forward(graph_, merge, {merge.input(0), index});
  }

  Graph& graph_;
  Nesting& nesting_;
  std::vector<Wait>& waits_;
  Builder builder_;
  NodeSet is_awaited_;
  NodeMap<const Node*> stand_ins_;
};

}  // namespace

void EraseUnneeded(Graph& graph, const Nesting& nesting, const Schedule& schedule) {
  std::vector<const Node*> dead;
  for (const Node* node : nesting.involved()) {
    if (!nesting.is_live(*node) && !IsGraphInput(*node)) dead.push_back(node);
  }
  graph.Erase(dead);

  NodeSet seen;
  for (const Wait& wait : schedule.waits) {
    if (!seen.insert(*wait.producer)) continue;
    for (const ControlEdge& edge : wait.producer->control_outputs()) {
      if (!HasArrived(nesting, nesting.of(*wait.producer), &edge.consumer())) {
        graph.RemoveControlEdge(edge);
      }
    }
  }
}

absl::Status Simplify(Graph& graph, Nesting& nesting, Schedule& schedule) {
  return Simplifier(graph, nesting, schedule).Run();
}

}  // namespace graft::functionalize
