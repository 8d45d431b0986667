// Finds the VarHandleOps that a config's variables mean.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/config.h"
#include "graft/ir/graph.h"

namespace graft {

struct FoundVariable {
  std::vector<const Node*> handles;  // Every VarHandleOp that refers to it.
  DataType dtype = DataType::kUnknown;
  ShapeSpec shape;
};

absl::StatusOr<std::vector<FoundVariable>> FindVariables(
    const Graph& graph, std::span<const VariableArgument> variables);

}  // namespace graft
