// The outputs of calls, If, Case and While, from summaries of their bodies.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/shape_refiner/call_summaries.h"
#include "graft/ops/shape_context.h"

namespace graft::internal {

struct FunctionalResult {
  // A summary is wanted first. Otherwise the outputs are set, or `failure` is.
  bool is_waiting = false;
  std::string failure = {};  // Names the node at fault, which may be inside a body.
  std::vector<FactTable::Callee> callees = {};
};

// `operands` are the resolved facts of the inputs from FirstOperand() on.
FunctionalResult InferFunctional(ShapeContext& c, std::span<const Facts> operands,
                                 CallSummaries& summaries);

}  // namespace graft::internal
