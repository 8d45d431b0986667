// Invariant: wherever a rule may apply, the root is queued or within the reach of a queued node. A
// change can matter only as many readers downstream as the deepest pattern is deep, and a node is
// in the queue at most once, so each rewrite costs only its neighbourhood.
#include "graft/rewrite/driver.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "graft/ir/colocation.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"
#include "rewrite/replacement.h"

namespace graft {
namespace {

// Lets a tiny graph be expanded into a large one.
constexpr int64_t kMinCountedNodes = 256;

class Worklist {
 public:
  explicit Worklist(const Graph& graph) : reach_(graph, 0) {}

  // Queues the node, and after it its readers up to `reach` - 1 edges away.
  void Push(const Node& node, int reach) {
    if (reach_[node] == 0) queue_.push_back(&node);
    reach_[node] = std::max(reach_[node], reach);
  }

  const Node* Pop() {
    while (!queue_.empty() && queue_.front()->is_erased()) queue_.pop_front();
    if (queue_.empty()) return nullptr;
    const Node& node = *queue_.front();
    queue_.pop_front();
    if (const int reach = std::exchange(reach_[node], 0); reach > 1) {
      ForEachConsumer(node, [&](const Node& consumer) { Push(consumer, reach - 1); });
    }
    return &node;
  }

 private:
  std::deque<const Node*> queue_;
  NodeMap<int> reach_;  // 0 unless queued.
};

bool NeedsOnlyFirstOutput(const Node& node) {
  for (int port = 1; port < node.num_outputs(); ++port) {
    if (node.is_pinned() || !node.output(port).uses().empty()) return false;
  }
  return node.num_outputs() > 0;
}

}  // namespace

absl::StatusOr<int64_t> ApplyRewrites(Graph& graph, std::span<const RewriteRule> rules,
                                      const RewriteOptions& options) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Node*> order, TopologicalOrder(graph));
  const int64_t counted_nodes = std::max<int64_t>(std::ssize(order), kMinCountedNodes);
  int depth = 1;
  for (const RewriteRule& rule : rules) depth = std::max(depth, rule.pattern.depth());
  Worklist worklist(graph);
  for (const Node* node : order) worklist.Push(*node, 1);

  rewrite::Replacer replacer(graph);
  std::vector<const Node*> touched;
  int64_t num_rewrites = 0;
  while (const Node* node = worklist.Pop()) {
    for (const RewriteRule& rule : NeedsOnlyFirstOutput(*node) ? rules : rules.first(0)) {
      const std::optional<Match> match = rule.pattern.MatchAt(node->output());
      if (!match) continue;
      GRAFT_ASSIGN_OR_RETURN(const bool changed, WithContext(replacer.Apply(rule, *match, touched),
                                                             "rule '", rule.name, "' at ", *node));
      if (!changed) continue;
      if (num_rewrites++ / counted_nodes >= options.max_rewrites_per_node) {
        return LimitExceeded("rule '", rule.name, "' at ", *node, ": the rules still apply after ",
                             num_rewrites, " rewrites, so they seem to undo or feed one another");
      }
      break;
    }
    for (const Node* changed : touched) worklist.Push(*changed, depth);
    touched.clear();
  }
  if (num_rewrites > 0) GRAFT_RETURN_IF_ERROR(DropDanglingColocations(graph));
  return num_rewrites;
}

}  // namespace graft
