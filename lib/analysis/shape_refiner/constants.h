// Runs the evaluator on nodes whose inputs are all constant, but only once something needs them.
#pragma once

#include <cstdint>

#include "ops/shape_functions/context/symbol_pool.h"

namespace graft::internal {

class LazyConstants {
 public:
  // `bytes_left` is shared by all the graphs of one analysis.
  LazyConstants(FactTable& table, SymbolPool& pool, int64_t& bytes_left)
      : table_(table), pool_(pool), bytes_left_(bytes_left) {}

  bool HasConstantInputs(const Node& node) const {
    for (const Edge& edge : node.input_edges()) {
      const Facts& facts = table_[edge];
      if (facts.tensor == nullptr && !facts.elements.is_static() &&
          !table_.is_deferred(edge.producer_id())) {
        return false;
      }
    }
    return node.num_inputs() > 0;
  }
  // Notes whether such a node, which has just been inferred, could be evaluated, and returns that.
  bool Defer(const Node& node);
  bool IsDeferred(const Node& node) const { return table_.is_deferred(node.id()); }

  // Works it out if it is constant and cheap. Each node is tried once; the results become facts.
  void Evaluate(Output output);
  // Its value as far as the facts give it, or null.
  const Tensor* Known(Output output);

 private:
  void EvaluateNode(const Node& node);

  FactTable& table_;
  SymbolPool& pool_;
  int64_t& bytes_left_;
};

}  // namespace graft::internal
