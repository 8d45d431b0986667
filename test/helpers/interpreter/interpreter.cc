#include "helpers/interpreter.h"

#include <algorithm>
#include <random>
#include <utility>

#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"
#include "graft/ops/evaluator.h"
#include "graft/support/status.h"
#include "helpers/interpreter/scheduler.h"

namespace graft::test {
namespace {

using Values = std::vector<Tensor>;

// TensorFlow's rule for the predicate of an If or a While.
bool IsTrue(const Tensor& value) {
  if (value.rank() > 0) return value.num_elements() > 0;
  return value.dtype() == DataType::kString ? !value.GetString(0).empty() : value.GetReal(0) != 0;
}

size_t BranchIndex(const Tensor& index, size_t count) {
  return std::min<uint64_t>(index.GetInteger(0), count - 1);  // Out of range means the last.
}

NodeSet Needed(const Graph& graph, std::vector<const Node*> pending, const NodeSet& fed) {
  NodeSet needed(graph);
  while (!pending.empty()) {
    const Node& node = *pending.back();
    pending.pop_back();
    if (!needed.insert(node) || fed.contains(node)) continue;
    ForEachProducer(node, [&](const Node& producer) { pending.push_back(&producer); });
  }
  return needed;
}

class Interpreter {
 public:
  explicit Interpreter(const RunOptions& options) : options_(options), random_(options.seed) {
    result_.variables = options.variables;
  }

  absl::StatusOr<RunResult> RunMain(const Graph& graph) && {
    std::vector<const Node*> roots = Roots(graph);
    std::vector<Output> fetches;
    for (const std::string& fetch : options_.fetches) {
      GRAFT_ASSIGN_OR_RETURN(const Node* node, graph.GetNode(ParseTensorName(fetch).node));
      roots.push_back(node);
      if (node->num_outputs() == 0) continue;
      GRAFT_ASSIGN_OR_RETURN(fetches.emplace_back(), graph.GetOutput(fetch));
    }
    GRAFT_ASSIGN_OR_RETURN(result_.values,
                           Run(graph, options_.arguments, options_.feeds, roots, fetches));
    return std::move(result_);
  }

 private:
  absl::StatusOr<Values> Run(const Graph& graph, const Values& arguments, const NamedTensors& feeds,
                             const std::vector<const Node*>& roots, std::vector<Output> wanted) {
    GRAFT_ASSIGN_OR_RETURN(const Boundary boundary, FindBoundary(graph));
    for (size_t i = 0; i < boundary.results.size(); ++i) {
      wanted.insert(wanted.begin() + i, boundary.results[i]->output());
    }
    NodeSet fed(graph);
    for (const auto& [name, value] : feeds) {
      if (const Node* node = graph.Find(name)) fed.insert(*node);
    }

    NodeMap<Values> latest(graph);  // A _Retval's is its input.
    Scheduler scheduler(graph, Needed(graph, roots, fed), fed, random_);
    while (const std::optional<Scheduler::Task> task = scheduler.Next()) {
      const Node& node = *task->node;
      if (++steps_ > options_.max_steps) return LimitExceeded(node, ": the run does not end");
      Values outputs(node.num_outputs());
      if (fed.contains(node)) {
        outputs[0] = feeds.find(node.name())->second;
      } else if (!task->is_dead) {
        GRAFT_ASSIGN_OR_RETURN(outputs, WithContext(Execute(node, task->inputs, arguments), node));
      }
      for (int port = 0; options_.observer && port < node.num_outputs(); ++port) {
        if (!IsDead(outputs[port])) options_.observer(node.output(port), outputs[port]);
      }
      scheduler.Finish(*task, outputs);
      if (!task->is_dead) latest[node] = std::move(outputs);
    }

    Values values;
    for (const auto [node, port] : wanted) {
      if (latest[*node].empty() || IsDead(latest[*node][port])) {
        return FailedPrecondition(*node, ": its value is dead or never arrives");
      }
      values.push_back(latest[*node][port]);
    }
    return values;
  }

  absl::StatusOr<Values> Call(const Graph& body, const Values& arguments) {
    std::vector<const Node*> roots = Roots(body);
    for (const Node& node : body.nodes()) {
      if (HasState(node)) roots.push_back(&node);
    }
    return Run(body, arguments, {}, roots, {});
  }

  absl::StatusOr<Values> RunFunctions(const Node& node, const Values& inputs) {
    GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
    Values operands(inputs.begin() + FirstOperand(node), inputs.end());
    if (IsCall(node.op())) return Call(*bodies[0], operands);
    if (IsIf(node.op())) return Call(*bodies[IsTrue(inputs[0]) ? 0 : 1], operands);
    if (IsCase(node.op())) return Call(*bodies[BranchIndex(inputs[0], bodies.size())], operands);
    while (true) {
      GRAFT_ASSIGN_OR_RETURN(const Values predicate, Call(*bodies[0], operands));
      if (!IsTrue(predicate[0])) return operands;
      GRAFT_ASSIGN_OR_RETURN(const Values next, Call(*bodies[1], operands));
      std::ranges::copy(next, operands.begin());  // A body may leave out trailing resources.
    }
  }

  absl::StatusOr<Values> AccessVariable(const Node& node, const Values& inputs) {
    const std::string name(inputs[0].bytes());
    const auto found = result_.variables.find(name);
    const bool exists = found != result_.variables.end();
    if (node.op() == Op::kVarIsInitializedOp) return Values{Tensor::Scalar(exists)};
    if (node.op() != Op::kAssignVariableOp && !exists) {
      return FailedPrecondition("the variable '", name, "' has no value");
    }
    if (node.op() == Op::kReadVariableOp) return Values{found->second};

    Tensor value = inputs[1];
    if (node.op() != Op::kAssignVariableOp) {
      const Op op = node.op() == Op::kAssignAddVariableOp ? Op::kAddV2 : Op::kSub;
      GRAFT_ASSIGN_OR_RETURN(const Operation* update,
                             scratch_.MakeOperation(op, {{"T", value.dtype()}}));
      GRAFT_ASSIGN_OR_RETURN(const Tensors updated,
                             Evaluate(*update, Values{found->second, value}));
      value = updated[0];
    }
    result_.variables[name] = value;
    result_.writes[name].push_back(value);
    return Values();
  }

  static Values Route(const Node& node, const Values& inputs) {
    if (IsMerge(node.op())) {
      const auto live = std::ranges::find_if_not(inputs, IsDead);
      return {*live, Tensor::Scalar<int32_t>(live - inputs.begin())};
    }
    if (!IsSwitch(node.op())) return inputs;
    Values outputs(node.num_outputs());
    outputs[BranchIndex(inputs[1], outputs.size())] = inputs[0];
    return outputs;
  }

  absl::StatusOr<Values> Execute(const Node& node, const Values& inputs, const Values& arguments) {
    const Op op = node.op();
    if (IsV1ControlFlow(op)) return Route(node, inputs);
    if (RunsFunctions(op)) return RunFunctions(node, inputs);
    if (IsPlaceholder(op)) return InvalidArgument("it is not fed");
    switch (op) {
      case Op::kArg:
        if (node.attr("index").integer() >= std::ssize(arguments))
          return InvalidArgument("it is not fed");
        return Values{arguments[node.attr("index").integer()]};
      case Op::kRetval:
      case Op::kIdentity:
      case Op::kIdentityN:
      case Op::kPlaceholderWithDefault:
      case Op::kNoOp:
      case Op::kControlTrigger:
        return inputs;
      case Op::kToBool:
        return Values{Tensor::Scalar(IsTrue(inputs[0]))};
      case Op::kFakeParam:
        return Values{TensorBuffer(node.output().dtype(), {}).Finish()};
      case Op::kAssert:
        if (!IsTrue(inputs[0])) return InvalidArgument("the assertion fails");
        return Values();
      case Op::kVarHandleOp: {
        const std::string_view shared = node.attr("shared_name").string();
        return Values{VariableHandle(std::string(shared.empty() ? node.name() : shared))};
      }
      case Op::kVarIsInitializedOp:
      case Op::kReadVariableOp:
      case Op::kAssignVariableOp:
      case Op::kAssignAddVariableOp:
      case Op::kAssignSubVariableOp:
        return AccessVariable(node, inputs);
      default:
        GRAFT_ASSIGN_OR_RETURN(const Tensors results, Evaluate(node.operation(), inputs));
        return Values(results.begin(), results.end());
    }
  }

  const RunOptions& options_;
  std::mt19937 random_;
  RunResult result_;
  Module scratch_;
  int64_t steps_ = 0;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const RunResult& result) {
  out << "values: " << Join(result.values);
  for (const auto& [name, value] : result.variables) out << Cat("; ", name, " = ", value);
  for (const auto& [name, values] : result.writes) out << "; " << name << " took " << Join(values);
  return out;
}

absl::StatusOr<RunResult> Interpret(const Graph& graph, const RunOptions& options) {
  return Interpreter(options).RunMain(graph);
}

Tensor VariableHandle(std::string name) {
  return *Tensor::Opaque(DataType::kResource, {}, std::move(name));
}

}  // namespace graft::test
