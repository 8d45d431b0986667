#include "passes/encapsulate/outliner.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "graft/ir/builder.h"
#include "graft/ir/calls.h"
#include "graft/ir/colocation.h"
#include "graft/ir/purity.h"
#include "graft/support/status.h"

namespace graft::encapsulation {
namespace {

// Such a constant is copied and never returned: whoever else reads it keeps the original.
bool IsFreeConstant(const Node& node) {
  return node.op() == Op::kConst && !node.has_control_edges() && !node.is_pinned() &&
         !node.is_control_result();
}

std::vector<DataType> TypesOf(std::span<const SegmentValue> values) {
  std::vector<DataType> types;
  types.reserve(values.size());
  for (const SegmentValue& value : values) types.push_back(value.dtype);
  return types;
}

// Everything about one piece that can be decided while the graph is unchanged.
struct Plan {
  const Segment* piece = nullptr;
  const Segment* origin = nullptr;
  std::vector<SegmentValue> arguments = {};
  std::vector<SegmentValue> results = {};
  std::vector<const Node*> borrowed_constants = {};
  std::vector<const Node*> sinks = {};  // They may be fetched, so each gets a stand-in.
  const Function* function = nullptr;
  const Operation* operation = nullptr;
};

Plan PlanBoundary(const Segment& piece, const OutlineHooks& hooks) {
  Plan plan{.piece = &piece, .origin = &hooks.origin(piece)};
  for (const SegmentValue& input : piece.Inputs()) {
    const Node& producer = *input.value.node;
    if (IsFreeConstant(producer) && hooks.may_copy(producer, *plan.origin)) {
      plan.borrowed_constants.push_back(&producer);
    } else {
      plan.arguments.push_back(input);
    }
  }
  for (const SegmentValue& output : piece.Outputs()) {
    if (!IsFreeConstant(*output.value.node)) plan.results.push_back(output);
  }
  for (const Node* node : piece.nodes()) {
    if (!IsUnused(*node)) continue;
    plan.sinks.push_back(node);
    for (int port = 0; port < node->num_outputs(); ++port) {
      plan.results.push_back({node->output(port), node->output(port).dtype(), {}});
    }
  }
  return plan;
}

// Whether something other than a result of the function depends on the node having run.
bool IsAwaited(const Node& node, const Segment& piece) {
  for (const ControlEdge& edge : node.control_outputs()) {
    if (!piece.contains(edge.consumer())) return true;
  }
  return node.is_control_result() || (IsUnused(node) && node.num_outputs() == 0);
}

absl::Status FillBody(const Plan& plan, Graph& body) {
  Builder builder(body);
  absl::flat_hash_map<Output, Output> arguments;
  for (int index = 0; const SegmentValue& argument : plan.arguments) {
    arguments[argument.value] = builder.Argument(Cat("input_", index), argument.dtype, index);
    ++index;
  }
  GRAFT_RETURN_IF_ERROR(builder.status());

  absl::flat_hash_map<const Node*, const Node*> copies;
  const auto inside = [&](Output value) {
    const auto copy = copies.find(value.node);
    return copy != copies.end() ? copy->second->output(value.port) : arguments.at(value);
  };
  for (const Node* constant : plan.borrowed_constants) {
    copies[constant] = &body.AddNode(constant->name(), constant->operation());
  }
  for (const Node* node : plan.piece->nodes()) {
    const Node& copy = body.AddCopy(node->name(), *node);
    for (const Edge& edge : node->input_edges())
      body.SetInput(copy, edge.index(), inside(edge.source()));
    for (const ControlEdge& edge : node->control_inputs()) {
      if (plan.piece->contains(edge.producer()))
        body.AddControlEdge(*copies.at(&edge.producer()), copy);
    }
    if (IsAwaited(*node, *plan.piece)) body.AddControlResult(copy);
    copies[node] = &copy;
  }

  for (int index = 0; const SegmentValue& result : plan.results) {
    builder.Result(Cat("output_", index), inside(result.value), index);
    ++index;
  }
  GRAFT_RETURN_IF_ERROR(builder.status());
  return DropDanglingColocations(body);
}

absl::StatusOr<const Operation*> MakeCall(Module& module, const Plan& plan) {
  const bool has_state =
      std::ranges::any_of(plan.piece->nodes(), [](const Node* node) { return HasState(*node); });
  return module.MakeOperation(has_state ? Op::kStatefulPartitionedCall : Op::kPartitionedCall,
                              {{"Tin", TypesOf(plan.arguments)},
                               {"Tout", TypesOf(plan.results)},
                               {"f", FunctionRef{std::string(plan.function->name())}}});
}

absl::Status AddFunction(Module& module, std::string_view name, const MakeSegmentOp& make_op,
                         Plan& plan) {
  std::unique_ptr<Graph> body = module.NewGraph();
  GRAFT_RETURN_IF_ERROR(FillBody(plan, *body));
  GRAFT_ASSIGN_OR_RETURN(
      plan.function,
      module.AddFunction(name, std::move(body),
                         {{std::string(kSegmentBackendAttr), plan.origin->backend_name()}}));
  GRAFT_ASSIGN_OR_RETURN(plan.operation, make_op ? make_op(module, *plan.origin, *plan.function)
                                                 : MakeCall(module, plan));
  const std::vector<DataType> takes = TypesOf(plan.arguments);
  const std::vector<DataType> gives = TypesOf(plan.results);
  if (plan.operation == nullptr || !std::ranges::equal(plan.operation->input_types(), takes) ||
      !std::ranges::equal(plan.operation->output_types(), gives)) {
    return InvalidArgument("its op must take (", Join(takes), ") and give (", Join(gives), ")");
  }
  return absl::OkStatus();
}

// The call takes over every edge between the piece and the rest of the graph. Control edges
// between two pieces get there in two steps, one end at a time.
void Reconnect(Graph& graph, const Plan& plan, const Node& call) {
  for (int port = 0; const SegmentValue& result : plan.results) {
    graph.ReplaceAllUses(result.value, call.output(port++));
  }
  for (const Node* node : plan.piece->nodes()) {
    for (const ControlEdge& edge : node->control_inputs()) {
      if (plan.piece->contains(edge.producer())) continue;
      graph.AddControlEdge(edge.producer(), call);
      graph.RemoveControlEdge(edge);
    }
    for (const ControlEdge& edge : node->control_outputs()) {
      if (plan.piece->contains(edge.consumer())) graph.RemoveControlEdge(edge);
    }
    graph.MoveControlOutputs(*node, call);
  }
}

void EraseOriginals(Graph& graph, std::span<const Plan> plans) {
  std::vector<const Node*> moved;
  std::vector<const Node*> constants;
  for (const Plan& plan : plans) {
    for (const Node* node : plan.piece->nodes()) {
      (node->op() == Op::kConst ? constants : moved).push_back(node);
    }
    constants.insert(constants.end(), plan.borrowed_constants.begin(),
                     plan.borrowed_constants.end());
  }
  graph.Erase(moved);
  for (const Node* constant : constants) {
    if (!constant->is_erased() && !constant->has_data_uses()) graph.Erase(*constant);
  }
}

// The values of the sinks are the last results of the call.
absl::Status AddStandIns(Graph& graph, const Plan& plan, const Node& call) {
  Builder builder(graph);
  int port = call.num_outputs();
  for (const Node* sink : plan.sinks) port -= sink->num_outputs();
  for (const Node* sink : plan.sinks) {
    std::vector<Output> values(sink->num_outputs());
    for (Output& value : values) value = call.output(port++);
    const Op op = values.empty() ? Op::kNoOp : values.size() == 1 ? Op::kIdentity : Op::kIdentityN;
    const Output stand_in = builder.Add(sink->name(), op, values);
    if (stand_in && values.empty()) graph.AddControlEdge(call, *stand_in.node);
  }
  return builder.status();
}

absl::Status Rewrite(Graph& graph, std::span<const Plan> plans,
                     std::vector<OutlinedSegment>& outlined) {
  std::vector<const Node*> calls;
  for (const Plan& plan : plans) {
    const Node& call = graph.AddNode(plan.function->name(), *plan.operation);
    for (int index = 0; const SegmentValue& argument : plan.arguments) {
      graph.SetInput(call, index++, argument.value);
    }
    graph.SetDevice(call, plan.origin->device());
    calls.push_back(&call);
    outlined.push_back({&call, plan.function, plan.origin->backend()});
  }
  for (size_t at = 0; at < plans.size(); ++at) Reconnect(graph, plans[at], *calls[at]);
  EraseOriginals(graph, plans);
  for (size_t at = 0; at < plans.size(); ++at) {
    GRAFT_RETURN_IF_ERROR(AddStandIns(graph, plans[at], *calls[at]));
  }
  return DropDanglingColocations(graph);
}

void RemoveFunctions(Module& module, std::span<const Plan> plans) {
  absl::flat_hash_set<const Function*> added;
  for (const Plan& plan : plans) added.insert(plan.function);
  module.RemoveFunctionsIf([&](const Function& function) { return added.contains(&function); });
}

}  // namespace

absl::Status Outline(Graph& graph, const Segmentation& pieces, const OutlineHooks& hooks,
                     std::vector<OutlinedSegment>& outlined) {
  if (pieces.empty()) return absl::OkStatus();
  std::vector<Plan> plans;
  for (const Segment& piece : pieces) {
    const std::string name = Cat("segment_", outlined.size() + plans.size());
    plans.push_back(PlanBoundary(piece, hooks));
    const absl::Status status = AddFunction(graph.module(), name, hooks.make_op, plans.back());
    if (!status.ok()) {
      RemoveFunctions(graph.module(), plans);
      return WithContext(status, "the segment of ", *piece.nodes().front());
    }
  }
  return Rewrite(graph, plans, outlined);
}

}  // namespace graft::encapsulation
