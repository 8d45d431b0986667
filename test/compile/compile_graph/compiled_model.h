// Compiles a module in the text form, runs it, and compares it with the evaluator.
#pragma once

#include <random>
#include <string_view>
#include <vector>

#include "compile/helpers/linked_code.h"
#include "graft/compile/compile_graph.h"
#include "graft/ir/config.h"
#include "helpers/expect.h"

namespace graft::test {

// Feeds every Placeholder, and fetches every output of each node whose name starts with "y".
absl::StatusOr<CompiledGraph> CompileText(std::string_view text, const CompileOptions& options = {},
                                          const std::vector<VariableArgument>& variables = {});

struct Called {
  int code = 0;
  std::vector<Tensor> arguments;
  std::vector<Tensor> results;
};

class CompiledModel {
 public:
  static absl::StatusOr<CompiledModel> Of(std::string_view text,
                                          const std::vector<VariableArgument>& variables = {});

  static absl::StatusOr<CompiledModel> Of(const CompiledGraph& compiled);

  Called Call(std::vector<Tensor> arguments) const;

 private:
  ProgramShape shape_;
  LinkedCode code_;
};

// Floats are eighths in [-2, 2]; integers are in [-8, 8], or [0, 8] if unsigned.
Tensor RandomTensor(DataType dtype, std::span<const int64_t> sizes, std::mt19937& random);

// Floats may differ by 1e-4 of the largest magnitude; infinities and NaNs must agree.
testing::AssertionResult AreClose(const Tensor& actual, const Tensor& expected);

// A Placeholder is fed its attribute `_value`, or else a random tensor. If the evaluator lacks the
// op of a node "y...", a node "want..." with the same suffix says what it must give.
void ExpectMatchesEvaluator(std::string_view text);

}  // namespace graft::test
