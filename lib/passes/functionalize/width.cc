// An If or a While is made of nodes that are connected inside constructs, and each of its results
// stands for an input or an output of one of those.
#include "passes/functionalize/width.h"

#include <cstdint>
#include <optional>

#include "graft/analysis/union_find.h"
#include "graft/ir/limits.h"

namespace graft::functionalize {
namespace {

struct Ports {
  friend std::optional<Ports> Merge(Ports a, Ports b) { return Ports{a.count + b.count}; }

  int64_t count = 0;
};

int64_t CountPorts(const Node& node) { return int64_t{node.num_inputs()} + node.num_outputs(); }

}  // namespace

bool MayHaveTooManyResults(const Graph& graph, const Nesting& nesting) {
  int64_t total = 0;
  for (const Node* node : nesting.involved()) total += CountPorts(*node);
  if (total <= kMaxOutputs) return false;

  UnionFind<Ports> groups(static_cast<int>(graph.id_limit()));
  for (const Node* node : nesting.involved()) {
    groups.PropertyOf(node->id()).count += CountPorts(*node);
    ForEachProducer(*node, [&](const Node& producer) {
      if (nesting.of(producer) != kRootContext || IsSwitch(producer.op())) {
        groups.Union(producer.id(), node->id());
      }
    });
    if (IsEnter(node->op())) {
      const ControlContexts& contexts = nesting.contexts();
      groups.Union(contexts[contexts[nesting.of(*node)].frame].enters.front()->id(), node->id());
    }
    if (groups.PropertyOf(node->id()).count > kMaxOutputs) return true;
  }
  return false;
}

}  // namespace graft::functionalize
