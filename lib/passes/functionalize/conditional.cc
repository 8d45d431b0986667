// One piece of a conditional becomes an If or a Case. The constructs inside it have been converted.
//
// A later piece may need a node of this one, as a gradient needs the forward pass. A pure node
// stays behind to be computed again, which keeps its shape and value known. Any other is exported:
// the If returns it, its other branches return a FakeParam, and a new Switch leads the value back
// into its arm.
#include <algorithm>
#include <utility>

#include "graft/ir/purity.h"
#include "graft/support/status.h"
#include "passes/functionalize/convert.h"
#include "passes/functionalize/forward.h"
#include "passes/functionalize/outline.h"
#include "passes/functionalize/pieces.h"

namespace graft::functionalize {
namespace {

// How often a node is left behind before it is exported, which keeps the output linear.
constexpr int kMaxRecomputations = 2;

class PieceConverter {
 public:
  PieceConverter(const Piece& piece, Construct construct, Conversion& conversion)
      : piece_(piece),
        construct_(construct),
        conversion_(conversion),
        graph_(conversion.graph),
        nesting_(conversion.nesting),
        builder_(graph_),
        outliner_(conversion, construct, Cat(Model().name(), "_if")),
        branches_(nesting_.contexts()[construct].num_arms),
        number_(++conversion.num_pieces) {
    for (const Node* node : piece.nodes) conversion.leaves_with[*node] = number_;
    for (const Node* node : piece.merges) conversion.leaves_with[*node] = number_;
  }

  absl::Status Run() {
    ChoosePredicate();
    DecideWhatStays();
    for (const Node* node : piece_.nodes) BranchOf(*node).nodes.push_back(node);
    for (const Node* merge : piece_.merges) GRAFT_RETURN_IF_ERROR(AddResults(*merge));
    for (const Node* node : exported_) GRAFT_RETURN_IF_ERROR(AddExports(*node));
    for (const int index : piece_.waits) Await(*conversion_.waits[index].producer);
    Capture();
    GRAFT_ASSIGN_OR_RETURN(conditional_, AddConditional());

    for (const Node* merge : piece_.merges) GRAFT_RETURN_IF_ERROR(ForwardMerge(*merge));
    for (const Node* node : exported_) GRAFT_RETURN_IF_ERROR(RedirectConsumers(*node));
    PassOnWaits();
    EraseLeaving();
    return absl::OkStatus();
  }

 private:
  const Node& Model() const {
    return piece_.merges.empty() ? *conversion_.waits[piece_.waits[0]].producer : *piece_.merges[0];
  }
  bool IsInArm(ContextId id) const { return nesting_.ConstructOf(id) == construct_; }
  Region& BranchOf(const Node& node) { return branches_[nesting_.of(node) - construct_]; }
  // Whether it will not read the arms any more.
  bool IsLeaving(const Node& node) const {
    return std::as_const(conversion_.leaves_with)[node] == number_;
  }
  bool is_case() const { return piece_.switches.front()->op() == Op::kInternalSwitchN; }

  static bool IsIdentityOf(Output value, Output source) {
    return value.node->op() == Op::kIdentity && value.node->input(0) == source;
  }

  // tf.cond switches on both its predicate and an Identity of it. The latter depends on both.
  void ChoosePredicate() {
    predicate_ = piece_.switches.front()->input(1);
    for (const Node* node : piece_.switches) {
      if (IsIdentityOf(node->input(1), predicate_)) predicate_ = node->input(1);
    }
  }

  bool HasOtherUse(Output value) const {
    return std::ranges::any_of(value.uses(),
                               [&](const Edge& use) { return !IsLeaving(use.consumer()); });
  }
  bool HasOtherWaiter(const Node& node) const {
    return std::ranges::any_of(node.control_outputs(), [&](const ControlEdge& edge) {
      return !IsLeaving(edge.consumer());
    });
  }
  bool HasOtherConsumer(const Node& node) const {
    for (int port = 0; port < node.num_outputs(); ++port) {
      if (HasOtherUse(node.output(port))) return true;
    }
    return HasOtherWaiter(node);
  }

  bool CanRecompute(const Node& node) const {
    if (ReadsRef(node) || nesting_.HasEffects(node) || node.is_control_result()) return false;
    const bool is_free = nesting_.IsPivot(node, construct_) ||
                         (node.op() == Op::kConst && node.control_inputs().has_one());
    return is_free || conversion_.num_copies[node] < kMaxRecomputations;
  }

  void DecideWhatStays() {
    std::vector<const Node*> pending;
    for (const Node* node : piece_.nodes) {
      if (HasOtherConsumer(*node)) pending.push_back(node);
    }
    while (!pending.empty()) {
      const Node& node = *pending.back();
      pending.pop_back();
      if (!IsLeaving(node) || !CanRecompute(node)) continue;
      conversion_.leaves_with[node] = 0;
      ++conversion_.num_copies[node];
      ForEachProducer(node, [&](const Node& producer) { pending.push_back(&producer); });
    }
    for (const Node* node : piece_.nodes) {
      if (IsLeaving(*node) && HasOtherConsumer(*node)) exported_.push_back(node);
    }
  }

  void Await(const Node& node) { BranchOf(node).awaited.push_back(&node); }

  absl::Status AddResults(const Node& merge) {
    std::vector<int> inputs(branches_.size(), -1);
    int outside = 0;
    for (const Edge& edge : merge.input_edges()) {
      const ContextId id = nesting_.of(edge.source());
      (IsInArm(id) ? inputs[id - construct_] : outside) = edge.index();
    }
    std::ranges::replace(inputs, -1, outside);
    result_types_.push_back(merge.output().dtype());
    if (NeedsValueIndex(merge)) result_types_.push_back(DataType::kInt32);
    for (size_t port = 0; port < branches_.size(); ++port) {
      branches_[port].results.push_back({merge.input(inputs[port])});
      if (!NeedsValueIndex(merge)) continue;
      GRAFT_ASSIGN_OR_RETURN(
          const Operation* index,
          graph_.module().MakeOperation(
              Op::kConst, {{"dtype", DataType::kInt32}, {"value", Tensor::Scalar(inputs[port])}}));
      branches_[port].results.push_back({{}, index});
    }
    for (const ControlEdge& edge : merge.control_inputs()) {
      if (IsInArm(nesting_.of(edge.producer()))) Await(edge.producer());
    }
    return absl::OkStatus();
  }

  absl::Status AddExports(const Node& node) {
    if (HasOtherWaiter(node)) Await(node);
    for (int port = 0; port < node.num_outputs(); ++port) {
      if (!HasOtherUse(node.output(port))) continue;
      const DataType type = result_types_.emplace_back(KnownType(node.output(port)));
      GRAFT_ASSIGN_OR_RETURN(
          const Operation* unused,
          graph_.module().MakeOperation(Op::kFakeParam, {{"dtype", type}, {"shape", ShapeSpec()}}));
      for (Region& branch : branches_) branch.results.push_back({{}, unused});
      BranchOf(node).results.back() = {node.output(port)};
    }
    return absl::OkStatus();
  }

  void Capture() {
    for (const Region& branch : branches_) outliner_.Capture(branch);
    for (const Node* node : piece_.switches) {
      for (const Edge& edge : node->input_edges()) {
        const Output input = edge.source();
        if (input != predicate_ && !IsIdentityOf(predicate_, input)) outliner_.WaitFor(input);
      }
      for (const ControlEdge& edge : node->control_inputs()) outliner_.WaitFor(edge.producer());
    }
    outliner_.OrderOperands();
  }

  absl::StatusOr<const Node*> AddConditional() {
    std::vector<FunctionRef> functions;
    for (Region& branch : branches_) {
      const size_t port = functions.size();
      branch.role = is_case() ? Cat("branch", port) : port == 0 ? "else" : "then";
      GRAFT_ASSIGN_OR_RETURN(functions.emplace_back(), outliner_.Outline(branch));
    }
    AttrList attrs = {{"Tin", outliner_.OperandTypes()}, {"Tout", std::move(result_types_)}};
    if (is_case()) {
      attrs.Set("branches", std::move(functions));
    } else {
      attrs.Set("Tcond", DataType::kBool);
      attrs.Set("else_branch", std::move(functions[0]));
      attrs.Set("then_branch", std::move(functions[1]));
    }
    return outliner_.AddNode(is_case() ? Op::kCase : Op::kIf, std::move(attrs), predicate_,
                             Model());
  }

  Output NextResult() { return conditional_->output(num_results_used_++); }

  absl::Status ForwardMerge(const Node& merge) {
    for (const ControlEdge& edge : merge.control_inputs()) {
      if (!IsInArm(nesting_.of(edge.producer()))) continue;
      graph_.RemoveControlEdge(edge);
      graph_.AddControlEdge(*conditional_, merge);
    }
    std::vector<Output> values = {NextResult()};
    if (NeedsValueIndex(merge)) values.push_back(NextResult());
    return Forward(graph_, merge, values);
  }

  // `value`, switched into the arm of `node`.
  absl::StatusOr<Output> IntoArmOf(const Node& node, Output value) {
    AttrList attrs = {{"T", value.dtype()}};
    if (is_case()) attrs.Set("num_outs", static_cast<int64_t>(branches_.size()));
    const Output added =
        builder_.Add(Cat(node.name(), "/Switch"), is_case() ? Op::kInternalSwitchN : Op::kSwitch,
                     {value, predicate_}, std::move(attrs));
    GRAFT_RETURN_IF_ERROR(builder_.status());
    nesting_.PlaceSwitch(*added.node, construct_);
    return added.node->output(nesting_.of(node) - construct_);
  }

  absl::Status RedirectConsumers(const Node& node) {
    for (int port = 0; port < node.num_outputs(); ++port) {
      if (!HasOtherUse(node.output(port))) continue;
      GRAFT_ASSIGN_OR_RETURN(const Output exported, IntoArmOf(node, NextResult()));
      for (const Edge& use : node.output(port).uses()) {
        if (!IsLeaving(use.consumer())) graph_.SetInput(use.consumer(), use.index(), exported);
      }
    }
    if (!HasOtherWaiter(node)) return absl::OkStatus();
    GRAFT_ASSIGN_OR_RETURN(const Output predicate, IntoArmOf(node, predicate_));
    const Output pivot = builder_.Identity(Cat(node.name(), "/done"), predicate);
    GRAFT_RETURN_IF_ERROR(builder_.status());
    graph_.AddControlEdge(*conditional_, *predicate.node);
    nesting_.Place(*pivot.node, nesting_.of(node));
    for (const ControlEdge& edge : node.control_outputs()) {
      if (!IsLeaving(edge.consumer())) graph_.AddControlEdge(*pivot.node, edge.consumer());
    }
    return absl::OkStatus();
  }

  void PassOnWaits() {
    for (const int index : piece_.waits) {
      Wait& wait = conversion_.waits[index];
      wait.producer = conditional_;
      if (wait.consumer != nullptr &&
          HasArrived(nesting_, nesting_.of(*conditional_), wait.consumer)) {
        graph_.AddControlEdge(*conditional_, *wait.consumer);
      }
    }
  }

  void EraseLeaving() {
    std::vector<const Node*> doomed = piece_.nodes;
    std::erase_if(doomed, [&](const Node* node) { return !IsLeaving(*node); });
    graph_.Erase(doomed);
    for (const Node* node : piece_.switches) {
      if (!node->has_data_uses()) graph_.Erase(*node);
    }
  }

  const Piece& piece_;
  Construct construct_;
  Conversion& conversion_;
  Graph& graph_;
  Nesting& nesting_;
  Builder builder_;
  Outliner outliner_;
  std::vector<Region> branches_;  // By port.
  int number_;
  std::vector<const Node*> exported_;
  std::vector<DataType> result_types_;
  Output predicate_;
  const Node* conditional_ = nullptr;
  int num_results_used_ = 0;
};

}  // namespace

absl::StatusOr<int> ConvertConditional(const Step& step, Conversion& conversion) {
  const std::vector<Piece> pieces = FindPieces(step, conversion);
  for (const Piece& piece : pieces) {
    GRAFT_RETURN_IF_ERROR(PieceConverter(piece, step.construct, conversion).Run());
  }
  return pieces.size();
}

}  // namespace graft::functionalize
