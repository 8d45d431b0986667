// Variables, and what a checkpoint holds for a graph, in terms that know no file format.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/node.h"
#include "graft/ir/tensor.h"

namespace graft {

constexpr bool IsVariable(Op op) {
  return op == Op::kVarHandleOp || op == Op::kVariable || op == Op::kVariableV2;
}

// Variables or tables of one op and container are the same if this is: the `shared_name`, or the
// node's own name if it has none or has the one by which TensorFlow asks not to share.
inline std::string_view StorageName(const Node& node) {
  constexpr std::string_view kAnonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  const std::string_view shared_name = node.attr("shared_name").string();
  return shared_name.empty() || shared_name == kAnonymous ? node.name() : shared_name;
}

struct SavedState {
  std::string node;  // A variable or a mutable table of the top-level graph.
  // A variable's one value, or a table's keys and values. Only called if the node is needed.
  std::function<absl::StatusOr<std::vector<Tensor>>()> read;
};

}  // namespace graft
