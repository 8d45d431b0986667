// Runs a whole graph on the evaluator, so that a test can compare a pass's output with its input.
// Link graft_test_interpreter.
//
// Besides what Evaluate() knows, it runs If, Case, While, calls, v1 control flow with TensorFlow's
// frames and dead values, resource variables, Assert, NoOp and Placeholders.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/graph.h"

namespace graft::test {

using NamedTensors = std::map<std::string, Tensor, std::less<>>;

struct RunOptions {
  std::vector<Tensor> arguments = {};  // For the _Arg nodes, by index.
  NamedTensors feeds = {};             // By the name of a node with one output, which is not run.
  std::vector<std::string> fetches = {};  // "name" or "name:port". A NoOp is run and gives nothing.
  NamedTensors variables = {};            // By a VarHandleOp's `shared_name`, or else its name.
  // Decides which of the nodes that are ready runs next, so a missing control edge shows.
  uint32_t seed = 0;
  int64_t max_steps = 1'000'000;  // Nodes run, so that an endless loop fails.
  // Sees each live value, on every turn of a loop and inside functions too.
  std::function<void(Output, const Tensor&)> observer = nullptr;
};

struct RunResult {
  bool operator==(const RunResult&) const = default;

  std::vector<Tensor> values;  // Those of the _Retval nodes by index, then the fetches.
  NamedTensors variables;
  std::map<std::string, std::vector<Tensor>> writes;  // The values each variable took, in order.
};
std::ostream& operator<<(std::ostream& out, const RunResult& result);

// Runs the fetches, Roots(graph) and what they need; a function also runs all its stateful nodes.
// Fails as Evaluate() does, and if a result is dead or never arrives.
absl::StatusOr<RunResult> Interpret(const Graph& graph, const RunOptions& options = {});

// The handle of a variable, to pass as a resource argument.
Tensor VariableHandle(std::string name);

}  // namespace graft::test
