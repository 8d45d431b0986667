#include "passes/init_graph/variables.h"

#include "graft/ir/saved_state.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft {
namespace {

class HandleIndex {
 public:
  explicit HandleIndex(const Graph& graph) : graph_(graph) {
    for (const Node& node : graph.nodes()) {
      if (node.op() != Op::kVarHandleOp) continue;
      handles_[StorageName(node)].push_back(&node);
      keys_.push_back(StorageName(node));
    }
  }

  // Each variable may be taken once.
  absl::StatusOr<FoundVariable> Take(const VariableArgument& variable) {
    auto entry = handles_.find(variable.node);
    if (const Node* named = graph_.Find(variable.node);
        named != nullptr && entry == handles_.end()) {
      if (named->op() != Op::kVarHandleOp) return InvalidArgument(*named, " is not a VarHandleOp");
      entry = handles_.find(StorageName(*named));
    }
    if (entry == handles_.end())
      return NotFound("no VarHandleOp has this name", DidYouMean(variable.node, keys_));
    if (entry->second.empty()) return InvalidArgument("it is listed twice");

    const Node& first = *entry->second.front();
    for (const Node* handle : entry->second) {
      if (handle->attr("container") != first.attr("container")) {
        return InvalidArgument("it is ambiguous: ", first, " and ", *handle,
                               " are in different containers");
      }
    }
    const DataType dtype = first.attr("dtype").type();
    if (variable.type != DataType::kUnknown && variable.type != dtype) {
      return InvalidArgument("it is given as ", variable.type, ", but holds ", dtype);
    }
    return FoundVariable{std::exchange(entry->second, {}), dtype,
                         variable.shape.has_rank() ? variable.shape : first.attr("shape").shape()};
  }

 private:
  const Graph& graph_;
  TextMap<std::vector<const Node*>> handles_;
  std::vector<std::string_view> keys_;
};

}  // namespace

absl::StatusOr<std::vector<FoundVariable>> FindVariables(
    const Graph& graph, std::span<const VariableArgument> variables) {
  std::vector<FoundVariable> found;
  if (variables.empty()) return found;
  HandleIndex index(graph);
  for (const VariableArgument& variable : variables) {
    GRAFT_ASSIGN_OR_RETURN(found.emplace_back(),
                           WithContext(index.Take(variable), "variable '", variable.node, "'"));
  }
  return found;
}

}  // namespace graft
