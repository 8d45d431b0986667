#include "passes/inline/expander.h"

#include <algorithm>
#include <utility>

#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft::inlining {
namespace {

// Past this a copy is numbered instead, or names would grow with the depth of calls.
constexpr size_t kMaxPrefixLength = 240;

// Nothing has to happen before such a node.
bool IsSource(const Node& node) { return node.num_inputs() == 0 && node.control_inputs().empty(); }

}  // namespace

absl::Status Expander::Expand(Graph& graph, const Node& call, const Summary& callee,
                              Surroundings surroundings) {
  graph_ = &graph;
  graph_has_writes_ = surroundings.has_writes;
  inputs_.clear();
  waits_.clear();
  for (const Edge& edge : call.input_edges()) inputs_.push_back(edge.source());
  for (const ControlEdge& edge : call.control_inputs()) waits_.push_back(&edge.producer());
  GRAFT_RETURN_IF_ERROR(Begin(call, callee, surroundings));
  while (true) {
    Instance& top = stack_.back();
    if (top.next_step < top.recipe->steps.size()) {
      GRAFT_RETURN_IF_ERROR(Advance(top));
    } else if (stack_.size() > 1) {
      GRAFT_RETURN_IF_ERROR(FinishNested());
    } else {
      break;
    }
  }

  GRAFT_RETURN_IF_ERROR(GatherExit(stack_.back()));
  AttrList attrs;
  if (const AttrValue* shapes = call.attrs().Find("_output_shapes")) {
    attrs.Set("_output_shapes", *shapes);
  }
  GRAFT_ASSIGN_OR_RETURN(const Operation* exit,
                         Forwarding(call.operation().output_types(), std::move(attrs)));
  for (const ControlEdge& edge : call.control_inputs()) graph.RemoveControlEdge(edge);
  graph.SetOperation(call, *exit);
  for (int i = 0; i < call.num_inputs(); ++i) graph.SetInput(call, i, inputs_[i]);
  for (const Node* producer : waits_) graph.AddControlEdge(*producer, call);
  stack_.clear();
  values_.clear();
  copies_.clear();
  return absl::OkStatus();
}

// Pushes an instance for `call`, whose edges are in inputs_ and waits_.
absl::Status Expander::Begin(const Node& call, const Summary& callee, Surroundings surroundings) {
  ++num_calls_;
  Instance instance;
  GRAFT_ASSIGN_OR_RETURN(instance.recipe, RecipeFor(callee));
  instance.prefix = PrefixFor(call);
  instance.device = call.device();
  instance.anchors_reads =
      surroundings.has_writes && (call.has_data_uses() || !call.control_outputs().empty());
  if (!stack_.empty()) {
    const Instance& caller = stack_.back();
    if (instance.device.empty()) instance.device = caller.device;
    instance.entry = caller.entry;
    instance.anchors_reads |= caller.anchors_reads;
  }

  const bool must_follow_operands = surroundings.has_writes && callee.state_use != StateUse::kNone;
  const std::span<const Output> operands = std::span(inputs_).subspan(FirstOperand(call));
  const bool needs_entry =
      !waits_.empty() || surroundings.is_in_v1_context ||
      std::ranges::any_of(operands, [&](Output operand) {
        return operand.is_ref() || (must_follow_operands && !IsSource(*operand.node));
      });
  if (needs_entry) {
    GRAFT_ASSIGN_OR_RETURN(instance.entry,
                           AddForwarder(instance, "inputs", call.operation().input_types()));
    for (int i = 0; i < std::ssize(inputs_); ++i) inputs_[i] = instance.entry->output(i);
  } else if (graph_has_writes_) {
    // An operand that the body ignores may still be all that keeps an effect alive.
    for (const int i : instance.recipe->unneeded_arguments) {
      if (!IsSource(*operands[i].node)) instance.anchors.push_back(operands[i].node);
    }
  }

  instance.first_value = values_.size();
  instance.first_copy = copies_.size();
  values_.resize(values_.size() + instance.recipe->first_output.back());
  copies_.resize(copies_.size() + callee.graph->id_limit());
  for (size_t i = 0; i < operands.size(); ++i) {
    const Node& argument = *instance.recipe->boundary.arguments[i];
    ValueOf(instance, argument.output()) = operands[i];
    CopyOf(instance, argument) = operands[i].node;
  }
  stack_.push_back(std::move(instance));
  return absl::OkStatus();
}

absl::Status Expander::Advance(Instance& instance) {
  const Recipe::Step& step = instance.recipe->steps[instance.next_step];
  const Node& node = *step.node;
  inputs_.clear();
  waits_.clear();
  for (const Edge& edge : node.input_edges()) inputs_.push_back(ValueOf(instance, edge.source()));
  for (const ControlEdge& edge : node.control_inputs()) {
    if (const Node* copy = CopyOf(instance, edge.producer())) waits_.push_back(copy);
  }
  if (step.inlined != nullptr) {
    const bool has_writes = instance.recipe->summary->state_use == StateUse::kWrites;
    return Begin(node, *step.inlined, {has_writes, step.is_in_v1_context});
  }
  const Node& copy = Add(instance, node.name(), *step.operation);
  if (!node.device().empty()) graph_->SetDevice(copy, node.device());
  graph_->SetExtraFields(copy, node.extra_fields());
  for (int port = 0; port < node.num_outputs(); ++port) {
    ValueOf(instance, node.output(port)) = copy.output(port);
  }
  Record(instance, &copy);
  return absl::OkStatus();
}

// Completes the current step. `copy` may be null if nothing waits for the step.
void Expander::Record(Instance& instance, const Node* copy) {
  const Recipe::Step& step = instance.recipe->steps[instance.next_step++];
  CopyOf(instance, *step.node) = copy;
  if (!IsAnchor(instance, step)) return;
  (step.is_in_v1_context ? instance.dead_anchors : instance.anchors).push_back(copy);
}

bool Expander::IsAnchor(const Instance& instance, const Recipe::Step& step) {
  return step.anchor == Recipe::Anchor::kAlways ||
         (step.anchor == Recipe::Anchor::kIfOrdered && instance.anchors_reads);
}

absl::Status Expander::FinishNested() {
  Instance& instance = stack_.back();
  Instance& caller = stack_[stack_.size() - 2];
  const Recipe::Step& step = caller.recipe->steps[caller.next_step];
  const Node& call = *step.node;
  GRAFT_RETURN_IF_ERROR(GatherExit(instance));
  const Node* exit = nullptr;
  if (!instance.anchors.empty() || !call.control_outputs().empty() || IsAnchor(caller, step)) {
    GRAFT_ASSIGN_OR_RETURN(exit,
                           AddForwarder(instance, "outputs", call.operation().output_types()));
  }
  for (int port = 0; port < call.num_outputs(); ++port) {
    ValueOf(caller, call.output(port)) = exit != nullptr ? exit->output(port) : inputs_[port];
  }
  Record(caller, exit);
  values_.resize(instance.first_value);
  copies_.resize(instance.first_copy);
  stack_.pop_back();
  return absl::OkStatus();
}

// Leaves the edges of the instance's exit in inputs_ and waits_.
absl::Status Expander::GatherExit(Instance& instance) {
  if (instance.recipe->has_v1_control_flow) GRAFT_RETURN_IF_ERROR(CloseLoops(instance));
  if (!instance.dead_anchors.empty()) {
    GRAFT_ASSIGN_OR_RETURN(const Operation* trigger,
                           graph_->module().MakeOperation(Op::kControlTrigger, {}));
    inputs_.clear();
    waits_ = instance.dead_anchors;
    instance.anchors.push_back(&Add(instance, "effects", *trigger));
  }
  inputs_.clear();
  for (const Node* result : instance.recipe->boundary.results) {
    inputs_.push_back(ValueOf(instance, result->input(0)));
    for (const ControlEdge& edge : result->control_inputs()) {
      instance.anchors.push_back(CopyOf(instance, edge.producer()));
    }
  }
  waits_ = instance.anchors;
  if (inputs_.empty() && instance.entry != nullptr) waits_.push_back(instance.entry);
  return absl::OkStatus();
}

// Connects back edges, and names each frame after one of its Enters, which makes it unique.
absl::Status Expander::CloseLoops(const Instance& instance) {
  TextMap<std::string_view> frame_names;
  for (const Recipe::Step& step : instance.recipe->steps) {
    const Node& node = *step.node;
    const Node* copy = CopyOf(instance, node);
    if (IsEnter(node.op())) {
      const auto frame = frame_names.try_emplace(node.attr("frame_name").string(), copy->name());
      GRAFT_RETURN_IF_ERROR(graph_->SetAttr(*copy, "frame_name", frame.first->second));
    }
    for (const Edge& edge : node.input_edges()) {
      if (!IsBackEdge(edge.producer(), node)) continue;
      graph_->SetInput(*copy, edge.index(), ValueOf(instance, edge.source()));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<const Recipe*> Expander::RecipeFor(const Summary& callee) {
  const auto [entry, is_new] = recipes_.try_emplace(&callee);
  if (is_new) {
    GRAFT_ASSIGN_OR_RETURN(entry->second, MakeRecipe(callee, graph_->module()));
  }
  return &entry->second;
}

absl::StatusOr<const Operation*> Expander::Forwarding(std::span<const DataType> types,
                                                      AttrList attrs) {
  if (types.empty()) return graph_->module().MakeOperation(Op::kNoOp, {});
  std::vector<DataType> plain(types.size());
  std::ranges::transform(types, plain.begin(), WithoutRef);
  attrs.Set("T", std::move(plain));
  return graph_->module().MakeOperation(Op::kIdentityN, std::move(attrs));
}

absl::StatusOr<const Node*> Expander::AddForwarder(const Instance& instance, std::string_view name,
                                                   std::span<const DataType> types) {
  GRAFT_ASSIGN_OR_RETURN(const Operation* operation, Forwarding(types));
  return &Add(instance, name, *operation);
}

// Adds a node with the edges in inputs_ and waits_.
const Node& Expander::Add(const Instance& instance, std::string_view name,
                          const Operation& operation) {
  name_.assign(instance.prefix).append(name);
  const Node& node = graph_->AddNode(name_, operation, inputs_);
  if (!instance.device.empty()) graph_->SetDevice(node, instance.device);
  for (const Node* producer : waits_) graph_->AddControlEdge(*producer, node);
  if (instance.entry != nullptr && IsSource(node)) graph_->AddControlEdge(*instance.entry, node);
  return node;
}

std::string Expander::PrefixFor(const Node& call) {
  const std::string_view outer = stack_.empty() ? std::string_view() : stack_.back().prefix;
  if (outer.size() + call.name().size() < kMaxPrefixLength) return Cat(outer, call.name(), '/');
  return Cat("inlined_", num_calls_, '/');
}

Output& Expander::ValueOf(const Instance& instance, Output original) {
  const int first = instance.recipe->first_output[original.node->id()];
  return values_[instance.first_value + first + original.port];
}

const Node*& Expander::CopyOf(const Instance& instance, const Node& original) {
  return copies_[instance.first_copy + original.id()];
}

}  // namespace graft::inlining
