#include "graft/ir/module.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "graft/ir/calls.h"
#include "graft/ir/node_map.h"
#include "graft/support/status.h"
#include "ir/module_state.h"

namespace graft {
namespace {

// Names the arguments and results of a signature after their nodes, in the characters that
// TensorFlow allows there. `taken` refers into `arguments`.
void DeclareArguments(std::span<const Node* const> nodes, TextSet& taken,
                      std::vector<ArgSignature>& arguments) {
  arguments.reserve(nodes.size());
  for (const Node* node : nodes) {
    ArgSignature& argument = arguments.emplace_back();
    argument.type = node->attr("T").type();
    std::string& name = argument.name;
    name = node->name();
    for (char& c : name) c = absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '_';
    if (name.empty() || !absl::ascii_isalpha(name[0])) name.insert(name.begin(), 'v');
    while (!taken.insert(name).second) Append(name, '_', taken.size());
  }
}

absl::StatusOr<OpSignature> SignatureOf(const Graph& body) {
  GRAFT_ASSIGN_OR_RETURN(const Boundary boundary, FindBoundary(body));
  OpSignature signature;
  TextSet taken;
  taken.reserve(boundary.arguments.size() + boundary.results.size());
  DeclareArguments(boundary.arguments, taken, signature.inputs);
  DeclareArguments(boundary.results, taken, signature.outputs);
  signature.is_stateful = std::ranges::any_of(body.nodes(), [](const Node& node) {
    return node.op() != Op::kArg && node.op() != Op::kRetval && HasState(node);
  });
  return signature;
}

}  // namespace

const std::string_view* ModuleState::InternDevice(std::string_view device) {
  if (device.empty()) return nullptr;
  if (last_device != nullptr && *last_device == device) return last_device;
  auto known = devices.find(device);
  if (known == devices.end()) {
    const std::string_view* copy = arena.New(text.Copy(device));
    known = devices.emplace(*copy, copy).first;
  }
  return last_device = known->second;
}

Module::Module(OpRegistry custom_ops) : state_(std::make_unique<ModuleState>()) {
  state_->owner = this;
  state_->custom_ops = std::move(custom_ops);
  state_->main = NewGraph();
  state_->main->is_in_module_ = true;
}

Module::Module(Module&& other) noexcept { *this = std::move(other); }

Module& Module::operator=(Module&& other) noexcept {
  state_ = std::move(other.state_);
  if (state_ != nullptr) state_->owner = this;
  return *this;
}

Module::~Module() = default;

Graph& Module::main() { return *state_->main; }
const Graph& Module::main() const { return *state_->main; }
ModuleInfo& Module::info() { return state_->info; }
const ModuleInfo& Module::info() const { return state_->info; }
const OpRegistry& Module::custom_ops() const { return state_->custom_ops; }
uint64_t Module::edit_count() const { return state_->edit_count; }

absl::StatusOr<const Operation*> Module::MakeOperation(Op builtin, AttrList attrs) {
  return state_->operations.Make(builtin, BuiltinSignature(builtin), std::move(attrs));
}

absl::StatusOr<const Operation*> Module::MakeOperation(std::string_view op_name, AttrList attrs) {
  if (const Function* function = FindFunction(op_name)) {
    return state_->operations.Make(Op::kFunction, function->signature(), std::move(attrs));
  }
  if (const OpSignature* custom = state_->custom_ops.Find(op_name)) {
    return state_->operations.Make(Op::kCustom, *custom, std::move(attrs));
  }
  const Op builtin = FindBuiltinOp(op_name);
  if (builtin == Op::kUnknown) return NotFound("no op or function is named '", op_name, "'");
  return MakeOperation(builtin, std::move(attrs));
}

absl::StatusOr<const Operation*> Module::MakeOperation(const Operation& like, AttrList attrs) {
  if (like.op() != Op::kUnknown) {
    return state_->operations.Make(like.op(), like.signature(), std::move(attrs));
  }
  return &MakeUnknownOperation(like.name(), std::move(attrs), std::ssize(like.input_types()),
                               std::ssize(like.output_types()));
}

const Operation& Module::MakeUnknownOperation(std::string_view op_name, AttrList attrs,
                                              int num_inputs, int num_outputs) {
  return state_->operations.MakeUnknown(op_name, std::move(attrs), num_inputs, num_outputs);
}

const Operation& Module::MakeBoundaryOperation(Op op, DataType type, int index) {
  assert(op == Op::kArg || op == Op::kRetval);
  return state_->operations.MakeBoundary(op, type, index);
}

const OpSignature* Module::FindSignature(std::string_view op_name) const {
  if (const Function* function = FindFunction(op_name)) return &function->signature();
  if (const OpSignature* custom = state_->custom_ops.Find(op_name)) return custom;
  const Op builtin = FindBuiltinOp(op_name);
  return builtin != Op::kUnknown ? &BuiltinSignature(builtin) : nullptr;
}

std::span<const Function* const> Module::functions() const { return state_->functions; }

const Function* Module::FindFunction(std::string_view name) const {
  if (state_->functions.empty()) return nullptr;
  const auto found = state_->functions_by_name.find(name);
  return found != state_->functions_by_name.end() ? found->second : nullptr;
}

absl::StatusOr<const Graph*> Module::Body(const FunctionRef& function) const {
  const Function* found = FindFunction(function.name);
  if (found == nullptr) return NotFound("the function '", function.name, "' is not in the library");
  return found->Body(function.attrs);
}

absl::StatusOr<Graph*> Module::MutableBody(std::string_view function_name) {
  const Function* function = FindFunction(function_name);
  if (function != nullptr && function->is_polymorphic()) {
    return FailedPrecondition("the function '", function_name,
                              "' is polymorphic, so it has no one body to edit");
  }
  GRAFT_ASSIGN_OR_RETURN(const Graph* body, Body({std::string(function_name)}));
  return const_cast<Graph*>(body);  // This module owns it.
}

std::unique_ptr<Graph> Module::NewGraph() { return std::unique_ptr<Graph>(new Graph(*state_)); }

std::unique_ptr<Graph> Module::CopyGraph(const Graph& original) {
  std::unique_ptr<Graph> graph = NewGraph();
  graph->Reserve(original.num_nodes());
  NodeMap<const Node*> copies(original);
  for (const Node& node : original.nodes()) {
    const Node& copy = *(copies[node] = &graph->AddCopy(node.name(), node));
    graph->SetExtraFields(copy, node.extra_fields());
    graph->SetPinned(copy, node.is_pinned());
  }
  for (const Node& node : original.nodes()) {
    for (const Edge& edge : node.input_edges()) {
      const Output source = edge.source();
      if (source) graph->SetInput(*copies[node], edge.index(), {copies[*source.node], source.port});
    }
    for (const ControlEdge& edge : node.control_inputs()) {
      graph->AddControlEdge(*copies[edge.producer()], *copies[node]);
    }
  }
  for (const ControlResult& result : original.control_results()) {
    graph->AddControlResult(*copies[*result.node], result.name);
  }
  return graph;
}

absl::StatusOr<const Function*> Module::AddFunction(std::string_view name,
                                                    std::unique_ptr<Graph> body, AttrList attrs) {
  GRAFT_ASSIGN_OR_RETURN(OpSignature signature,
                         WithContext(SignatureOf(*body), "function '", name, "'"));
  signature.name = name;
  while (signature.name.empty() || FindSignature(signature.name) != nullptr) {
    signature.name = Cat(name, '_', ++state_->last_function_suffix);
  }
  std::unique_ptr<Function> function(new Function(*state_, std::move(signature), std::move(attrs)));
  function->Adopt({}, std::move(body));
  return Register(std::move(function));
}

absl::StatusOr<const Function*> Module::AddFunction(OpSignature signature, AttrList attrs,
                                                    std::unique_ptr<const FunctionSource> source) {
  if (FindFunction(signature.name) != nullptr) {
    return InvalidArgument("two functions are named '", signature.name, "'");
  }
  std::unique_ptr<Function> function(new Function(*state_, std::move(signature), std::move(attrs)));
  function->source_ = std::move(source);
  return Register(std::move(function));
}

const Function* Module::Register(std::unique_ptr<Function> function) {
  const Function* added = state_->owned_functions.emplace_back(std::move(function)).get();
  state_->functions.push_back(added);
  state_->functions_by_name.emplace(added->name(), added);
  ++state_->edit_count;
  return added;
}

void Module::RemoveFunctionsIf(absl::FunctionRef<bool(const Function&)> should_remove) {
  TextSet removed;
  std::erase_if(state_->functions, [&](const Function* function) {
    return should_remove(*function) && removed.insert(function->name()).second;
  });
  for (const std::string_view name : removed) state_->functions_by_name.erase(name);
  std::erase_if(state_->info.gradients, [&](const ModuleInfo::Gradient& entry) {
    return removed.contains(entry.function) || removed.contains(entry.gradient);
  });
  state_->edit_count += removed.size();
}

void Module::KeepAlive(std::shared_ptr<const void> owner) {
  state_->kept_alive.push_back(std::move(owner));
}

}  // namespace graft
