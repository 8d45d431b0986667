// Infers one node at a time from the facts of its inputs.
#pragma once

#include <cstdint>
#include <forward_list>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "analysis/shape_refiner/call_summaries.h"
#include "analysis/shape_refiner/constants.h"
#include "analysis/shape_refiner/rule_cache.h"
#include "graft/analysis/control_contexts.h"
#include "graft/ops/shape_registry.h"
#include "ops/shape_functions/context/node_inference.h"

namespace graft::internal {

// What a Shapes keeps alive.
struct ShapeStore {
  SymbolPool pool;
  std::forward_list<FactTable> tables;
};

struct Analysis;
// Works out the summaries that have been waited for, keeping the bodies in progress on the heap.
void CompleteWantedSummaries(Analysis& analysis);

// What the graphs of one analysis share while it runs.
struct Analysis {
  ShapeStore& store;
  const ShapeRegistry* registry;
  int graph_version;
  CallSummaries summaries{store.pool, [this] { CompleteWantedSummaries(*this); }};
  RuleCache rules{store.pool};
  int64_t constant_bytes_left = int64_t{64} << 20;
};

// Which nodes of a graph every run is taken to reach, unless a Switch stands in the way.
enum class Certainty : uint8_t {
  kNone,
  kResults,   // What its _Retval nodes and control results need.
  kPresumed,  // Failing those, what its pinned nodes need, and failing those, all.
};

// Whether the op's result is the join of its inputs. Those of an _XlaMerge are two forms of one
// computation, so it has an ordinary shape function.
constexpr bool JoinsInputs(Op op) { return IsMerge(op) && op != Op::kInternalXlaMerge; }

inline DataType FirstType(const Node& node) { return node.operation().output_types()[0]; }

// Whether the elements of a small tensor of this type are followed one by one.
constexpr bool IsTracked(DataType dtype) { return !IsRef(dtype) && HasIntegerElements(dtype); }

enum class Progress : uint8_t { kDone, kFailed, kWaiting };

class NodeRefiner final : private Surroundings {
 public:
  NodeRefiner(Analysis& analysis, FactTable& table, Certainty certainty)
      : analysis_(analysis),
        pool_(analysis.store.pool),
        table_(table),
        certainty_(certainty),
        constants_(table, pool_, analysis.constant_bytes_left) {}
  NodeRefiner(const NodeRefiner&) = delete;
  NodeRefiner& operator=(const NodeRefiner&) = delete;

  // Must be set before any node that a v1 control flow op may affect is inferred. Not owned.
  void set_contexts(const ControlContexts* contexts) { contexts_ = contexts; }
  bool HasShapeFunction(const Node& node) const;
  bool AlwaysRuns(const Node& node) override;

  // Replaces the facts of the node's outputs. Unless it is done, they are then blank; if it is
  // waiting, the analysis has summaries to work out before the node is tried again.
  [[gnu::always_inline]] Progress Infer(const Node& node) {
    const std::span<Facts> outputs = table_.Reset(node);
    const ShapeFunction* function = UserFunction(node);
    if (function == nullptr && InferTrivially(node, outputs)) return Progress::kDone;
    return RecallOrInfer(node, function, outputs);
  }
  // Sets a Merge's outputs, and those of any node whose first is known by other means.
  void SetFirstOutput(const Node& node, const Facts& facts);
  // Gives every output a shape of unknown rank, and remembers why.
  void GiveUp(const Node& node, std::string why);
  // Refines the shape of an output. Fails, changing nothing, if it contradicts `spec`.
  absl::Status Declare(Output output, const ShapeSpec& spec);
  // The facts of `output` as they cross into or out of a function.
  Facts Passed(Output output);
  bool IsDeferred(const Node& node) const { return constants_.IsDeferred(node); }

  // Of the last failure: a message that names the innermost node at fault, and one that also names
  // the node of this graph.
  const std::string& failure() const { return failure_; }
  absl::Status StatusFor(const Node& failed) const;
  // Whether something may have been concluded from a node that is only presumed to run.
  bool is_presuming() const { return is_presuming_; }

 private:
  const Node& Producer(Output output) override {
    ++num_enquiries_;
    return *output.node;
  }
  const Tensor* Evaluate(Output output) override {
    if (!table_[output].elements.is_static()) ++num_enquiries_;
    constants_.Evaluate(output);
    return constants_.Known(output);
  }

  void FindNeededNodes();
  const ShapeFunction* UserFunction(const Node& node) const {
    const ShapeRegistry* registry = analysis_.registry;
    return registry != nullptr && !registry->empty() ? registry->Find(node.op_name()) : nullptr;
  }
  // Most nodes of a frozen graph or a small body only hold or hand on a value, and leave nothing
  // open.
  [[gnu::always_inline]] bool InferTrivially(const Node& node, std::span<Facts> outputs) {
    if (node.op() == Op::kConst) {
      DescribeTensor(node.attr("value").tensor(), pool_, outputs[0]);
      // Some 64-bit values have no Dim, and need symbols.
      return FirstType(node) != DataType::kInt64 || outputs[0].elements.is_static();
    }
    if (node.op() != Op::kIdentity) return node.op() == Op::kRetval || node.op() == Op::kNoOp;
    const Edge& input = node.input_edges()[0];
    const Facts& facts = table_[input];
    if (table_.is_deferred(input.producer_id()) || facts.shape.list().has_blanks ||
        (IsTracked(FirstType(node)) && facts.elements.list().has_blanks)) {
      return false;
    }
    outputs[0] = facts;
    return true;
  }
  Progress RecallOrInfer(const Node& node, const ShapeFunction* function, std::span<Facts> outputs);
  Progress InferInFull(const Node& node, const ShapeFunction* function, std::span<Facts> outputs,
                       RuleCache::Entry* entry);
  void RunRule(const ShapeRule& rule, ShapeContext& c, RuleCache::Entry* entry);
  void FinishRule(const Node& node, std::span<Facts> outputs);
  Progress RunFunctional(ShapeContext& c);
  Progress Refuse(ShapeContext& c);
  void PassHandles(ShapeContext& c);
  void InferValues(ShapeContext& c);
  void DeferOrEvaluate(const Node& node, std::span<const Facts> outputs);
  void NameUnknowns(const Node& node, std::span<Facts> outputs, Reason reason);
  void NameUnknownsOf(Facts& facts, DataType dtype, Origin origin);

  Analysis& analysis_;
  SymbolPool& pool_;
  FactTable& table_;
  Certainty certainty_;
  LazyConstants constants_;
  const ControlContexts* contexts_ = nullptr;
  std::optional<NodeSet> needed_;
  std::string failure_;
  uint32_t num_enquiries_ = 0;  // To these Surroundings.
  bool is_failure_inside_ = false;
  bool is_presuming_ = false;
  bool needs_all_ = false;
};

}  // namespace graft::internal
