// Graphs are rewritten callees first, so a clone inherits the rearranged nodes of its original.
#include "graft/passes/rearrange_arguments.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graft/ir/builder.h"
#include "graft/ir/calls.h"
#include "graft/passes/inline.h"
#include "graft/support/status.h"
#include "passes/rearrange_arguments/clones.h"
#include "passes/rearrange_arguments/resource_flow.h"

namespace graft {
namespace rearranging {
namespace {

bool IsResource(DataType type) { return type == DataType::kResource; }

std::span<const DataType> OperandTypes(const Node& node) {
  return node.operation().input_types().subspan(FirstOperand(node));
}

// Whether the node may have to change, judging by its types alone.
bool IsCandidate(const Node& node, const RearrangeOptions& options) {
  const bool is_case = IsCase(node.op()) && !options.skip_case;
  if (!is_case && !IsIf(node.op()) && !IsWhile(node.op())) return false;
  if (!std::ranges::is_sorted(OperandTypes(node), {}, IsResource)) return true;
  return (options.xla_form || !IsWhile(node.op())) &&
         std::ranges::any_of(node.operation().output_types(), IsResource);
}

Order ResourcesLast(std::span<const DataType> types) {
  Order order(types.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](int i) { return !IsResource(types[i]); });
  return order;
}

std::vector<DataType> Reordered(std::span<const DataType> types, const Order& order) {
  std::vector<DataType> reordered;
  reordered.reserve(order.size());
  for (const int old : order) reordered.push_back(types[old]);
  return reordered;
}

// How one node changes.
struct Layout {
  Order operands;
  Order outputs;
  Order results;              // Of its branches or its loop body.
  std::vector<int> returned;  // By old port: the old operand that it always is, if any.
};

absl::StatusOr<Layout> LayOut(const Node& node, ResourceFlow& flow, bool xla_form) {
  GRAFT_ASSIGN_OR_RETURN(const std::span<const int> returned, flow.OperandsReturned(node));
  const std::span<const DataType> output_types = node.operation().output_types();
  Layout layout = {.operands = ResourcesLast(OperandTypes(node)),
                   .outputs = ResourcesLast(output_types),
                   .results = {},
                   .returned = {returned.begin(), returned.end()}};
  for (const int port : layout.outputs) {
    const bool varies = returned[port] == ResourceFlow::kVaries;
    if (xla_form && varies && IsResource(output_types[port])) {
      return Unimplemented(node, ": its result ", port, " is a resource that is not always the ",
                           "same operand, which XLA's form cannot express");
    }
    if (varies || (IsWhile(node.op()) && !xla_form)) layout.results.push_back(port);
  }
  if (!IsWhile(node.op())) layout.outputs = layout.results;
  return layout;
}

void ReorderReadOnlyInputs(AttrList& attrs, const Order& operands, int first_operand) {
  constexpr std::string_view kName = "_read_only_resource_inputs";
  if (attrs.Get(kName).list_size() == 0) return;
  const std::vector<int> positions = Positions(operands, operands.size());
  std::vector<int64_t> inputs;
  for (const int64_t old : attrs.Get(kName).integers()) {
    if (old < first_operand || old >= first_operand + std::ssize(operands)) continue;
    inputs.push_back(first_operand + positions[old - first_operand]);
  }
  std::ranges::sort(inputs);
  attrs.Set(kName, std::move(inputs));
}

class Rearranger {
 public:
  Rearranger(Module& module, const RearrangeOptions& options)
      : module_(module), options_(options), clones_(module) {}

  // Returns how many nodes changed.
  absl::StatusOr<int> Run() {
    GRAFT_ASSIGN_OR_RETURN(const std::vector<Graph*> graphs, EditableGraphsCalleesFirst(module_));
    for (Graph* graph : graphs) {
      // Asked first, since the rearranged nodes run clones that it has not seen.
      if (graph != &module_.main()) GRAFT_RETURN_IF_ERROR(flow_.Add(*graph));
      for (const Node* node : graph->NodesWithFunctions()) {
        if (IsCandidate(*node, options_)) GRAFT_RETURN_IF_ERROR(Rearrange(*graph, *node));
      }
    }
    return num_changed_;
  }

 private:
  // What becomes of every node with one Operation.
  struct Plan {
    Layout layout;
    const Operation* operation = nullptr;  // Null if nothing changes.
  };

  absl::StatusOr<Plan> MakePlan(const Node& node) {
    Plan plan;
    GRAFT_ASSIGN_OR_RETURN(plan.layout, LayOut(node, flow_, options_.xla_form));
    GRAFT_ASSIGN_OR_RETURN(std::vector<FunctionRef> functions, CloneFunctions(node, plan.layout));
    if (functions == CalledFunctions(node)) return plan;
    GRAFT_ASSIGN_OR_RETURN(plan.operation, NewOperation(node, plan.layout, std::move(functions)));
    return plan;
  }

  absl::Status Rearrange(Graph& graph, const Node& node) {
    const auto [entry, is_new] = plans_.try_emplace(&node.operation());
    if (is_new) {
      GRAFT_ASSIGN_OR_RETURN(entry->second, MakePlan(node));
    }
    const auto& [layout, operation] = entry->second;
    if (operation == nullptr) return absl::OkStatus();
    ++num_changed_;
    const int first = FirstOperand(node);
    const Node& fresh = graph.AddNode(Cat(node.name(), "/rearranged"), *operation);
    graph.SetDevice(fresh, node.device());
    if (first > 0) graph.SetInput(fresh, 0, node.input(0));
    for (int i = 0; i < std::ssize(layout.operands); ++i) {
      graph.SetInput(fresh, first + i, node.input(first + layout.operands[i]));
    }
    graph.CopyControlInputs(node, fresh);
    graph.MoveControlOutputs(node, fresh);
    return HandOver(graph, node, fresh, layout);
  }

  absl::StatusOr<std::vector<FunctionRef>> CloneFunctions(const Node& node, const Layout& layout) {
    GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
    std::vector<FunctionRef> functions = CalledFunctions(node);
    for (size_t i = 0; i < bodies.size(); ++i) {
      const bool is_condition = IsWhile(node.op()) && i == 0;
      Order results = is_condition ? Order{0} : layout.results;
      // The body may be in XLA's form already.
      const int num_results =
          std::ssize(module_.FindFunction(functions[i].name)->signature().outputs);
      std::erase_if(results, [&](int old) { return old >= num_results; });
      GRAFT_ASSIGN_OR_RETURN(const Function* clone,
                             clones_.Get(*bodies[i], layout.operands, results));
      functions[i].name = clone->name();
    }
    return functions;
  }

  absl::StatusOr<const Operation*> NewOperation(const Node& node, const Layout& layout,
                                                std::vector<FunctionRef> functions) {
    AttrList attrs = WithCalledFunctions(node, std::move(functions));
    attrs.Set(IsWhile(node.op()) ? "T" : "Tin", Reordered(OperandTypes(node), layout.operands));
    if (!IsWhile(node.op())) {
      attrs.Set("Tout", Reordered(node.operation().output_types(), layout.outputs));
    }
    ReorderShapes(attrs, "output_shapes", layout.outputs, node.num_outputs());
    ReorderShapes(attrs, "_output_shapes", layout.outputs, node.num_outputs());
    ReorderReadOnlyInputs(attrs, layout.operands, FirstOperand(node));
    attrs.Erase("_num_original_outputs");  // It counts a prefix of the old ports.
    // `_If` cannot do without results.
    if (node.op() == Op::kInternalIf) return module_.MakeOperation(Op::kIf, std::move(attrs));
    return module_.MakeOperation(node.operation(), std::move(attrs));
  }

  // Gives the readers and the name of `node` to `fresh`, and erases it.
  static absl::Status HandOver(Graph& graph, const Node& node, const Node& fresh,
                               const Layout& layout) {
    Builder builder(graph);
    const std::vector<int> ports = Positions(layout.outputs, node.num_outputs());
    std::vector<Output> values(node.num_outputs());
    for (int port = 0; port < node.num_outputs(); ++port) {
      if (layout.returned[port] == ResourceFlow::kVaries) {
        values[port] = fresh.output(ports[port]);
      } else if (node.is_pinned() || !node.output(port).uses().empty()) {
        values[port] = builder.Add(Cat(node.name(), "/resource_", port), Op::kIdentity,
                                   {node.input(FirstOperand(node) + layout.returned[port])},
                                   {{"T", DataType::kResource}});
        GRAFT_RETURN_IF_ERROR(builder.status());
        graph.AddControlEdge(fresh, *values[port].node);
      }
    }
    if (node.is_pinned() && !values.empty()) {
      const Output stand_in = builder.Add(node.name(), Op::kIdentityN, values);
      GRAFT_RETURN_IF_ERROR(builder.status());
      graph.AddControlEdge(fresh, *stand_in.node);
      graph.Replace(node, *stand_in.node);
      return absl::OkStatus();
    }
    for (int port = 0; port < node.num_outputs(); ++port) {
      if (values[port]) graph.ReplaceAllUses(node.output(port), values[port]);
    }
    graph.SetPinned(fresh, node.is_pinned());
    graph.Erase(node);
    graph.Rename(fresh, node.name());
    return absl::OkStatus();
  }

  Module& module_;
  const RearrangeOptions& options_;
  ResourceFlow flow_;
  Clones clones_;
  absl::flat_hash_map<const Operation*, Plan> plans_;
  int num_changed_ = 0;
};

absl::Status CheckXlaForm(std::span<const Graph* const> graphs, const RearrangeOptions& options) {
  ResourceFlow flow;
  for (const Graph* graph : graphs) {
    for (const Node* node : graph->NodesWithFunctions()) {
      if (IsCandidate(*node, options)) GRAFT_RETURN_IF_ERROR(LayOut(*node, flow, true).status());
    }
    if (graph != graphs.back()) GRAFT_RETURN_IF_ERROR(flow.Add(*graph));
  }
  return absl::OkStatus();
}

bool IsStatefulCall(const Node* node) { return node->op() == Op::kStatefulPartitionedCall; }

bool ShouldInline(const Node& call, const Function& callee) {
  return IsStatefulCall(&call) && MayInline(call, callee);
}

absl::StatusOr<RearrangeResult> Run(Module& module, const RearrangeOptions& options) {
  RearrangeResult result;
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> graphs, GraphsCalleesFirst(module.main()));
  if (graphs.size() == 1) return result;
  if (options.xla_form) GRAFT_RETURN_IF_ERROR(CheckXlaForm(graphs, options));
  const bool has_candidates = std::ranges::any_of(graphs, [&](const Graph* graph) {
    return std::ranges::any_of(graph->NodesWithFunctions(),
                               [&](const Node* node) { return IsCandidate(*node, options); });
  });

  if (std::ranges::any_of(module.main().NodesWithFunctions(), IsStatefulCall)) {
    GRAFT_ASSIGN_OR_RETURN(
        const InlineResult inlined,
        InlineCalls(module, {.should_inline = ShouldInline, .top_level_only = true}));
    result.num_inlined_calls = inlined.num_calls;
  }
  if (!has_candidates) return result;
  GRAFT_ASSIGN_OR_RETURN(result.num_rearranged_nodes, Rearranger(module, options).Run());
  if (result.num_rearranged_nodes > 0) GRAFT_RETURN_IF_ERROR(RemoveUnusedFunctions(module));
  return result;
}

}  // namespace
}  // namespace rearranging

absl::StatusOr<RearrangeResult> RearrangeFunctionArguments(Module& module,
                                                           const RearrangeOptions& options) {
  return rearranging::Run(module, options);
}

}  // namespace graft
