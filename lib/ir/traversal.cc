#include "graft/ir/traversal.h"

#include <algorithm>

#include "graft/support/status.h"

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

}  // namespace

absl::StatusOr<std::vector<const Node*>> TopologicalOrder(const Graph& graph) {
  std::vector<const Node*> order;
  order.reserve(graph.num_nodes());
  std::vector<Progress> progress(graph.id_limit(), Progress::kUnseen);
  std::vector<PathEntry> path;  // Up to, but without, the current visit.
  for (const Node& root : graph.nodes()) {
    if (progress[root.id()] == Progress::kDone) continue;
    PathEntry current(root);
    while (true) {
      if (const Node* producer = current.NextPending(progress)) {
        progress[current.node().id()] = Progress::kOnPath;
        path.push_back(current);
        if (progress[producer->id()] == Progress::kOnPath) return CycleError(path, *producer);
        current = PathEntry(*producer);
        continue;
      }
      progress[current.node().id()] = Progress::kDone;
      order.push_back(&current.node());
      if (path.empty()) break;
      current = path.back();
      path.pop_back();
    }
  }
  return order;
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
