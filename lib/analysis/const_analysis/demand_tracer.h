// The engine of const analysis.
//
// A trace is a breadth-first walk of one graph from consumers to producers. Each graph gets one
// trace for what its own nodes need, callees before callers, and one for each of its results that a
// caller demands. A trace ends in a list of arguments, which every call site then reuses, so the
// cost is the sum of the walks and does not depend on how often a function is called. A trace that
// needs another's answer waits on an explicit stack.
//
// Each demand records the earlier one that caused it; following those links explains it.
#pragma once

#include <forward_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graft/analysis/const_analysis.h"
#include "graft/ir/function.h"

namespace graft {

// For one use.
class DemandTracer {
 public:
  absl::StatusOr<ConstAnalysis> Analyse(const Graph& graph, const ConstAnalysisOptions& options);
  absl::StatusOr<std::vector<int>> ConstInputs(const Node& node);

 private:
  static constexpr int kNone = -1;

  // An argument of a graph, or an input of a node, and the demand that makes it constant.
  struct Need {
    int index;
    int demand;
  };

  using Needs = absl::InlinedVector<Need, 4>;

  struct Summary {
    const Graph* graph = nullptr;
    // Of a function. Its traces never overlap, so one mark a node will do.
    NodeMap<int> last_trace;
    Needs own_needs;
    // The rest is by result, and only for functions.
    std::vector<const Node*> results;
    std::vector<int> forwarded;  // The argument that it always equals, or kNone.
    std::vector<std::optional<Needs>> result_needs;  // Empty until one is demanded.
  };

  struct Trace {
    Summary* summary;
    int result = kNone;  // Or kNone for the graph's own needs.
    int cause = kNone;   // The demand that first asked for the result.
    int id = kNone;      // From 1, set when it starts.
    absl::InlinedVector<int, 16> queue = {};
    size_t next = 0;
    Needs needs = {};
  };

  absl::Status SummariseWithCallees(const Graph& root);
  void Summarise(const Graph& graph);
  void FindForwardedResults(Summary& summary);

  // Valid until it is asked about another node.
  std::span<Summary* const> Callees(const Node& node);
  int ForwardedInput(Output value);
  template <typename Visit>
  void ForEachOwnNeed(const Node& node, Visit visit);

  void Drain(Trace& own_trace);
  bool Start(Trace& trace);
  void Advance(Trace& trace);
  bool StackMissingTraces(Output value, int demand);
  void PropagateThroughFunctions(Trace& trace, Output value, int demand);
  void DemandEdge(Trace& trace, const Edge& edge, int cause);
  bool Mark(Trace& trace, Output value);
  bool MarkPort(const Trace& trace, Output value);
  void Enqueue(Trace& trace, Output value, const Edge* edge, int cause);

  const ConstAnalysisOptions* options_ = nullptr;
  ConstAnalysis result_;
  std::forward_list<Summary> summaries_;  // The latest first.
  absl::InlinedVector<Summary*, 8> lacking_results_;
  absl::flat_hash_map<const Graph*, Summary*> summary_of_;
  absl::flat_hash_map<const Operation*, absl::InlinedVector<Summary*, 2>> callees_;
  absl::flat_hash_set<std::pair<int, Output>> ports_;  // The marks that no node holds, by trace.
  std::vector<Trace> stack_;                           // Of results; each waits for those above it.
  int num_traces_ = 0;
  bool some_function_has_needs_ = false;
};

}  // namespace graft
