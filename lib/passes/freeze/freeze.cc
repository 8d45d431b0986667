#include "graft/passes/freeze.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "graft/ir/calls.h"
#include "graft/ir/colocation.h"
#include "graft/ir/traversal.h"
#include "graft/ir/verifier.h"
#include "graft/support/status.h"
#include "passes/freeze/handle_classes.h"
#include "passes/freeze/retype.h"
#include "passes/freeze/storage.h"

namespace graft {
namespace freeze {
namespace {

class Freezer {
 public:
  Freezer(Module& module, const ModelState& state)
      : module_(module),
        graph_(module.main()),
        state_(state),
        init_(graph_.Find(state.init_op)),
        storage_(FindStorage(graph_, state.saved_state)) {}

  absl::StatusOr<FreezeResult> Run(const Config& config) && {
    GRAFT_RETURN_IF_ERROR(FindEndpoints(config));
    SetAside(config.variables);
    GRAFT_RETURN_IF_ERROR(DropUnneeded());
    GRAFT_ASSIGN_OR_RETURN(HandleClasses classes, Classify());

    std::vector<Storage> kept;
    std::vector<std::pair<const Storage*, Tensor>> frozen;
    for (const Storage& storage : storage_) {
      const Output handle = storage.nodes.front()->output();
      if (!classes.MustStay(handle)) {
        if (storage.saved == nullptr) return NoValue(*handle.node);
        GRAFT_ASSIGN_OR_RETURN(const std::vector<Tensor> values, storage.Read());
        GRAFT_RETURN_IF_ERROR(classes.Freeze(handle, values[0].dtype()));
        frozen.emplace_back(&storage, values[0]);
      } else if (storage.saved != nullptr) {
        kept.push_back(storage);
      }
    }
    GRAFT_RETURN_IF_ERROR(HangFromInitOp(graph_, state_, kept, initializers_, served_, result_));
    GRAFT_RETURN_IF_ERROR(Retype(module_, std::move(classes), summaries_));
    for (const auto& [storage, value] : frozen) GRAFT_RETURN_IF_ERROR(MakeConst(*storage, value));

    GRAFT_RETURN_IF_ERROR(DropDanglingColocations(graph_));
    GRAFT_RETURN_IF_ERROR(RemoveUnusedFunctions(module_));
    GRAFT_RETURN_IF_ERROR(Verify(module_));  // A read may ask for another type than was saved.
    return std::move(result_);
  }

 private:
  static absl::Status NoValue(const Node& variable) {
    return FailedPrecondition(variable, " has no saved value: give the model's checkpoint");
  }

  absl::Status FindEndpoints(const Config& config) {
    endpoints_ = Roots(graph_);
    std::erase(endpoints_, init_);
    const bool has_results = std::ranges::count(endpoints_, Op::kRetval, &Node::op) > 0;
    if (endpoints_.empty() && config.fetches.empty()) {
      return InvalidArgument("freezing needs a fetch, to tell serving from training and saving");
    }
    const auto add = [&](std::string_view kind, std::string_view tensor) {
      const std::string_view name = ParseTensorName(tensor).node;
      if (has_results && graph_.Find(name) == nullptr) return absl::OkStatus();
      GRAFT_ASSIGN_OR_RETURN(endpoints_.emplace_back(),
                             WithContext(graph_.GetNode(name), kind, " '", tensor, "'"));
      return absl::OkStatus();
    };
    for (const Feed& feed : config.feeds) GRAFT_RETURN_IF_ERROR(add("feed", feed.tensor));
    for (const Fetch& fetch : config.fetches) GRAFT_RETURN_IF_ERROR(add("fetch", fetch.tensor));
    for (const Node* node : graph_.BoundaryNodes()) endpoints_.push_back(node);
    return absl::OkStatus();
  }

  // A resource that is an endpoint stays, so that is all these need besides being forgotten.
  void SetAside(std::span<const VariableArgument> variables) {
    absl::flat_hash_set<std::string> names;
    for (const VariableArgument& variable : variables) names.insert(variable.node);
    const auto is_listed = [&](const Node* node) {
      return node->op() == Op::kVarHandleOp &&
             (names.contains(std::string(node->name())) ||
              names.contains(std::string(node->attr("shared_name").string())));
    };
    std::erase_if(storage_, [&](const Storage& storage) {
      if (std::ranges::none_of(storage.nodes, is_listed)) return false;
      endpoints_.insert(endpoints_.end(), storage.nodes.begin(), storage.nodes.end());
      return true;
    });
  }

  absl::Status DropUnneeded() {
    served_ = Ancestors(graph_, endpoints_);
    std::vector<const Node*> roots = endpoints_;
    if (init_ != nullptr) roots.push_back(init_);
    GRAFT_RETURN_IF_ERROR(FindInitializers(Ancestors(graph_, roots)));
    roots.insert(roots.end(), initializers_.begin(), initializers_.end());
    EraseAllBut(graph_, Ancestors(graph_, roots));

    for (Storage& storage : storage_) {
      std::erase_if(storage.nodes, [](const Node* node) { return node->is_erased(); });
    }
    std::erase_if(storage_, [](const Storage& storage) { return storage.nodes.empty(); });
    return absl::OkStatus();
  }

  // A checkpoint leaves out local variables, so those keep their initializers. With no checkpoint
  // at all, an initializer would pass off an untrained model as frozen.
  absl::Status FindInitializers(const NodeSet& needed) {
    for (const Storage& storage : storage_) {
      if (storage.saved != nullptr) continue;
      for (const Node* variable : storage.nodes) {
        const Node* initializer = graph_.Find(Cat(variable->name(), "/Assign"));
        if (!needed.contains(*variable) || initializer == nullptr ||
            needed.contains(*initializer)) {
          continue;
        }
        if (state_.saved_state.empty()) return NoValue(*variable);
        initializers_.push_back(initializer);
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<HandleClasses> Classify() {
    GRAFT_ASSIGN_OR_RETURN(std::vector<const Graph*> bodies, GraphsCalleesFirst(graph_));
    bodies.pop_back();
    absl::flat_hash_set<std::string> named_in_functions;
    for (const Graph* body : bodies) {
      GRAFT_ASSIGN_OR_RETURN(HandleClasses classes, HandleClasses::Find(*body, summaries_));
      GRAFT_ASSIGN_OR_RETURN(summaries_[body], classes.Summarize(*body));
      for (const Node& node : body->nodes()) {
        if (IsVariable(node.op())) named_in_functions.insert(StorageKey(node));
      }
    }

    GRAFT_ASSIGN_OR_RETURN(HandleClasses classes, HandleClasses::Find(graph_, summaries_));
    for (const Storage& storage : storage_) {
      const Output first = storage.nodes.front()->output();
      for (const Node* node : storage.nodes) classes.Join(first, node->output());
      if (named_in_functions.contains(storage.key)) classes.MakeStay(first);
    }
    for (const Node* node : endpoints_) {
      for (int port = 0; port < node->num_outputs(); ++port) {
        if (IsExposedHandle(node->output(port))) classes.MakeStay(node->output(port));
      }
    }
    return classes;
  }

  // A While passes its resources through, and is fetched or pinned for its other results.
  static bool IsExposedHandle(Output output) {
    return output.dtype() == DataType::kResource && !IsWhile(output.node->op());
  }

  absl::Status MakeConst(const Storage& storage, const Tensor& value) {
    GRAFT_ASSIGN_OR_RETURN(
        const Operation* constant,
        module_.MakeOperation(Op::kConst, {{"dtype", value.dtype()}, {"value", value}}));
    for (const Node* node : storage.nodes) graph_.SetOperation(*node, *constant);
    ++result_.num_frozen;
    result_.num_bytes += std::ssize(value.bytes());
    for (const std::string& text : value.strings()) result_.num_bytes += std::ssize(text);
    return absl::OkStatus();
  }

  Module& module_;
  Graph& graph_;
  const ModelState& state_;
  const Node* init_;
  std::vector<Storage> storage_;
  std::vector<const Node*> endpoints_;  // What must survive, apart from the init op.
  NodeSet served_;                      // Their ancestors.
  std::vector<const Node*> initializers_;
  Summaries summaries_;
  FreezeResult result_;
};

}  // namespace
}  // namespace freeze

absl::StatusOr<FreezeResult> Freeze(Module& module, const ModelState& state, const Config& config) {
  return freeze::Freezer(module, state).Run(config);
}

absl::StatusOr<FreezeResult> EmbedSavedState(Module& module, const ModelState& state) {
  Graph& graph = module.main();
  std::vector<freeze::Storage> kept = freeze::FindStorage(graph, state.saved_state);
  std::erase_if(kept, [](const freeze::Storage& storage) { return storage.saved == nullptr; });

  // Any node that nothing reads or waits for may be fetched, apart from the init op.
  std::vector<const Node*> ends;
  for (const Node& node : graph.nodes()) {
    if (node.name() != state.init_op && !node.has_data_uses() && node.control_outputs().empty()) {
      ends.push_back(&node);
    }
  }
  FreezeResult result;
  GRAFT_RETURN_IF_ERROR(
      freeze::HangFromInitOp(graph, state, kept, {}, Ancestors(graph, ends), result));
  return result;
}

}  // namespace graft
