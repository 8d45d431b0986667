#include "compile/lower/interpreter.h"

#include <algorithm>
#include <utility>

#include "compile/lower/rules.h"
#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"
#include "support/strings.h"

namespace graft::compile::lowering {
namespace {

// Output i is input i.
bool PassesValuesOn(Op op) {
  switch (op) {
    case Op::kCopy:
    case Op::kCopyHost:
    case Op::kDebugGradientIdentity:
    case Op::kDebugIdentity:
    case Op::kDebugIdentityV2:
    case Op::kDebugIdentityV3:
    case Op::kDeepCopy:
    case Op::kGuaranteeConst:
    case Op::kIdentity:
    case Op::kIdentityN:
    case Op::kNoOp:
    case Op::kPlaceholderWithDefault:
    case Op::kPreventGradient:
    case Op::kPrint:
    case Op::kPrintV2:
    case Op::kRefIdentity:
    case Op::kRetval:
    case Op::kSnapshot:
    case Op::kStopGradient:
    case Op::kXlaOptimizationBarrier:
    case Op::kXlaSharding:
      return true;
    default:
      return false;
  }
}

// Folding may not make the model much larger, unless there is no other way to lower the node.
EvaluationLimits FoldingLimits(std::span<const Tensor> operands, bool has_rule) {
  int64_t bytes = 0;
  for (const Tensor& operand : operands) bytes += std::ssize(operand.bytes());
  const int64_t free_bytes = has_rule ? int64_t{1} << 20 : EvaluationLimits().max_bytes;
  const int64_t max_bytes = std::max(free_bytes, 4 * bytes);
  return {.max_bytes = max_bytes, .max_steps = 16 * max_bytes};
}

// Nothing unless the evaluator is worth asking.
std::optional<absl::StatusOr<Tensors>> Fold(const Node& node, const Data& inputs, bool has_rule) {
  if (!CanEvaluate(node.op())) return std::nullopt;
  std::vector<Tensor> operands;
  for (const Datum& input : inputs) {
    const auto* tensor = std::get_if<Tensor>(&input);
    if (tensor == nullptr) return std::nullopt;
    operands.push_back(*tensor);
  }
  return Evaluate(node.operation(), operands, FoldingLimits(operands, has_rule));
}

absl::Status WithOperands(const absl::Status& failure, const Data& inputs) {
  constexpr size_t kMostDescribed = 8;
  if (!absl::IsInvalidArgument(failure) || inputs.size() > kMostDescribed) return failure;
  std::vector<std::string> operands;
  for (const Datum& input : inputs) operands.push_back(Describe(input));
  return InvalidArgument(ToStd(failure.message()), " (given ", Join(operands), ")");
}

absl::Status CheckOutputTypes(const Node& node) {
  for (int port = 0; port < node.num_outputs(); ++port) {
    const DataType dtype = node.output(port).dtype();
    const bool is_tensor = dtype != DataType::kResource && dtype != DataType::kVariant;
    if (is_tensor && !IsRunTimeType(dtype)) return UnsupportedType(dtype);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<const Interpreter::Schedule*> Interpreter::ScheduleOf(const Graph& graph) {
  if (const auto known = schedules_.find(&graph); known != schedules_.end()) return &known->second;
  Schedule schedule;
  GRAFT_ASSIGN_OR_RETURN(schedule.boundary, FindBoundary(graph));
  GRAFT_ASSIGN_OR_RETURN(schedule.order, TopologicalOrder(graph));

  std::vector<const Node*> roots = Roots(graph);
  if (!graph.function_name().empty()) {
    // TensorFlow runs a function's stateful nodes even if nothing waits for them.
    for (const Node& node : graph.nodes()) {
      if (HasState(node)) roots.push_back(&node);
    }
  }
  const NodeSet needed = Ancestors(graph, roots);
  std::erase_if(schedule.order, [&](const Node* node) { return !needed.contains(*node); });

  schedule.first_output = NodeMap<int>(graph);
  for (const Node* node : schedule.order) {
    schedule.first_output[*node] = schedule.frame_size;
    schedule.frame_size += node->num_outputs();
  }
  return &schedules_.emplace(&graph, std::move(schedule)).first->second;
}

absl::StatusOr<Data> Interpreter::Run(const Graph& graph, const Data& arguments) {
  GRAFT_ASSIGN_OR_RETURN(const Schedule* schedule, ScheduleOf(graph));
  visits_ += std::ssize(schedule->order) + 1;
  if (visits_ > kMaxVisits) {
    return LimitExceeded("the graph has more than ", kMaxVisits,
                         " nodes once its calls and loops are spelt out");
  }
  if (nesting_ > kMaxNesting) {
    return LimitExceeded("function '", graph.function_name(), "' is more than ", kMaxNesting,
                         " calls, branches and loops deep");
  }
  ++nesting_;
  absl::StatusOr<Data> results = RunNodes(*schedule, arguments);
  --nesting_;
  return results;
}

absl::StatusOr<Data> Interpreter::RunNodes(const Schedule& schedule, const Data& arguments) {
  Data frame(schedule.frame_size);
  const auto lookup = [&](Output output) -> const Datum& {
    return frame[schedule.first_output[*output.node] + output.port];
  };
  for (const Node* node : schedule.order) {
    const auto outputs = frame.begin() + schedule.first_output[*node];
    if (node->op() == Op::kArg) {
      *outputs = arguments[node->attr("index").integer()];
      continue;
    }
    // Only a rule's mistakes block values; one in building a loop or a branch is final.
    GRAFT_RETURN_IF_ERROR(builder_.status());
    Data inputs;
    for (const Edge& edge : node->input_edges()) inputs.push_back(lookup(edge.source()));
    GRAFT_ASSIGN_OR_RETURN(Data computed, Visit(*node, std::move(inputs), lookup));
    computed.resize(node->num_outputs());
    std::ranges::move(computed, outputs);
  }
  Data results;
  for (const Node* result : schedule.boundary.results) {
    const Output source = result->input(0);
    results.push_back(source.is_ref() ? Read(*source.node, lookup(source)) : lookup(source));
  }
  return results;
}

Datum Interpreter::Read(const Node& variable, const Datum& ref) {
  const auto* handle = std::get_if<Handle>(&ref);
  if (handle == nullptr) return ref;
  const Datum& contents = cells_[*handle];
  return std::holds_alternative<Unset>(contents) ? obstacles_.Add(variable, VariableHasNoValue())
                                                 : contents;
}

absl::StatusOr<Data> Interpreter::Visit(const Node& node, Data inputs, Site::Lookup lookup) {
  for (const Edge& edge : node.input_edges()) {
    if (edge.source().is_ref() && !IsRef(node.operation().input_types()[edge.index()])) {
      inputs[edge.index()] = Read(edge.producer(), inputs[edge.index()]);
    }
  }
  const Op op = node.op();
  if (op == Op::kConst || op == Op::kHostConst) return Data{node.attr("value").tensor()};
  if (op == Op::kFakeParam) return Data{Absent()};
  if (PassesValuesOn(op)) return inputs;
  if (IsIf(op) || IsCase(op)) return Branch(node, inputs);
  if (IsWhile(op)) return While(node, inputs);
  if (op == Op::kToBool) return Data{Truth(node, inputs[0])};
  if (IsCall(op)) {
    GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
    return Run(*bodies[0], inputs);
  }
  // The other inputs only make up the message, which compiled code does not print.
  if (op == Op::kAssert) inputs.resize(1);
  return Compute(node, inputs, lookup);
}

Data Interpreter::Compute(const Node& node, const Data& inputs, Site::Lookup lookup) {
  const absl::Status fit = check_operands_(node, inputs);  // Before a rule changes the cells.
  std::variant<Data, Blocked> lowered = FoldOrLower(node, inputs, lookup);
  if (const auto* blocked = std::get_if<Blocked>(&lowered)) {
    return BlockOutputs(node, inputs, *blocked);
  }
  if (!fit.ok()) {
    if (optional_nesting_ == 0) {
      return BlockOutputs(node, inputs, obstacles_.Add(node, WithOperands(fit, inputs)));
    }
    // As in TensorFlow, only a run that gets here fails.
    builder_.Check(builder_.Constant(Tensor::Scalar(false)));
  }
  return std::move(*std::get_if<Data>(&lowered));
}

std::variant<Data, Blocked> Interpreter::FoldOrLower(const Node& node, const Data& inputs,
                                                     Site::Lookup lookup) {
  const Rule* rule = FindRule(node.op());
  absl::Status failure = rule != nullptr ? CheckOutputTypes(node) : Unimplemented();
  if (auto folded = Fold(node, inputs, failure.ok())) {
    if (folded->ok()) return Data((*folded)->begin(), (*folded)->end());
    if (!failure.ok() && !absl::IsUnimplemented(folded->status())) failure = folded->status();
  }
  if (const std::optional<Blocked> blocked = Screen(node, inputs, failure)) return *blocked;
  Site site(node, inputs, builder_, cells_, lookup);
  Outcome outcome = rule->lower(site);
  site.Fail(std::move(outcome.status));
  site.Fail(builder_.TakeStatus());
  if (site.status().ok()) return std::move(outcome.outputs);
  return obstacles_.Add(node, WithOperands(site.status(), inputs));
}

// Finds what can be found without running the rule, so that it is reported even if an operand is
// blocked already.
std::optional<Blocked> Interpreter::Screen(const Node& node, const Data& inputs,
                                           absl::Status failure) {
  Data reached = inputs;
  for (const Datum& input : inputs) {
    if (const auto* handle = std::get_if<Handle>(&input)) reached.push_back(cells_[*handle]);
  }
  std::optional<Blocked> blocked = obstacles_.Among(reached);

  if (!failure.ok()) return obstacles_.Add(node, std::move(failure), blocked);
  const PortRange may_vary = FindRule(node.op())->may_vary;
  const std::vector<ArgSignature>& arguments = node.signature().inputs;
  for (int i = 0; i < std::ssize(arguments); ++i) {
    if (!arguments[i].must_be_constant) continue;
    const PortRange range = node.operation().InputRange(i);
    for (int input = range.first; input < range.first + range.count; ++input) {
      if (std::holds_alternative<Tensor>(inputs[input]) ||
          std::holds_alternative<Blocked>(inputs[input]) ||
          (input >= may_vary.first && input < may_vary.first + may_vary.count)) {
        continue;
      }
      blocked = obstacles_.Add(node, InputIsNotConstant(node, input), blocked);
    }
  }
  return blocked;
}

Data Interpreter::BlockOutputs(const Node& node, const Data& inputs, Blocked blocked) {
  bool takes_handle = false;
  for (const Datum& input : inputs) {
    if (const auto* handle = std::get_if<Handle>(&input)) {
      BlockCell(*handle, blocked);
      takes_handle = true;
    }
  }
  // Of the built-in ops, only one that changes no variable and gives nothing acts on the world.
  const bool may_act = !IsBuiltin(node.op()) || (!takes_handle && node.num_outputs() == 0);
  if (may_act && HasState(node)) BlockCell(Cells::kEffects, blocked);
  return Data(node.num_outputs(), blocked);
}

void Interpreter::BlockCell(Handle handle, Blocked blocked) {
  cells_[handle] = *obstacles_.Among(Data{cells_[handle], blocked});
}

// A scalar bool. As in TensorFlow, a scalar holds unless it is zero, and any other tensor unless it
// is empty.
Datum Interpreter::Truth(const Node& node, const Datum& condition) {
  if (std::holds_alternative<Blocked>(condition)) return condition;
  if (const auto* value = std::get_if<Value>(&condition)) {
    if ((*value)->rank() != 0) return Tensor::Scalar((*value)->count() != 0);
    return ToDatum(builder_.Convert(*value, DataType::kBool));
  }
  if (const auto* tensor = std::get_if<Tensor>(&condition)) {
    const DataType dtype = tensor->dtype();
    if (tensor->rank() != 0) return Tensor::Scalar(tensor->num_elements() != 0);
    if (dtype == DataType::kString) return Tensor::Scalar(!tensor->GetString(0).empty());
    if (IsInteger(dtype) || IsFloating(dtype) || dtype == DataType::kBool) {
      return Tensor::Scalar(tensor->GetReal(0) != 0);
    }
  }
  return obstacles_.Add(node, InvalidArgument("the condition is ", Describe(condition)));
}

}  // namespace graft::compile::lowering
