// Which resource results of If, Case and While are always one of their operands.
#pragma once

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graft/ir/graph.h"

namespace graft::rearranging {

// Looks through Identity, IdentityN, calls, branches and loops. Remembers each body that it has
// seen, so a body's results must keep their meaning for as long as it is used.
class ResourceFlow {
 public:
  static constexpr int kVaries = -1;

  // Each graph must be added after those that it runs.
  absl::Status Add(const Graph& body);

  // For each output of an If, Case, While or call whose bodies have been added: the index of the
  // operand that it always is, or kVaries. Values other than resources count as varying.
  absl::StatusOr<std::span<const int>> OperandsReturned(const Node& node);

 private:
  absl::StatusOr<int> ArgumentBehind(Output resource);

  absl::flat_hash_map<const Graph*, std::vector<int>> by_body_;
  absl::flat_hash_map<const Operation*, std::vector<int>> by_operation_;
};

}  // namespace graft::rearranging
