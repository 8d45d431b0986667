// What a checkpoint holds for a graph, in terms that know no file format.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/op.h"
#include "graft/ir/tensor.h"

namespace graft {

constexpr bool IsVariable(Op op) {
  return op == Op::kVarHandleOp || op == Op::kVariable || op == Op::kVariableV2;
}

struct SavedState {
  std::string node;  // A variable or a mutable table of the top-level graph.
  // A variable's one value, or a table's keys and values. Only called if the node is needed.
  std::function<absl::StatusOr<std::vector<Tensor>>()> read;
};

}  // namespace graft
