// How each op becomes primitives. A family of ops is a table in one file of rules/.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "compile/lower/site.h"

namespace graft::compile::lowering {

// What a rule returns: one datum for each output, or why not. An unsupported case is
// Unimplemented(), with words that follow the op's name: "with several diagonals".
struct Outcome {
  Outcome() = default;
  Outcome(absl::Status failure) : status(std::move(failure)) {}
  Outcome(Array output) : outputs{ToDatum(output.value())} {}
  Outcome(const std::vector<Array>& arrays);
  Outcome(Data data) : outputs(std::move(data)) {}

  absl::Status status;
  Data outputs;
};

struct Rule {
  Op op;
  Outcome (*lower)(Site&);
  // Inputs that the signature marks as constants, but that the rule may do without.
  PortRange may_vary = {};
};

// Null if there is none. Control flow and ops that only pass values on are the interpreter's.
const Rule* FindRule(Op op);

std::span<const Rule> ContractionRules();
std::span<const Rule> ConvolutionRules();
std::span<const Rule> DiagonalRules();
std::span<const Rule> ElementwiseRules();
std::span<const Rule> IndexingRules();
std::span<const Rule> ListRules();
std::span<const Rule> NormalizationRules();
std::span<const Rule> PoolingRules();
std::span<const Rule> RearrangementRules();
std::span<const Rule> ReductionRules();
std::span<const Rule> ResizeRules();
std::span<const Rule> SlicingRules();
std::span<const Rule> VariableRules();

}  // namespace graft::compile::lowering
