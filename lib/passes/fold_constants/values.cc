// Turns results that are known into constants.
#include <algorithm>
#include <string>
#include <utility>

#include "graft/ir/purity.h"
#include "graft/support/status.h"
#include "passes/fold_constants/folder.h"

namespace graft::folding {
namespace {

// No larger than the description of a node, so it may always replace one.
constexpr int64_t kSmallBytes = 64;
// Earned by each evaluation, so that small folds go on when large ones have used the budget up.
constexpr int64_t kStepsPerNode = 1024;
// Earned for each stored element of the constants that the model came with.
constexpr int64_t kStepsPerElement = 32;

bool IsKnown(const Tensor& result) { return result.dtype() != DataType::kUnknown; }

int64_t TotalBytes(const Tensor& tensor) {
  if (tensor.dtype() != DataType::kString) return std::ssize(tensor.bytes());
  int64_t bytes = 0;
  for (const std::string& text : tensor.strings()) bytes += std::ssize(text) + 1;
  return bytes;
}

// TensorFlow builds every element of a constant, however few are stored.
double ExpandedBytes(const Tensor& tensor) {
  return static_cast<double>(tensor.num_elements()) * std::max(ElementSize(tensor.dtype()), 1);
}

}  // namespace

int64_t StoredBytes(const Tensor& tensor) {
  const int64_t bytes = TotalBytes(tensor);
  return bytes > kSmallBytes ? bytes : 0;
}

int64_t StepsEarnedBy(const Graph& graph) {
  int64_t steps = 0;
  for (const Node& node : graph.nodes()) {
    if (node.op() == Op::kConst)
      steps += node.attr("value").tensor().num_stored() * kStepsPerElement;
  }
  return steps;
}

const Tensor* Folder::ConstantOf(Output value) {
  const Node& node = *value.node;
  return node.op() == Op::kConst && !IsFeedable(node) ? &node.attr("value").tensor() : nullptr;
}

std::optional<Tensor> Folder::KnownValue(Output value) const {
  if (const Tensor* constant = ConstantOf(value)) return *constant;
  return TrustsShapesOf(*value.node) && !IsFeedable(*value.node) ? shapes_.constant(value)
                                                                 : std::nullopt;
}

absl::Status Folder::FoldValues(const Node& node) {
  // The ports of a pinned node cannot move to others. A constant on an arm of a Switch would need
  // an Identity to wait for.
  if (node.num_outputs() == 0 || (node.num_outputs() > 1 && node.is_pinned()) ||
      (node.op() == Op::kIdentity && IsSwitch(node.input(0).node->op()))) {
    return absl::OkStatus();
  }
  Tensors results = EvaluateNode(node);
  if (results.empty()) results = InferResults(node);
  for (int port = 0; results.size() > 1 && port < node.num_outputs(); ++port) {
    if (node.output(port).uses().empty()) results[port] = Tensor();
  }
  if (std::ranges::none_of(results, IsKnown)) return absl::OkStatus();

  Waits waits;
  for (const Edge& edge : node.input_edges()) GRAFT_RETURN_IF_ERROR(AddWaits(edge.source(), waits));
  const bool replaces_node = IsReplaceable(node, results, waits);
  if (!IsAffordable(node, results, replaces_node)) return absl::OkStatus();
  ++ledger_.result.num_folded;
  if (node.num_outputs() == 1) {
    GRAFT_ASSIGN_OR_RETURN(const Operation* constant, MakeConstant(results[0]));
    Wait(node, waits);
    Become(node, *constant);
    return absl::OkStatus();
  }
  GRAFT_RETURN_IF_ERROR(ReplacePorts(node, results, std::move(waits)));
  if (replaces_node) {
    const Waits producers = DataProducers(node);
    Erase(node);
    for (const Node* producer : producers) Release(*producer);
  }
  return absl::OkStatus();
}

// Empty unless every operand is a constant and the evaluator succeeds.
Tensors Folder::EvaluateNode(const Node& node) {
  const auto is_constant = [](const Edge& edge) { return ConstantOf(edge.source()) != nullptr; };
  if (!std::ranges::all_of(node.input_edges(), is_constant) || !CanEvaluate(node.op())) return {};
  std::vector<Tensor> operands;
  operands.reserve(node.num_inputs());
  for (const Edge& edge : node.input_edges()) operands.push_back(*ConstantOf(edge.source()));
  EvaluationLimits budget = {
      .max_bytes = ledger_.spare_bytes + BytesFreedBy(node) + (kSmallBytes * node.num_outputs()),
      .max_steps = ledger_.spare_steps + kStepsPerNode};
  absl::StatusOr<Tensors> results = EvaluateWithin(node.operation(), operands, budget);
  ledger_.spare_steps = budget.max_steps;
  return results.ok() ? *std::move(results) : Tensors();
}

std::optional<Tensor> Folder::InferResult(Output result) const {
  const Node& node = *result.node;
  if (node.op() == Op::kIdentityN) return KnownValue(node.input(result.port));
  if (!TrustsShapesOf(node)) return std::nullopt;
  if (node.op() != Op::kZerosLike && node.op() != Op::kOnesLike) return shapes_.constant(result);

  const std::optional<Sizes> sizes = shapes_[result].sizes();
  if (!sizes) return std::nullopt;
  const absl::StatusOr<Tensor> stand_in = Tensor::FromBytes(result.dtype(), *sizes, "");
  if (!stand_in.ok()) return std::nullopt;
  const absl::StatusOr<Tensors> filled = Evaluate(node.operation(), {&*stand_in, 1});
  return filled.ok() ? std::optional(filled->front()) : std::nullopt;
}

// What is known of each result although some operand is not. Empty if nothing is.
Tensors Folder::InferResults(const Node& node) const {
  Tensors results;
  for (int port = 0; port < node.num_outputs(); ++port) {
    std::optional<Tensor> value = InferResult(node.output(port));
    if (!value || value->dtype() != node.output(port).dtype()) continue;
    results.resize(node.num_outputs());
    results[port] = *std::move(value);
  }
  return results.empty() || IsPure(node) ? results : Tensors();
}

// Whether the node itself will be gone once `results` are constants.
bool Folder::IsReplaceable(const Node& node, const Tensors& results, const Waits& waits) const {
  if (node.num_outputs() == 1) return true;
  for (int port = 0; port < node.num_outputs(); ++port) {
    const bool is_read = !node.output(port).uses().empty();
    if (is_read ? !IsKnown(results[port]) : !has_known_results_) return false;
  }
  return node.control_outputs().empty() && !node.is_control_result() && HasFewWaits(node) &&
         waits.size() <= kMaxCopiedWaits;
}

// Of the constants that only this node keeps in the graph.
int64_t Folder::BytesFreedBy(const Node& node) {
  int64_t bytes = 0;
  for (const Edge& edge : node.input_edges()) {
    const Node& producer = edge.producer();
    const Tensor* constant = ConstantOf(edge.source());
    if (constant != nullptr && edge.source().uses().has_one() && HasFewWaits(producer) &&
        producer.control_outputs().empty() && !producer.is_control_result()) {
      bytes += StoredBytes(*constant);
    }
  }
  return bytes;
}

bool Folder::IsAffordable(const Node& node, const Tensors& results, bool replaces_node) const {
  int64_t stored = 0;
  double expanded = 0;
  for (const Tensor& result : results) {
    stored += StoredBytes(result);
    expanded += ExpandedBytes(result);
  }
  for (const Edge& edge : node.input_edges()) {
    if (const Tensor* constant = ConstantOf(edge.source())) expanded -= ExpandedBytes(*constant);
  }
  if (expanded > static_cast<double>(std::max(ledger_.options.max_growth_bytes, kSmallBytes))) {
    return false;
  }
  return stored == 0 || stored <= ledger_.spare_bytes + (replaces_node ? BytesFreedBy(node) : 0);
}

absl::Status Folder::ReplacePorts(const Node& node, const Tensors& results, Waits waits) {
  if (HasFewWaits(node) && waits.size() <= kMaxCopiedWaits) {
    for (const ControlEdge& edge : node.control_inputs()) waits.push_back(&edge.producer());
  } else {
    waits = {&node};
  }
  for (int port = 0; port < node.num_outputs(); ++port) {
    if (!IsKnown(results[port])) continue;
    GRAFT_ASSIGN_OR_RETURN(const Operation* operation, MakeConstant(results[port]));
    const Node& constant = AddBeside(node, Cat("output_", port), *operation);
    Wait(constant, waits);
    graph_.ReplaceAllUses(node.output(port), constant.output());
  }
  released_.insert(node);
  return absl::OkStatus();
}

absl::StatusOr<const Operation*> Folder::MakeConstant(const Tensor& value) {
  ledger_.spare_bytes -= StoredBytes(value);
  return graph_.module().MakeOperation(Op::kConst, {{"dtype", value.dtype()}, {"value", value}});
}

}  // namespace graft::folding
