// Which values a compiler needs to know at compile time, and why. See
// docs/passes/const-analysis.md.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/graph.h"
#include "graft/ir/node_map.h"

namespace graft {

struct ConstAnalysisOptions {
  // If set, a demand travels only along the edges of the analysed graph for which this holds. It is
  // not asked about edges inside functions.
  std::function<bool(const Edge&)> edge_filter = {};
};

// The edges that a value travels, into and out of functions, to an input that must be constant,
// which is the last. A call that only computes the value is one step: its body is not spelt out.
struct DemandPath {
  std::vector<const Edge*> edges;
};

// One line for each edge; the middle of a very long path is left out.
std::string ToString(const DemandPath& path);

// A loop needs a constant that may change from turn to turn, so no constant operand can supply it.
struct LoopVaryingDemand {
  const Node* loop = nullptr;      // A While, in the analysed graph or in a function that it runs.
  int variable = 0;                // Which of its operands.
  const Node* argument = nullptr;  // The _Arg of its cond or body; ask Why() for the path.
};

std::string ToString(const LoopVaryingDemand& demand);

// What BackwardsConstAnalysis() finds. It points into the module, and describes it as it was.
class ConstAnalysis {
 public:
  // The `index` of each _Arg that must be constant, ascending.
  std::span<const int> arguments() const { return arguments_; }
  // The nodes of which some result must be constant, in the order of their ids.
  std::vector<const Node*> Nodes() const;
  // Whether a node of the analysed graph is one of those.
  bool contains(const Node& node) const { return nodes_.contains(node); }
  std::span<const LoopVaryingDemand> loop_varying_demands() const { return loop_varying_demands_; }

  // Why a node must be constant; no edges if it need not be. It may also be a node of a function
  // that the graph runs. Linear in the demands.
  DemandPath Why(const Node& node) const;
  DemandPath WhyArgument(int index) const;

 private:
  friend class DemandTracer;

  struct Demand {
    Output value() const { return {node, port}; }

    const Node* node;
    const Edge* edge;  // That reads the value; null for a variable that a loop's result needs.
    int port;
    int cause;  // The demand that led to this one, or -1 if the edge's consumer is the origin.
  };

  const Graph* graph_ = nullptr;
  NodeSet nodes_;
  std::vector<int> arguments_;
  std::vector<LoopVaryingDemand> loop_varying_demands_;
  std::vector<Demand> demands_;
};

// Follows each input that must be constant back to its sources, through calls, branches and loops,
// result by result. A function is read once for its own needs and once for each result that is
// demanded, however often it is called. Fails on a missing, malformed or recursive function.
absl::StatusOr<ConstAnalysis> BackwardsConstAnalysis(const Graph& graph,
                                                     const ConstAnalysisOptions& options = {});

// The inputs, ascending, that one node needs as constants even if its results need not be: those
// that its signature marks `const` or its `_XlaCompileTimeConstantInputs` attribute lists instead,
// and those that its functions need. Fails as BackwardsConstAnalysis() does.
absl::StatusOr<std::vector<int>> GetCompileTimeConstInputs(const Node& node);

}  // namespace graft
