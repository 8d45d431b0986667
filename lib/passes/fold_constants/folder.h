// Folds one graph, in one walk that visits producers first.
//
// Invariant: the graph is valid after every edit, and a node that stands for another runs under the
// same conditions and after the same effects. So whatever is no longer read is still waited for,
// unless Lineage shows that it is free. Cost: linear, since a fold copies only a few control edges
// for each operand, and evaluation draws on one budget for the whole module.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "graft/ir/shapes.h"
#include "graft/ops/evaluator.h"
#include "graft/passes/fold_constants.h"
#include "graft/passes/inline.h"
#include "passes/fold_constants/lineage.h"
#include "support/strings.h"

namespace graft::folding {

// What all graphs of a module share.
struct Ledger {
  const FoldConstantsOptions& options;
  int64_t spare_bytes = 0;
  int64_t spare_steps = 0;
  int64_t spare_nodes = 0;
  FoldConstantsResult result = {};
};

class Folder {
 public:
  Folder(Graph& graph, Shapes shapes, Ledger& ledger);

  absl::Status Run();
  // Whether `shapes` holds for the node in every run.
  bool TrustsShapesOf(const Node& node) const { return !lineage_.MayBeFed(node); }

 private:
  enum class State : uint8_t { kNew, kOpen, kDone };
  static constexpr int kMaxCopiedWaits = 8;
  using Waits = absl::InlinedVector<const Node*, 4>;
  struct Loop {
    std::vector<const Node*> enters;
    size_t num_dead_enters = 0;
    const Node* enter_with_all_writes = nullptr;  // Of those counted.
    bool enters_are_pushed = false;
  };

  // folder.cc: the walk, waiting and erasing.

  absl::Status VisitWithAncestors(const Node& root);
  void PushPrerequisites(const Node& node);
  absl::Status Visit(const Node& node);
  void Finish(const Node& node);
  // Adds a node, to be visited before any that is still open.
  const Node& AddBeside(const Node& original, std::string_view suffix, const Operation& operation,
                        std::span<const Output> inputs = {});
  absl::StatusOr<const Operation*> IdentityOf(Output value);
  static Waits DataProducers(const Node& node);
  // Whether its control inputs are few enough to copy to each of its readers.
  static bool HasFewWaits(const Node& node);
  // Adds what a node must wait for if it no longer reads `value`.
  absl::Status AddWaits(Output value, Waits& waits);
  void Wait(const Node& node, const Waits& waits);
  // Changes the node's op and inputs in place, and releases the inputs that it had.
  void Become(const Node& node, const Operation& operation, std::span<const Output> inputs = {});
  void Release(const Node& node);
  void Erase(const Node& node);
  void EraseDeadNodes();
  void EraseReleasedNodes();

  // values.cc

  static const Tensor* ConstantOf(Output value);
  std::optional<Tensor> KnownValue(Output value) const;
  absl::Status FoldValues(const Node& node);
  Tensors EvaluateNode(const Node& node);
  std::optional<Tensor> InferResult(Output result) const;
  Tensors InferResults(const Node& node) const;
  bool IsReplaceable(const Node& node, const Tensors& results, const Waits& waits) const;
  static int64_t BytesFreedBy(const Node& node);
  bool IsAffordable(const Node& node, const Tensors& results, bool replaces_node) const;
  absl::Status ReplacePorts(const Node& node, const Tensors& results, Waits waits);
  absl::StatusOr<const Operation*> MakeConstant(const Tensor& value);

  // branches.cc

  absl::Status TakeBranch(const Node& node);
  absl::Status TakeArm(const Node& node);
  absl::Status SimplifyMerge(const Node& node);
  absl::Status ForwardWithIndex(const Node& merge, int index);
  void CountDeadEnter(const Node& enter);
  Loop* LoopWithDeadEntry(const Node& node);

  Graph& graph_;
  const Shapes shapes_;
  Ledger& ledger_;
  const bool has_known_results_;
  Lineage lineage_;
  NodeMap<State> states_;
  NodeSet released_;  // Nodes that lost a reader.
  std::vector<const Node*> stack_;
  std::vector<const Node*> finished_;  // Producers first.
  TextMap<Loop> loops_;                // By frame name.
  absl::flat_hash_map<Output, const Node*> arm_pivots_;
  std::optional<BodyInliner> inliner_;
};

// What a constant counts towards the growth of the model.
int64_t StoredBytes(const Tensor& tensor);
// The evaluation that a graph's constants pay for.
int64_t StepsEarnedBy(const Graph& graph);

}  // namespace graft::folding
