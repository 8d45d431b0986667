#include "graft/ir/traversal.h"

#include <algorithm>
#include <concepts>
#include <utility>

#include "graft/support/status.h"
#include "ir/topological_ids.h"

namespace graft {
namespace {

enum class Progress : uint8_t { kUnseen, kOnPath, kDone };

// A node on the path of the depth-first search, and how far its producers have been looked at.
class PathEntry {
 public:
  explicit PathEntry(const Node& node) : node_(&node), control_(node.control_inputs().begin()) {}

  const Node& node() const { return *node_; }

  // The next producer that is not done yet, or null.
  const Node* NextPending(std::span<const Progress> progress) {
    const auto is_pending = [&](const Node* producer) {
      return producer != nullptr && progress[producer->id()] != Progress::kDone &&
             !IsBackEdge(*producer, *node_);
    };
    while (input_ < node_->num_inputs()) {
      if (const Node* producer = node_->input(input_++).node; is_pending(producer)) return producer;
    }
    while (control_ != node_->control_inputs().end()) {
      if (const Node* producer = &(control_++)->producer(); is_pending(producer)) return producer;
    }
    return nullptr;
  }

 private:
  const Node* node_;
  ControlEdge::IncomingList::Iterator control_;
  int input_ = 0;
};

// `path` leads from consumers to producers, and its last node reads `start`, which is on it.
absl::Status CycleError(std::span<const PathEntry> path, const Node& start) {
  constexpr size_t kMostNamesShown = 12;
  std::vector<std::string_view> names = {start.name()};
  for (auto visit = path.rbegin(); &visit->node() != &start; ++visit) {
    names.push_back(visit->node().name());
  }
  if (names.size() > kMostNamesShown) {
    names.resize(kMostNamesShown);
    names.emplace_back("...");
  }
  return InvalidArgument(start, " is on a cycle: ", Join(names, " -> "), " -> ", start.name());
}

// Scans the ids, and searches depth first from each node that may read a later one. `Entry` is
// NodeId or const Node*.
template <typename Entry>
class Sorter {
 public:
  explicit Sorter(const Graph& graph)
      : graph_(graph), progress_(graph.id_limit(), Progress::kUnseen), order_(graph.num_nodes()) {}

  absl::StatusOr<std::vector<Entry>> Run() && {
    const bool is_in_order = graph_.ids_are_in_order();
    const NodeId id_limit = graph_.id_limit();
    for (NodeId id = 0; id < id_limit; ++id) {
      const Node* node = graph_.node(id);
      if (node == nullptr || progress_[id] == Progress::kDone) continue;
      if (is_in_order || !node->may_follow_higher_id()) {
        Emit(id);
      } else {
        GRAFT_RETURN_IF_ERROR(Search(*node));
      }
    }
    return std::move(order_);
  }

 private:
  void Emit(NodeId id) {
    progress_[id] = Progress::kDone;
    if constexpr (std::same_as<Entry, NodeId>) {
      order_[size_++] = id;
    } else {
      order_[size_++] = graph_.node(id);
    }
  }

  absl::Status Search(const Node& root) {
    PathEntry current(root);
    while (true) {
      if (const Node* producer = current.NextPending(progress_)) {
        progress_[current.node().id()] = Progress::kOnPath;
        path_.push_back(current);
        if (progress_[producer->id()] == Progress::kOnPath) return CycleError(path_, *producer);
        current = PathEntry(*producer);
        continue;
      }
      Emit(current.node().id());
      if (path_.empty()) return absl::OkStatus();
      current = path_.back();
      path_.pop_back();
    }
  }

  const Graph& graph_;
  std::vector<Progress> progress_;
  std::vector<PathEntry> path_;  // Up to, but without, the current visit.
  std::vector<Entry> order_;
  size_t size_ = 0;  // How much of the order is filled.
};

}  // namespace

absl::StatusOr<std::vector<const Node*>> TopologicalOrder(const Graph& graph) {
  return Sorter<const Node*>(graph).Run();
}

absl::StatusOr<std::vector<NodeId>> TopologicalIds(const Graph& graph) {
  return Sorter<NodeId>(graph).Run();
}

NodeSet Ancestors(const Graph& graph, std::span<const Node* const> roots) {
  NodeSet reached(graph);
  std::vector<const Node*> pending;
  const auto reach = [&](const Node& node) {
    if (reached.insert(node)) pending.push_back(&node);
  };
  for (const Node* root : roots) reach(*root);
  while (!pending.empty()) {
    const Node& node = *pending.back();
    pending.pop_back();
    ForEachProducer(node, reach);
  }
  return reached;
}

std::vector<const Node*> Roots(const Graph& graph) {
  std::vector<const Node*> roots;
  for (const Node& node : graph.nodes()) {
    if (node.op() == Op::kRetval || node.is_control_result() || node.is_pinned()) {
      roots.push_back(&node);
    }
  }
  return roots;
}

void EraseAllBut(Graph& graph, const NodeSet& kept) {
  std::vector<const Node*> doomed;
  for (const Node& node : graph.nodes()) {
    if (!kept.contains(node)) doomed.push_back(&node);
  }
  graph.Erase(doomed);
}

Output SkipIdentities(Output value) {
  while (value.node->op() == Op::kIdentity || value.node->op() == Op::kIdentityN) {
    value = value.node->input(value.port);
  }
  return value;
}

}  // namespace graft
