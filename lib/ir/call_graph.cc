// The walks of calls.h.
#include <algorithm>
#include <utility>

#include "graft/ir/calls.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft {
namespace {

// A depth-first search of the call graph.
class CalleesFirst {
 public:
  absl::StatusOr<std::vector<const Graph*>> Run(const Graph& root) && {
    constexpr size_t kRoom = 14;
    is_done_.reserve(kRoom);
    pending_.reserve(kRoom);
    order_.reserve(kRoom);
    is_done_[&root] = false;
    GRAFT_RETURN_IF_ERROR(Enter(root));
    while (!pending_.empty()) {
      const auto [caller, graph] = pending_.back();
      pending_.pop_back();
      if (caller == nullptr) {
        is_done_[graph] = true;
        order_.push_back(graph);
      } else if (const auto [entry, is_new] = is_done_.try_emplace(graph, false); is_new) {
        GRAFT_RETURN_IF_ERROR(Enter(*graph));
      } else if (!entry->second) {
        return InvalidArgument(*caller, ": the function '", graph->function_name(),
                               "' is recursive");
      }
    }
    return std::move(order_);
  }

 private:
  // A graph to enter from `caller`, or without one to leave.
  struct Task {
    const Node* caller;
    const Graph* graph;
  };

  absl::Status Enter(const Graph& graph) {
    pending_.push_back({nullptr, &graph});
    const size_t first = pending_.size();
    const std::vector<const Node*> callers = graph.NodesWithFunctions();
    absl::flat_hash_set<const Operation*> seen;
    for (const Node* node : callers) {
      if (callers.size() > 1 && !seen.insert(&node->operation()).second) continue;
      GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(*node));
      for (const Graph* body : bodies) pending_.push_back({node, body});
    }
    std::ranges::reverse(std::span(pending_).subspan(first));
    return absl::OkStatus();
  }

  absl::flat_hash_map<const Graph*, bool> is_done_;
  std::vector<Task> pending_;
  std::vector<const Graph*> order_;
};

// Gives callers of polymorphic functions concrete ones, one for each instance.
class Specializer {
 public:
  explicit Specializer(Module& module) : module_(module) {}

  absl::Status Run() {
    pending_.push_back(&module_.main());
    while (!pending_.empty()) {
      Graph& graph = *pending_.back();
      pending_.pop_back();
      for (const Node* node : graph.NodesWithFunctions()) {
        GRAFT_RETURN_IF_ERROR(Redirect(graph, *node));
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Redirect(Graph& graph, const Node& node) {
    std::vector<FunctionRef> functions = CalledFunctions(node);
    bool changed = false;
    for (FunctionRef& function : functions) {
      GRAFT_ASSIGN_OR_RETURN(const std::string_view name, ConcreteName(function));
      if (name == function.name) continue;
      function = {std::string(name)};
      changed = true;
    }
    if (!changed) return absl::OkStatus();
    if (node.op() != Op::kFunction) {
      return graph.SetAttrs(node, WithCalledFunctions(node, std::move(functions)));
    }
    AttrList attrs = node.attrs();
    for (const AttrSignature& declared : node.signature().attrs) attrs.Erase(declared.name);
    GRAFT_ASSIGN_OR_RETURN(const Operation* call, module_.MakeOperation(functions[0].name, attrs));
    graph.SetOperation(node, *call);
    return absl::OkStatus();
  }

  absl::StatusOr<std::string_view> ConcreteName(const FunctionRef& reference) {
    GRAFT_ASSIGN_OR_RETURN(const Graph* body, module_.Body(reference));
    const auto [entry, is_new] = concrete_names_.try_emplace(body);
    if (!is_new) return entry->second;
    const Function* function = module_.FindFunction(reference.name);
    if (function->is_polymorphic()) {
      GRAFT_ASSIGN_OR_RETURN(
          function,
          module_.AddFunction(function->name(), module_.CopyGraph(*body), function->attrs()));
    }
    GRAFT_ASSIGN_OR_RETURN(pending_.emplace_back(), module_.MutableBody(function->name()));
    return entry->second = function->name();
  }

  Module& module_;
  std::vector<Graph*> pending_;
  absl::flat_hash_map<const Graph*, std::string_view> concrete_names_;
};

// Collects the functions that a graph mentions, directly or through others.
class Mentions {
 public:
  explicit Mentions(const Module& module) : module_(module) {
    reached_.reserve(module.functions().size());
    for (const ModuleInfo::Gradient& entry : module.info().gradients) {
      gradients_[entry.function] = entry.gradient;
    }
  }

  size_t size() const { return reached_.size(); }
  bool contains(const Function& function) const { return reached_.contains(&function); }

  absl::Status Collect(const Graph& root) {
    Add(root);
    while (!pending_.empty()) {
      const Function& function = *pending_.back();
      pending_.pop_back();
      Add(function.attrs());
      if (const auto entry = gradients_.find(function.name()); entry != gradients_.end()) {
        Add(entry->second);
      }
      if (const Graph* body = function.built_body()) {
        Add(*body);
        continue;
      }
      GRAFT_ASSIGN_OR_RETURN(
          const std::vector<std::string> names,
          WithContext(function.source()->MentionedNames(), "function '", function.name(), "'"));
      for (const std::string& name : names) Add(name);
    }
    return absl::OkStatus();
  }

 private:
  void Add(std::string_view name) {
    const Function* function = module_.FindFunction(name);
    if (function != nullptr && reached_.insert(function).second) pending_.push_back(function);
  }

  void Add(const AttrList& attrs) {
    for (const Attr& attr : attrs) {
      for (const FunctionRef& function : attr.value.functions()) {
        Add(function.name);
        Add(function.attrs);
      }
    }
  }

  void Add(const Graph& graph) {
    for (const Node* node : graph.NodesWithFunctions()) {
      if (node->op() == Op::kFunction) Add(node->op_name());
      Add(node->attrs());
    }
  }

  const Module& module_;
  TextMap<std::string_view> gradients_;
  absl::flat_hash_set<const Function*> reached_;
  std::vector<const Function*> pending_;
};

}  // namespace

absl::StatusOr<std::vector<const Graph*>> GraphsCalleesFirst(const Graph& root) {
  if (root.NodesWithFunctions().empty()) return std::vector{&root};
  return CalleesFirst().Run(root);
}

absl::StatusOr<std::vector<Graph*>> EditableGraphsCalleesFirst(Module& module) {
  GRAFT_ASSIGN_OR_RETURN(std::vector<const Graph*> graphs, GraphsCalleesFirst(module.main()));
  const auto is_polymorphic = [&](const Graph* graph) {
    const Function* function = module.FindFunction(graph->function_name());
    return function != nullptr && function->is_polymorphic();
  };
  if (std::ranges::any_of(graphs, is_polymorphic)) {
    GRAFT_RETURN_IF_ERROR(Specializer(module).Run());
    GRAFT_ASSIGN_OR_RETURN(graphs, GraphsCalleesFirst(module.main()));
  }
  std::vector<Graph*> editable;
  editable.reserve(graphs.size());
  for (const Graph* graph : graphs) editable.push_back(const_cast<Graph*>(graph));  // All concrete.
  return editable;
}

absl::Status RemoveUnusedFunctions(Module& module) {
  if (module.functions().empty()) return absl::OkStatus();
  Mentions mentions(module);
  GRAFT_RETURN_IF_ERROR(mentions.Collect(module.main()));
  if (mentions.size() == module.functions().size()) return absl::OkStatus();
  module.RemoveFunctionsIf([&](const Function& function) { return !mentions.contains(function); });
  return absl::OkStatus();
}

}  // namespace graft
