#include "passes/freeze/retype.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "graft/ir/builder.h"
#include "graft/ir/calls.h"
#include "graft/passes/freeze.h"
#include "graft/support/status.h"

namespace graft::freeze {
namespace {

// These describe a handle, or pair a function with a twin that still takes one.
constexpr std::string_view kStaleAttrs[] = {"_handle_dtypes",          "_handle_shapes",
                                            "_input_shapes",           "_output_shapes",
                                            "_resource_arg_unique_id", "_read_only_resource_inputs",
                                            "api_implements",          "api_preferred_device"};

AttrList WithoutStale(AttrList attrs) {
  for (const std::string_view name : kStaleAttrs) attrs.Erase(name);
  return attrs;
}

// `attrs`, and those of the node that its signature does not declare.
AttrList WithHintsOf(const Node& node, AttrList attrs) {
  for (const Attr& attr : node.attrs()) {
    if (node.signature().FindAttr(attr.name) == nullptr) attrs.Set(attr.name, attr.value);
  }
  return attrs;
}

Op WithoutRefs(Op op) {
  switch (op) {
    case Op::kRefIdentity:
      return Op::kIdentity;
    case Op::kRefSwitch:
      return Op::kSwitch;
    case Op::kRefMerge:
      return Op::kMerge;
    case Op::kRefEnter:
      return Op::kEnter;
    case Op::kRefExit:
      return Op::kExit;
    case Op::kRefNextIteration:
      return Op::kNextIteration;
    default:
      return op;
  }
}

absl::Status Become(Graph& graph, const Node& node, Op op, AttrList attrs) {
  GRAFT_ASSIGN_OR_RETURN(const Operation* operation,
                         WithContext(graph.module().MakeOperation(op, std::move(attrs)), node));
  graph.SetOperation(node, *operation);
  return absl::OkStatus();
}

class Retyper {
 public:
  Retyper(Module& module, const Summaries& summaries) : module_(module), summaries_(summaries) {}

  absl::Status Run(HandleClasses top_level) {
    pending_.push_back({&module_.main(), std::move(top_level)});
    for (; !pending_.empty(); pending_.pop_front()) {
      has_v1_control_flow_ = std::ranges::any_of(
          graph().nodes(), [](const Node& node) { return IsV1ControlFlow(node.op()); });
      for (const Node& node : graph().nodes()) GRAFT_RETURN_IF_ERROR(Visit(node));
    }
    return absl::OkStatus();
  }

 private:
  struct Job {
    Graph* graph;
    HandleClasses classes;
  };

  Graph& graph() { return *pending_.front().graph; }

  // What input `index` now takes, or kUnknown if that stays as it is.
  DataType FrozenInput(const Node& node, int index) {
    const DataType expected = node.operation().input_types()[index];
    if (expected != DataType::kResource && !IsRef(expected)) return DataType::kUnknown;
    return pending_.front().classes.FrozenType(node.input(index));
  }

  std::vector<DataType> InputTypes(const Node& node, int first) {
    std::vector<DataType> types;
    for (int i = first; i < node.num_inputs(); ++i) {
      const DataType frozen = FrozenInput(node, i);
      types.push_back(frozen != DataType::kUnknown ? frozen : node.input_type(i));
    }
    return types;
  }

  absl::Status Visit(const Node& node) {
    if (std::ranges::all_of(node.input_edges(), [&](const Edge& edge) {
          return FrozenInput(node, edge.index()) == DataType::kUnknown;
        })) {
      return absl::OkStatus();
    }
    switch (RoleOf(node)) {
      case Role::kForwards:
        return VisitForwarder(node);
      case Role::kReads:
        return VisitReader(node);
      case Role::kCalls:
        return VisitCall(node);
      case Role::kOther:
        break;
    }
    return absl::OkStatus();
  }

  absl::Status VisitForwarder(const Node& node) {
    AttrList attrs = WithoutStale(node.attrs());
    attrs.Set("T", node.op() == Op::kIdentityN ? AttrValue(InputTypes(node, 0))
                                               : AttrValue(FrozenInput(node, 0)));
    return Become(graph(), node, WithoutRefs(node.op()), std::move(attrs));
  }

  absl::Status VisitReader(const Node& node) {
    const DataType dtype = FrozenInput(node, 0);
    const auto become = [&](Op op, AttrList attrs) {
      return Become(graph(), node, op, WithHintsOf(node, std::move(attrs)));
    };
    StopWaitingFor(node);
    switch (node.op()) {
      case Op::kReadVariableOp:
        return become(Op::kIdentity, {{"T", node.attr("dtype")}});
      case Op::kInternalReadVariablesOp:
        return become(Op::kIdentityN, {{"T", node.attr("dtypes")}});
      case Op::kVariableShape:
        return become(Op::kShape, {{"T", dtype}, {"out_type", node.attr("out_type")}});
      case Op::kResourceGatherNd:
        return become(Op::kGatherNd,
                      {{"Tparams", node.attr("dtype")}, {"Tindices", node.attr("Tindices")}});
      case Op::kResourceGather:
        return VisitGather(node);
      case Op::kDisableCopyOnRead:
        KeepBeside(node, node, dtype);
        return become(Op::kNoOp, {});
      default:
        KeepBeside(node, node, dtype);
        return become(Op::kConst, {{"dtype", DataType::kBool}, {"value", Tensor::Scalar(true)}});
    }
  }

  // TensorFlow makes a function wait for each of its reads. Such edges would keep every weight in
  // the graph, even once it is folded into another. They go unless they order something else too.
  void StopWaitingFor(const Node& reader) {
    const Node& source = *reader.input(0).node;
    if (reader.num_inputs() > 1 || !reader.control_inputs().empty() || source.num_inputs() > 0 ||
        !source.control_inputs().empty()) {
      return;
    }
    graph().RemoveControlResult(reader);
    for (const ControlEdge& edge : reader.control_outputs()) graph().RemoveControlEdge(edge);
  }

  absl::Status VisitGather(const Node& node) {
    const int64_t batch_dims = node.attr("batch_dims").integer();
    const Output axis = Builder(graph()).Const(Cat(node.name(), "/axis"),
                                               Tensor::Scalar(static_cast<int32_t>(batch_dims)));
    KeepBeside(node, *axis.node, FrozenInput(node, 0));
    AttrList attrs = {{"Tparams", node.attr("dtype")},
                      {"Tindices", node.attr("Tindices")},
                      {"Taxis", DataType::kInt32},
                      {"batch_dims", batch_dims}};
    GRAFT_RETURN_IF_ERROR(
        Become(graph(), node, Op::kGatherV2, WithHintsOf(node, std::move(attrs))));
    graph().SetInput(node, 2, axis);
    return absl::OkStatus();
  }

  // A node without inputs runs outside every v1 loop and branch. This keeps `source` where `reader`
  // gets its handle.
  void KeepBeside(const Node& reader, const Node& source, DataType dtype) {
    const Output handle = reader.input(0);
    if (!has_v1_control_flow_ || IsVariable(handle.node->op())) return;
    const Operation& identity = **module_.MakeOperation(Op::kIdentity, {{"T", dtype}});
    graph().AddControlEdge(
        graph().AddNode(Cat(reader.name(), "/pivot"), identity, std::span(&handle, 1)), source);
  }

  absl::Status VisitCall(const Node& call) {
    std::vector<DataType> operands = InputTypes(call, FirstOperand(call));
    std::vector<FunctionRef> functions;
    GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(call));
    for (const Graph* body : bodies) {
      GRAFT_ASSIGN_OR_RETURN(functions.emplace_back().name, Specialize(*body, operands));
    }
    if (call.op() == Op::kFunction) {
      GRAFT_ASSIGN_OR_RETURN(
          const Operation* operation,
          module_.MakeOperation(functions[0].name, WithoutStale(WithHintsOf(call, {}))));
      graph().SetOperation(call, *operation);
      return absl::OkStatus();
    }
    AttrList attrs = WithoutStale(WithCalledFunctions(call, std::move(functions)));
    attrs.Set(IsWhile(call.op()) ? "T" : "Tin", std::move(operands));
    RetypeResults(call, attrs);
    return Become(graph(), call, call.op(), std::move(attrs));
  }

  void RetypeResults(const Node& call, AttrList& attrs) {
    const std::span<const ShapeSpec> declared = call.attr("output_shapes").shapes();
    std::vector<ShapeSpec> shapes(declared.begin(), declared.end());
    std::vector<DataType> types;
    for (int port = 0; port < call.num_outputs(); ++port) {
      const DataType frozen = pending_.front().classes.FrozenType(call.output(port));
      types.push_back(frozen != DataType::kUnknown ? frozen : call.output(port).dtype());
      if (frozen != DataType::kUnknown && port < std::ssize(shapes)) shapes[port] = ShapeSpec();
    }
    if (!shapes.empty()) attrs.Set("output_shapes", std::move(shapes));
    if (!IsWhile(call.op())) attrs.Set("Tout", std::move(types));
  }

  // The name of a copy of `body` that takes `types`. Its boundary changes now and the rest later,
  // so nothing recurses.
  absl::StatusOr<std::string_view> Specialize(const Graph& body,
                                              const std::vector<DataType>& types) {
    const auto [entry, is_new] = specialized_.try_emplace(std::pair(&body, types));
    if (!is_new) return entry->second;
    num_copied_ += static_cast<int64_t>(body.num_nodes());
    if (num_copied_ > kMaxFrozenNodes) {
      return LimitExceeded("freezing would copy more than ", kMaxFrozenNodes, " nodes");
    }
    std::unique_ptr<Graph> copy = module_.CopyGraph(body);
    GRAFT_ASSIGN_OR_RETURN(HandleClasses classes, HandleClasses::Find(*copy, summaries_));
    GRAFT_RETURN_IF_ERROR(RetypeBoundary(*copy, types, classes));
    pending_.push_back({copy.get(), std::move(classes)});
    const AttrList& attrs = module_.FindFunction(body.function_name())->attrs();
    GRAFT_ASSIGN_OR_RETURN(const Function* function,
                           module_.AddFunction(Cat(body.function_name(), "_frozen"),
                                               std::move(copy), WithoutStale(attrs)));
    return entry->second = function->name();
  }

  static absl::Status RetypeBoundary(Graph& body, const std::vector<DataType>& types,
                                     HandleClasses& classes) {
    const auto retype = [&](const Node& node, DataType dtype) {
      AttrList attrs = WithoutStale(node.attrs());
      attrs.Set("T", dtype);
      return body.SetAttrs(node, std::move(attrs));
    };
    GRAFT_ASSIGN_OR_RETURN(const Boundary boundary, FindBoundary(body));
    for (size_t i = 0; i < types.size(); ++i) {
      const Output argument = boundary.arguments[i]->output();
      if (argument.dtype() == types[i]) continue;
      GRAFT_RETURN_IF_ERROR(classes.Freeze(argument, types[i]));
      GRAFT_RETURN_IF_ERROR(retype(*argument.node, types[i]));
    }
    for (const Node* result : boundary.results) {
      const DataType frozen = classes.FrozenType(result->input(0));
      if (frozen != DataType::kUnknown) GRAFT_RETURN_IF_ERROR(retype(*result, frozen));
    }
    return absl::OkStatus();
  }

  Module& module_;
  const Summaries& summaries_;
  std::deque<Job> pending_;  // The front one is being changed.
  bool has_v1_control_flow_ = false;
  absl::flat_hash_map<std::pair<const Graph*, std::vector<DataType>>, std::string_view>
      specialized_;
  int64_t num_copied_ = 0;
};

}  // namespace

absl::Status Retype(Module& module, HandleClasses classes, const Summaries& summaries) {
  return Retyper(module, summaries).Run(std::move(classes));
}

}  // namespace graft::freeze
