#include "passes/freeze/storage.h"

#include <algorithm>
#include <utility>

#include "graft/ir/builder.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft::freeze {
namespace {

bool IsTable(const Node& node) { return node.attr("key_dtype").has_value(); }

absl::Status CheckFit(const Node& variable, const Tensor& value) {
  const ShapeSpec& shape = variable.attr("shape").shape();
  const auto fits = [](const DimSpec& dim, int64_t size) {
    return dim.size < 0 || dim.size == size;
  };
  // In old graphs, [] also stands for an unknown shape.
  if (value.dtype() == variable.attr("dtype").type() &&
      (shape.rank() <= 0 || std::ranges::equal(shape.dims(), value.sizes(), fits))) {
    return absl::OkStatus();
  }
  return InvalidArgument(variable, " holds ", variable.attr("dtype").type(), shape,
                         ", but its saved value is ", value.dtype(), ShapeSpec::Of(value.sizes()));
}

absl::StatusOr<const Node*> AddAssignment(Graph& graph, const Storage& storage) {
  GRAFT_ASSIGN_OR_RETURN(std::vector<Tensor> values, storage.Read());
  const Node& target = *storage.nodes.front();
  Builder builder(graph);
  std::vector<Output> inputs = {target.output()};
  // A dense table is saved as matrices, which TensorFlow imports only if it cannot see their rank.
  const bool hides_shapes = IsTable(target) && values[0].rank() != 1;
  for (Tensor& value : values) {
    inputs.push_back(builder.Const(Cat(target.name(), "/saved_value"), std::move(value)));
    if (!hides_shapes) continue;
    inputs.back() = builder.Add(Cat(target.name(), "/unshaped"), Op::kPlaceholderWithDefault,
                                {inputs.back()}, {{"shape", ShapeSpec()}});
  }
  const bool is_ref = target.output().is_ref();
  Op op = is_ref ? Op::kAssign : Op::kAssignVariableOp;
  if (IsTable(target)) op = is_ref ? Op::kLookupTableImport : Op::kLookupTableImportV2;
  AttrList attrs;
  if (op == Op::kAssign) attrs.Set("validate_shape", false);
  const Node* assignment =
      builder.Add(Cat(target.name(), "/restore"), op, inputs, std::move(attrs)).node;
  GRAFT_RETURN_IF_ERROR(builder.status());
  graph.SetDevice(*assignment, target.device());
  return assignment;
}

}  // namespace

std::string StorageKey(const Node& node) {
  return Cat(node.op_name(), '\0', node.attr("container").string(), '\0', StorageName(node));
}

absl::StatusOr<std::vector<Tensor>> Storage::Read() const {
  const Node& first = *nodes.front();
  GRAFT_ASSIGN_OR_RETURN(std::vector<Tensor> values, WithContext(saved->read(), first));
  if (values.size() != (IsVariable(first.op()) ? 1 : 2) ||
      !(IsVariable(first.op()) || IsTable(first))) {
    return InvalidArgument(first, " cannot take ", values.size(), " saved values");
  }
  for (const Node* node : nodes) {
    if (IsVariable(node->op())) GRAFT_RETURN_IF_ERROR(CheckFit(*node, values[0]));
  }
  return values;
}

std::vector<Storage> FindStorage(const Graph& graph, std::span<const SavedState> saved_state) {
  NodeMap<const SavedState*> saved(graph);
  for (const SavedState& state : saved_state) {
    if (const Node* node = graph.Find(state.node)) saved[*node] = &state;
  }
  std::vector<Storage> found;
  absl::flat_hash_map<std::string, size_t> positions;
  for (const Node& node : graph.nodes()) {
    // A pass may have put an argument or a constant in the place of what was saved.
    const bool holds_state = node.signature().is_stateful && node.op() != Op::kArg &&
                             node.num_outputs() > 0 && (saved[node] != nullptr || IsTable(node));
    if (!IsVariable(node.op()) && !holds_state) continue;
    const auto [entry, is_new] = positions.try_emplace(StorageKey(node), found.size());
    if (is_new) found.push_back({.key = entry->first});
    Storage& storage = found[entry->second];
    storage.nodes.push_back(&node);
    if (storage.saved == nullptr) storage.saved = saved[node];
  }
  std::erase_if(found, [](const Storage& storage) {
    return storage.saved == nullptr && !IsVariable(storage.nodes.front()->op());
  });
  return found;
}

absl::Status HangFromInitOp(Graph& graph, const ModelState& state, std::span<const Storage> kept,
                            std::span<const Node* const> initializers, const NodeSet& served,
                            FreezeResult& result) {
  const Node* init = graph.Find(state.init_op);
  if (init == nullptr && kept.empty() && initializers.empty()) return absl::OkStatus();
  if (init == nullptr) {
    init = Builder(graph).Add(state.restore_op.empty() ? "init" : state.restore_op, Op::kNoOp).node;
  }
  graph.SetPinned(*init);
  for (const Node* initializer : initializers) graph.AddControlEdge(*initializer, *init);

  const NodeSet initializing = Ancestors(graph, std::span(&init, 1));
  for (const Storage& storage : kept) {
    GRAFT_ASSIGN_OR_RETURN(const Node* assignment, AddAssignment(graph, storage));
    graph.AddControlEdge(*assignment, *init);
    for (const Node* node : storage.nodes) {
      for (const Edge& use : node->output().uses()) {
        if (initializing.contains(use.consumer()) && !served.contains(use.consumer())) {
          graph.AddControlEdge(*assignment, use.consumer());
        }
      }
    }
    result.kept.emplace_back(storage.nodes.front()->name());
  }
  if (init->op() != Op::kNoOp || !init->control_inputs().empty()) result.init_op = init->name();
  return absl::OkStatus();
}

}  // namespace graft::freeze
