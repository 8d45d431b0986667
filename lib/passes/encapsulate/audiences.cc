// Partition refinement: each entry point splits every audience into the nodes that it needs, which
// get a new number, and the rest.
#include "passes/encapsulate/audiences.h"

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graft/ir/purity.h"
#include "graft/ir/traversal.h"

namespace graft::encapsulation {
namespace {

// How many edges the walks from single nodes may follow in all.
constexpr int64_t kBaseBudget = 1 << 24;
constexpr int64_t kBudgetPerNode = 16;

class Refinement {
 public:
  explicit Refinement(const Graph& graph) : audiences_(graph, kNoAudience) {}

  void AddEntryPoint(std::span<const Node* const> roots) {
    const int first_new = next_audience_;
    absl::flat_hash_map<int, int> renumbered;
    std::vector<const Node*> pending;
    const auto visit = [&](const Node& node) {
      ++work_;
      int& audience = audiences_[node];
      if (audience >= first_new) return;
      const auto [entry, is_new] = renumbered.try_emplace(audience, next_audience_);
      if (is_new) ++next_audience_;
      audience = entry->second;
      pending.push_back(&node);
    };
    for (const Node* root : roots) visit(*root);
    while (!pending.empty()) {
      const Node& node = *pending.back();
      pending.pop_back();
      ForEachProducer(node, visit);
    }
  }

  int64_t work() const { return work_; }
  NodeMap<int>& audiences() { return audiences_; }

 private:
  NodeMap<int> audiences_;
  int next_audience_ = kNoAudience + 1;
  int64_t work_ = 0;
};

}  // namespace

NodeMap<int> FindAudiences(const Graph& graph) {
  std::vector<const Node*> results = Roots(graph);
  std::erase_if(results, [](const Node* node) {
    return node->op() != Op::kRetval && !node->is_control_result();
  });
  Refinement refinement(graph);
  refinement.AddEntryPoint(results);

  const bool sinks_are_fetched = !HasKnownResults(graph);
  const int64_t budget = kBaseBudget + kBudgetPerNode * graph.id_limit();
  std::vector<const Node*> over_budget;
  for (const Node& node : graph.nodes()) {
    if (!node.is_pinned() && !(sinks_are_fetched && IsUnused(node))) continue;
    if (const Node* root = &node; refinement.work() < budget) {
      refinement.AddEntryPoint({&root, 1});
    } else {
      over_budget.push_back(root);
    }
  }

  const NodeSet undecided = Ancestors(graph, over_budget);
  for (const Node& node : graph.nodes()) {
    if (undecided.contains(node)) refinement.audiences()[node] = kNoAudience;
  }
  return std::move(refinement.audiences());
}

}  // namespace graft::encapsulation
