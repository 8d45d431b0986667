#pragma once

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "graft/ir/graph.h"

namespace graft::encapsulation {

// Which nodes mean the same after they are moved into a function.
class Mobility {
 public:
  // For the nodes of `root` and of every body that it runs. Linear in all of those.
  static absl::StatusOr<Mobility> Of(const Graph& root);

  bool CanMove(const Node& node) const;

 private:
  bool IsTiedToCaller(const Node& node) const;

  // Operations that run a function with such a node in it, or one that is a segment already.
  absl::flat_hash_set<const Operation*> tied_calls_;
};

// Whether this is the body of a function that encapsulation made.
bool IsOutlinedSegment(const Graph& graph);

}  // namespace graft::encapsulation
