#include "passes/functionalize/outline.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "graft/ir/colocation.h"
#include "graft/ir/module.h"
#include "graft/support/status.h"

namespace graft::functionalize {

class Outliner::FunctionBuilder {
 public:
  FunctionBuilder(const Outliner& outliner, const Region& region)
      : outliner_(outliner),
        region_(region),
        module_(outliner.graph_.module()),
        body_(module_.NewGraph()) {}

  absl::StatusOr<std::unique_ptr<Graph>> Build() && {
    body_->Reserve(region_.nodes.size() + outliner_.operands_.size() + region_.results.size());
    for (const Node* node : region_.nodes) {
      if (node->has_data_uses() || !outliner_.IsPivot(*node)) Copy(*node);
    }
    // Before the arguments exist: they have the names of nodes outside, but are saved under others.
    GRAFT_RETURN_IF_ERROR(DropDanglingColocations(*body_));
    arguments_.reserve(outliner_.operands_.size());
    for (const Operand& operand : outliner_.operands_) {
      const int index = static_cast<int>(arguments_.size());
      arguments_.push_back(
          &body_->AddNode(operand.inside.node->name(),
                          module_.MakeBoundaryOperation(Op::kArg, operand.type, index)));
    }
    for (const Node* node : region_.nodes) Connect(*node);
    for (int i = 0; i < std::ssize(region_.results); ++i) AddResult(i);
    AddControlResults();
    return std::move(body_);
  }

 private:
  const Node* CopyOf(const Node& node) const {
    const Node* copy = std::as_const(outliner_.copies_)[node];
    return copy != nullptr && &copy->graph() == body_.get() ? copy : nullptr;
  }

  Output CopyOf(Output value) const {
    value = outliner_.SkipEntrances(value);
    if (const Node* copy = CopyOf(*value.node)) return copy->output(value.port);
    return arguments_[outliner_.indices_.at(value)]->output();
  }

  void Copy(const Node& node) {
    const Node& copy = body_->AddCopy(node.name(), node);
    body_->SetExtraFields(copy, node.extra_fields());
    outliner_.copies_[node] = &copy;
  }

  void Connect(const Node& node) {
    const Node* copy = CopyOf(node);
    if (copy == nullptr) return;
    for (const Edge& edge : node.input_edges()) {
      body_->SetInput(*copy, edge.index(), CopyOf(edge.source()));
    }
    for (const ControlEdge& edge : node.control_inputs()) {
      if (outliner_.IsPivot(edge.producer())) continue;
      if (const Node* producer = CopyOf(edge.producer())) body_->AddControlEdge(*producer, *copy);
    }
  }

  void AddResult(int index) {
    const Region::Result& result = region_.results[index];
    const Output value = result.literal != nullptr
                             ? body_->AddNode(result.literal->name(), *result.literal).output()
                             : CopyOf(result.value);
    const DataType type =
        KnownType(result.value && value.dtype() == DataType::kUnknown ? result.value : value);
    body_->AddNode(Cat("result_", index), module_.MakeBoundaryOperation(Op::kRetval, type, index),
                   {&value, 1});
  }

  void AddControlResults() {
    for (const Node* node : region_.awaited) {
      const Node* copy = CopyOf(*node);
      if (copy != nullptr && !outliner_.IsPivot(*node)) body_->AddControlResult(*copy);
    }
    for (const Node* node : region_.nodes) {
      const Node* copy = CopyOf(*node);
      if (copy == nullptr) continue;
      const bool is_last_effect = !HasConsumers(*copy) && outliner_.nesting_.HasEffects(*node);
      if (is_last_effect || node->is_control_result()) body_->AddControlResult(*copy);
    }
  }

  const Outliner& outliner_;
  const Region& region_;
  Module& module_;
  std::unique_ptr<Graph> body_;
  std::vector<const Node*> arguments_;
};

Outliner::Outliner(Conversion& conversion, Construct construct, std::string name)
    : graph_(conversion.graph),
      nesting_(conversion.nesting),
      copies_(conversion.copies),
      is_rehearsal_(conversion.is_rehearsal),
      construct_(construct),
      name_(std::move(name)) {}

bool Outliner::IsInside(const Node& node) const {
  return nesting_.ConstructOf(nesting_.of(node)) == construct_;
}

Output Outliner::SkipEntrances(Output value) const {
  while (nesting_.IsEntrance(*value.node, construct_)) value = value.node->input(0);
  return value;
}

void Outliner::AddOperand(Output inside, Output outside) {
  if (indices_.try_emplace(inside, operands_.size()).second) {
    operands_.push_back({inside, outside, KnownType(inside)});
  }
}

void Outliner::CaptureValue(Output value) {
  value = SkipEntrances(value);
  if (!IsInside(*value.node)) AddOperand(value, value);
}

void Outliner::Capture(const Region& region) {
  for (const Node* node : region.nodes) {
    has_effects_ |= nesting_.HasEffects(*node);
    has_control_result_ |= node->is_control_result();
    if (!node->has_data_uses() && IsPivot(*node)) continue;
    for (const Edge& edge : node->input_edges()) CaptureValue(edge.source());
    for (const ControlEdge& edge : node->control_inputs()) WaitFor(edge.producer());
  }
  for (const Region::Result& result : region.results) {
    if (result.value) CaptureValue(result.value);
  }
}

void Outliner::WaitFor(const Node& node) {
  if (!IsInside(node)) waits_.push_back(&node);
}

void Outliner::WaitFor(Output value) {
  if (indices_.contains(value)) return;
  // A control edge from a Switch would not say which arm.
  IsSwitch(value.node->op()) ? AddOperand(value, value) : WaitFor(*value.node);
}

void Outliner::OrderOperands() {
  std::ranges::stable_partition(
      operands_, [](const Operand& operand) { return operand.type != DataType::kResource; });
  for (int i = 0; i < std::ssize(operands_); ++i) indices_[operands_[i].inside] = i;
}

std::vector<DataType> Outliner::OperandTypes() const {
  std::vector<DataType> types;
  types.reserve(operands_.size());
  for (const Operand& operand : operands_) types.push_back(operand.type);
  return types;
}

absl::StatusOr<FunctionRef> Outliner::Outline(const Region& region) {
  if (is_rehearsal_) return FunctionRef{name_};
  GRAFT_ASSIGN_OR_RETURN(std::unique_ptr<Graph> body, FunctionBuilder(*this, region).Build());
  std::string name = Cat(name_, '_', region.role);
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  GRAFT_ASSIGN_OR_RETURN(const Function* function,
                         graph_.module().AddFunction(name, std::move(body)));
  return FunctionRef{std::string(function->name())};
}

absl::StatusOr<const Node*> Outliner::AddNode(Op op, AttrList attrs, Output selector,
                                              const Node& model) {
  GRAFT_ASSIGN_OR_RETURN(const Operation* operation,
                         WithContext(graph_.module().MakeOperation(op, std::move(attrs)), model));
  const Node& node = graph_.AddNode(name_, *operation);
  graph_.SetDevice(node, model.device());
  int index = 0;
  if (selector) graph_.SetInput(node, index++, selector);
  for (const Operand& operand : operands_) graph_.SetInput(node, index++, operand.outside);
  for (const Node* producer : waits_) graph_.AddControlEdge(*producer, node);

  nesting_.Place(node, nesting_.contexts()[construct_].parent);
  if (!has_effects_) nesting_.MarkPure(node);
  if (has_control_result_) graph_.AddControlResult(node);
  return &node;
}

DataType KnownType(Output value) {
  if (value.dtype() != DataType::kUnknown) return value.dtype();
  for (const Edge& use : value.uses()) {
    const DataType expected = use.consumer().input_type(use.index());
    if (expected != DataType::kUnknown) return expected;
  }
  return DataType::kUnknown;
}

}  // namespace graft::functionalize
