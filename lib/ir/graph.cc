#include "graft/ir/graph.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "graft/ir/limits.h"
#include "graft/support/status.h"
#include "ir/module_state.h"
#include "ir/name_index.h"

namespace graft {
namespace {

constexpr bool IsBoundary(Op op) { return op == Op::kArg || op == Op::kRetval; }

// The ops that a graph counts.
constexpr auto kIsCounted = [] {
  std::array<bool, static_cast<size_t>(Op::kUnknown) + 1> is_counted{};
  for (size_t op = 0; op < is_counted.size(); ++op) {
    is_counted[op] = IsBoundary(static_cast<Op>(op)) || IsV1ControlFlow(static_cast<Op>(op));
  }
  return is_counted;
}();

// Walks both lists in step: if the edge exists it is in both, so the shorter one settles it.
bool HasControlEdge(const Node& producer, const Node& consumer) {
  auto outgoing = producer.control_outputs().begin();
  auto incoming = consumer.control_inputs().begin();
  while (outgoing != producer.control_outputs().end() &&
         incoming != consumer.control_inputs().end()) {
    if (&(outgoing++)->consumer() == &consumer || &(incoming++)->producer() == &producer)
      return true;
  }
  return false;
}

}  // namespace

Graph::Graph(ModuleState& state) : state_(&state), names_(std::make_unique<NameIndex>()) {}
Graph::~Graph() = default;

Module& Graph::module() { return *state_->owner; }
const Module& Graph::module() const { return *state_->owner; }

[[gnu::flatten]] const Node* Graph::Find(std::string_view name) const {
  return names_->Find(Name(name));
}

[[gnu::flatten]] std::vector<const Node*> Graph::FindAll(
    std::span<const std::string_view> names) const {
  return names_->FindAll(names);
}

[[gnu::flatten]] void Graph::Prefetch(std::string_view name) const { names_->Prefetch(Name(name)); }

absl::StatusOr<const Node*> Graph::GetNode(std::string_view name) const {
  if (const Node* found = Find(name)) return found;
  std::vector<std::string_view> names;
  for (const Node& candidate : nodes()) names.push_back(candidate.name());
  return NotFound("no node is named '", name, "'", DidYouMean(name, names));
}

absl::StatusOr<Output> Graph::GetOutput(std::string_view tensor) const {
  const TensorName name = ParseTensorName(tensor);
  GRAFT_ASSIGN_OR_RETURN(const Node* producer, GetNode(name.node));
  if (name.port >= producer->num_outputs()) {
    return InvalidArgument(*producer, " has no output ", name.port, ": it has ",
                           producer->num_outputs(), " in all");
  }
  return producer->output(name.port);
}

std::vector<const Node*> Graph::BoundaryNodes() const {
  std::vector<const Node*> live = boundary_;
  std::erase_if(live, [](const Node* node) { return node->is_erased(); });
  return live;
}

std::vector<const Node*> Graph::NodesWithFunctions() const {
  std::vector<const Node*> live = with_functions_;
  std::erase_if(live, [](const Node* node) {
    return node->is_erased() || !node->operation().refers_to_functions();
  });
  if (!std::ranges::is_sorted(live, {}, &Node::id)) std::ranges::sort(live, {}, &Node::id);
  return live;
}

void Graph::CountEdit() {
  ++edit_count_;
  if (is_in_module_) ++state_->edit_count;
}

Node& Graph::Edit(const Node& node) {
  assert(node.graph_ == this && !node.is_erased_);
  CountEdit();
  return const_cast<Node&>(node);  // This graph owns it.
}

void Graph::Reserve(size_t more_nodes) {
  const size_t wanted = slots_.size() + more_nodes;
  if (wanted > slots_.capacity()) slots_.reserve(std::max(wanted, 2 * slots_.capacity()));
  names_->Reserve(more_nodes);
}

// The text of `name` is in the module's arena.
void Graph::SetName(Node& node, Name name) {
  if (!names_->Insert(name, node)) [[unlikely]]
    SetSuffixedName(node, name.text);
}

[[gnu::noinline]] void Graph::SetSuffixedName(Node& node, std::string_view stem) {
  while (!names_->Insert(Name(state_->text.Copy(Cat(stem, '_', names_->NextSuffix()))), node)) {
  }
}

void Graph::Count(Op op, int change) {
  if (!kIsCounted[static_cast<size_t>(op)]) return;
  if (op == Op::kArg) {
    counts_.arguments += change;
  } else if (op == Op::kRetval) {
    counts_.results += change;
  } else {
    counts_.v1_control_flow += change;
  }
}

// Enters a node in the lists and counts that its new operation belongs in.
void Graph::Enlist(Node& node, Op former) {
  if (node.operation_->refers_to_functions() && !node.has_referred_to_functions_) {
    node.has_referred_to_functions_ = true;
    with_functions_.push_back(&node);
  }
  if (!kIsCounted[static_cast<size_t>(node.op_)] && !kIsCounted[static_cast<size_t>(former)])
    return;
  if (IsBoundary(node.op_) && !IsBoundary(former)) boundary_.push_back(&node);
  if (!IsBoundary(node.op_) && IsBoundary(former)) std::erase(boundary_, &node);
  Count(former, -1);
  Count(node.op_, 1);
}

void Graph::NoteOrder(const Node& producer, Node& consumer) {
  if (producer.id_ < consumer.id_) return;
  consumer.may_follow_higher_id_ = true;
  ids_are_in_order_ = false;
}

// `edge` is in no use-list.
void Graph::Link(Edge& edge, Output source) {
  edge.producer_ = const_cast<Node*>(source.node);  // This graph owns it.
  edge.port_ = source.port;
  if (!source) return;
  assert(source.node->graph_ == this && !source.node->is_erased_);
  assert(source.port >= 0 && source.port < source.node->num_outputs_);
  edge.producer_id_ = std::min(source.node->id_, Edge::kLargeId);
  source.node->uses_[source.port].PushBack(edge);
  NoteOrder(*source.node, *edge.consumer_);
}

void Graph::ResizeInputs(Node& node, int count) {
  const std::span<const Edge> old_edges = node.input_edges();
  const bool grows = count > node.num_inputs_;
  if (grows) node.inputs_ = state_->arena.NewArray<Edge>(count).data();
  for (int i = 0; grows && i < count; ++i) {
    node.inputs_[i].consumer_ = &node;
    node.inputs_[i].index_ = i;
  }
  node.num_inputs_ = count;
  for (const Edge& old : old_edges.subspan(grows ? 0 : count)) {
    if (old.producer_ == nullptr) continue;
    old.producer_->uses_[old.port_].Remove(const_cast<Edge&>(old));
    if (grows) SetInput(node, old.index(), old.source());
  }
}

void Graph::ResizeOutputs(Node& node, int count) {
  for (int port = count; port < node.num_outputs_; ++port) assert(node.uses_[port].empty());
  if (count > node.num_outputs_) {
    UseList* lists = state_->arena.NewArray<UseList>(count).data();
    std::copy_n(node.uses_, node.num_outputs_, lists);
    node.uses_ = lists;
  }
  node.num_outputs_ = count;
}

Node& Graph::Add(Name name, const Operation& operation, std::span<const Output> inputs) {
  assert(inputs.empty() || inputs.size() == operation.input_types().size());
  Arena& arena = state_->arena;
  Node& node = *new (arena.Allocate<Node>()) Node(*this, id_limit(), operation);
  slots_.push_back(&node);
  ++num_nodes_;
  CountEdit();
  Enlist(node, Op::kUnknown);
  node.num_outputs_ = static_cast<int>(operation.output_types().size());
  node.uses_ = node.num_outputs_ == 1 ? arena.New(UseList())
                                      : arena.NewArray<UseList>(node.num_outputs_).data();
  node.num_inputs_ = static_cast<int>(operation.input_types().size());
  node.inputs_ = arena.Allocate<Edge>(node.num_inputs_);
  for (int i = 0; i < node.num_inputs_; ++i) {
    Edge& edge = *new (&node.inputs_[i]) Edge();
    edge.consumer_ = &node;
    edge.index_ = i;
    if (!inputs.empty()) Link(edge, inputs[i]);
  }
  SetName(node, name);
  return node;
}

[[gnu::flatten]] const Node& Graph::AddNode(std::string_view name, const Operation& operation,
                                            std::span<const Output> inputs) {
  Name own(name);
  own.text = state_->text.Copy(name);
  return Add(own, operation, inputs);
}

[[gnu::flatten]] const Node& Graph::AddCopy(std::string_view name, const Node& original,
                                            std::span<const Output> inputs) {
  assert(original.graph_->state_ == state_);
  const bool keeps_name =
      name.data() == original.name_.data() && name.size() == original.name_.size();
  Node& copy = Add(keeps_name ? Name(original) : Name(state_->text.Copy(name)),
                   original.operation(), inputs);
  copy.device_ = original.device_;
  return copy;
}

void Graph::Disconnect(Node& node) {
  for (Edge& edge : std::span(node.inputs_, node.num_inputs_)) {
    if (edge.producer_ != nullptr) edge.producer_->uses_[edge.port_].Remove(edge);
    Link(edge, {});
  }
  for (const ControlEdge& edge : node.control_inputs_) RemoveControlEdge(edge);
  for (const ControlEdge& edge : node.control_outputs_) RemoveControlEdge(edge);
}

void Graph::Erase(const Node& node) { Erase(std::array{&node}); }

void Graph::Erase(std::span<const Node* const> nodes) {
  for (const Node* node : nodes) {
    Node& doomed = Edit(*node);
    Disconnect(doomed);
    RemoveControlResult(doomed);
    Count(doomed.op_, -1);
    slots_[doomed.id_] = nullptr;
    doomed.is_erased_ = true;
  }
  num_nodes_ -= nodes.size();
  assert(std::ranges::none_of(nodes, &Node::has_data_uses));
}

void Graph::SetInput(const Node& consumer, int index, Output source) {
  assert(index >= 0 && index < consumer.num_inputs_);
  Edge& edge = Edit(consumer).inputs_[index];
  if (edge.producer_ != nullptr) edge.producer_->uses_[edge.port_].Remove(edge);
  Link(edge, source);
}

void Graph::ReplaceAllUses(Output from, Output to) {
  if (from == to) return;
  for (const Edge& edge : from.uses()) {
    if (edge.consumer_ != to.node) SetInput(edge.consumer(), edge.index(), to);
  }
}

void Graph::AddControlEdge(const Node& producer, const Node& consumer) {
  if (HasControlEdge(producer, consumer)) return;
  ControlEdge& edge = state_->arena.NewArray<ControlEdge>(1).front();
  edge.producer_ = &Edit(producer);
  edge.consumer_ = &Edit(consumer);
  edge.producer_->control_outputs_.PushBack(edge);
  edge.consumer_->control_inputs_.PushBack(edge);
  NoteOrder(producer, *edge.consumer_);
}

void Graph::RemoveControlEdge(const ControlEdge& edge) {
  auto& doomed = const_cast<ControlEdge&>(edge);  // This graph owns it.
  Edit(edge.producer()).control_outputs_.Remove(doomed);
  Edit(edge.consumer()).control_inputs_.Remove(doomed);
}

void Graph::CopyControlInputs(const Node& from, const Node& to) {
  for (const ControlEdge& edge : from.control_inputs()) {
    if (edge.producer_ != &to) AddControlEdge(edge.producer(), to);
  }
}

void Graph::MoveControlOutputs(const Node& from, const Node& to) {
  if (&from == &to) return;
  for (const ControlEdge& edge : from.control_outputs()) {
    if (edge.consumer_ == &to) continue;
    AddControlEdge(to, edge.consumer());
    RemoveControlEdge(edge);
  }
  HandOverControlResults(from, &to);
}

void Graph::Replace(const Node& node, const Node& replacement) {
  for (int port = 0; port < node.num_outputs(); ++port) {
    ReplaceAllUses(node.output(port), replacement.output(port));
  }
  CopyControlInputs(node, replacement);
  MoveControlOutputs(node, replacement);
  if (node.is_pinned()) SetPinned(replacement);
  Erase(node);
  Rename(replacement, node.name());
}

void Graph::SetOperation(const Node& node, const Operation& operation) {
  Node& changed = Edit(node);
  // Among the extra fields are the full types of the outputs.
  if (node.extra_fields_ != nullptr &&
      !std::ranges::equal(operation.output_types(), node.operation_->output_types())) {
    changed.extra_fields_ = nullptr;
  }
  changed.operation_ = &operation;
  Enlist(changed, std::exchange(changed.op_, operation.op()));
  ResizeInputs(changed, std::ssize(operation.input_types()));
  ResizeOutputs(changed, std::ssize(operation.output_types()));
}

absl::Status Graph::SetAttr(const Node& node, std::string_view name, AttrValue value) {
  AttrList attrs = node.attrs();
  attrs.Set(name, std::move(value));
  return SetAttrs(node, std::move(attrs));
}

absl::Status Graph::SetAttrs(const Node& node, AttrList attrs) {
  GRAFT_ASSIGN_OR_RETURN(
      const Operation* operation,
      WithContext(module().MakeOperation(node.operation(), std::move(attrs)), node));
  if (std::ssize(operation->input_types()) != node.num_inputs() ||
      std::ssize(operation->output_types()) != node.num_outputs()) {
    return InvalidArgument(node, ": these attributes would change its number of inputs or outputs");
  }
  if (operation != &node.operation()) SetOperation(node, *operation);
  return absl::OkStatus();
}

void Graph::WidenUnknownOp(const Node& node, int count) {
  assert(node.op() == Op::kUnknown && count <= kMaxOutputs);
  if (count <= node.num_outputs()) return;
  const std::string_view extra_fields = node.extra_fields();
  SetOperation(
      node, module().MakeUnknownOperation(node.op_name(), node.attrs(), node.num_inputs(), count));
  SetExtraFields(node, extra_fields);
}

void Graph::Rename(const Node& node, std::string_view name) {
  if (name == node.name()) return;
  names_->Erase(node);
  SetName(Edit(node), Name(state_->text.Copy(name)));
}

void Graph::SetDevice(const Node& node, std::string_view device) {
  Edit(node).device_ = state_->InternDevice(device);
}

void Graph::SetPinned(const Node& node, bool pinned) {
  if (node.is_pinned_ != pinned) Edit(node).is_pinned_ = pinned;
}

void Graph::SetExtraFields(const Node& node, std::string_view bytes) {
  Edit(node).extra_fields_ = bytes.empty() ? nullptr : state_->arena.New(bytes);
}

std::vector<ControlResult> Graph::control_results() const {
  std::vector<ControlResult> live = control_results_;
  std::erase_if(live, [](const ControlResult& result) { return result.node == nullptr; });
  return live;
}

void Graph::AddControlResult(const Node& node, std::string_view name) {
  if (name.empty() && node.is_control_result_) return;
  control_result_indices_.emplace(node.id(), control_results_.size());
  control_results_.push_back({name.empty() ? node.name() : state_->text.Copy(name), &node});
  Edit(node).is_control_result_ = true;
}

void Graph::RemoveControlResult(const Node& node) { HandOverControlResults(node, nullptr); }

void Graph::HandOverControlResults(const Node& from, const Node* to) {
  if (!from.is_control_result_) return;
  while (const auto entry = control_result_indices_.extract(from.id())) {
    control_results_[entry.mapped()].node = to;
    if (to != nullptr) control_result_indices_.emplace(to->id(), entry.mapped());
  }
  Edit(from).is_control_result_ = false;
  if (to != nullptr) Edit(*to).is_control_result_ = true;
}

TensorName ParseTensorName(std::string_view tensor) {
  size_t digits = tensor.size();
  while (digits > 0 && tensor[digits - 1] >= '0' && tensor[digits - 1] <= '9') --digits;
  int port = 0;
  if (digits == 0 || tensor[digits - 1] != ':' ||
      std::from_chars(tensor.data() + digits, tensor.data() + tensor.size(), port).ec !=
          std::errc()) {
    return {tensor, 0};
  }
  return {tensor.substr(0, digits - 1), port};
}

}  // namespace graft
