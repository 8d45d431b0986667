// The facts of Merge and Exit nodes, and when a v1 loop has been gone through often enough.
//
// A pass over a loop starts each variable at what enters it, widened wherever an earlier pass saw
// it change. The outermost loop is gone through again, inner ones with it, until no back edge
// brings anything new, so nesting does not multiply the passes.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/shape_refiner/joins.h"
#include "analysis/shape_refiner/v1_schedule.h"

namespace graft::internal {

// What the inputs of a Merge have in common, leaving out back edges and those that `is_dead`.
Facts JoinMergeInputs(const Node& merge, const FactTable& table, SymbolPool& pool,
                      absl::FunctionRef<bool(Output)> is_dead);
bool HasBackEdge(const Node& merge);

class V1Flow {
 public:
  V1Flow(const Graph& graph, FactTable& table, SymbolPool& pool);

  const ControlContexts& contexts() const { return contexts_; }

  void OpenFrame(ContextId frame);
  // Returns whether the outermost loop has closed and must be gone through again.
  bool CloseFrame(ContextId frame);

  // Once an outermost loop is settled. Two arms within it may run on different turns, so each gets
  // its own symbols for what the loop changes.
  void SeparateArms(std::span<const ScheduleStep> loop);

  // Notes whether a constant predicate rules the node out. Call it for every node, in order.
  void Visit(const Node& node);
  bool IsDead(const Node& node) const { return dead_.contains(node); }
  // `frame` is the one that the schedule has it in.
  Facts MergeFacts(const Node& merge, ContextId frame);
  Facts ExitFacts(const Node& exit);

 private:
  struct Loop {
    uint32_t first_symbol = 0;
    std::vector<const Node*> merges;
    std::optional<Joiner> entry;
    std::optional<Renewer> renewer;
  };

  bool IsDead(Output value) const;
  bool IsRegular(const Node& merge, ContextId frame) const;

  ControlContexts contexts_;
  FactTable& table_;
  SymbolPool& pool_;
  NodeSet dead_;
  absl::flat_hash_map<ContextId, Loop> loops_;
  absl::flat_hash_map<const Node*, Facts> widened_;  // By Merge, from the last pass.
  int depth_ = 0;
  int num_passes_ = 0;
  bool has_changed_ = false;
};

}  // namespace graft::internal
