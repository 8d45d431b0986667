// Holds a node's operands to its op's shape function. A rule or the evaluator checks only what it
// relies on, so either may give a meaning to operands that TensorFlow refuses.
#pragma once

#include <map>
#include <span>

#include "absl/status/status.h"
#include "compile/lower/datum.h"
#include "graft/ir/graph.h"
#include "ops/shape_functions/context/node_inference.h"

namespace graft::compile::lowering {

// RefineShapes() would not do: it knows less than lowering of the shapes in a call or in one turn
// of a loop, and also judges nodes that lowering never reaches.
class OperandCheck final : private internal::Surroundings {
 public:
  explicit OperandCheck(Cells& cells) : cells_(cells) {}

  // `inputs` stand for the node's first inputs, and the cells are as the node finds them.
  absl::Status operator()(const Node& node, const Data& inputs);

 private:
  const Node& Producer(Output output) override { return *output.node; }
  const Tensor* Evaluate(Output output) override { return (*table_)[output].tensor; }
  bool AlwaysRuns(const Node& /*node*/) override { return false; }

  absl::Status RunShapeFunction(const Node& node, std::span<internal::Facts> outputs);
  internal::Facts& FactsAt(Output output) { return table_->outputs(*output.node)[output.port]; }
  internal::Facts FactsOf(const Node& node, int input, const Data& inputs);
  internal::Facts FactsOfVariable(Output variable, const Datum& contents);
  internal::Facts FactsOfList(const List& list, DataType dtype, bool reads_gap);
  Shape Intern(const Sizes& sizes);

  Cells& cells_;
  internal::SymbolPool pool_;
  std::map<const Graph*, internal::FactTable> tables_;
  internal::FactTable* table_ = nullptr;  // That of the node being checked.
};

}  // namespace graft::compile::lowering
