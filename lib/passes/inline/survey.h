// Decides, without editing anything, which calls are inlined and what that costs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graft/passes/inline.h"
#include "passes/inline/state_use.h"

namespace graft::inlining {

// What is known of one graph.
struct Summary {
  // A node that runs functions.
  struct Site {
    const Node* node = nullptr;
    StateUse state_use = StateUse::kNone;
    const Summary* inlined = nullptr;  // The callee, if it is to be inlined.
  };

  const Graph* graph = nullptr;
  std::vector<Site> sites = {};  // In the order of their ids.
  StateUse state_use = StateUse::kNone;
  bool reads_unknown_outputs = false;
  int64_t own_size = 0;
  int64_t added_size = 0;  // By inlining its calls. Saturates.
};

// Inlines no site, judges each by its op alone, and leaves them out of `state_use`.
Summary SummarizePlainNodes(const Graph& graph);

class Survey {
 public:
  // Fails on a bad call graph, and on growth past the limit.
  static absl::StatusOr<Survey> Of(const Module& module, const InlineOptions& options);

  // The graphs that remain in use and have calls to inline, callers before their callees.
  std::span<const Summary* const> hosts() const { return hosts_; }

 private:
  absl::Status Summarize(const Graph& graph, const InlineOptions& options);
  void FindHosts(bool top_level_only);
  absl::Status CheckGrowth(int64_t max_nodes) const;

  std::vector<Summary> summaries_;  // Callees first.
  absl::flat_hash_map<const Graph*, const Summary*> by_graph_;
  absl::flat_hash_map<const Operation*, std::vector<const Summary*>> callees_;
  std::vector<const Summary*> hosts_;
};

}  // namespace graft::inlining
