// Replaces calls by the bodies of their functions.
#pragma once

#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "graft/ir/module.h"

namespace graft {

inline constexpr int64_t kDefaultMaxInlinedNodes = int64_t{1} << 22;

// False if the call or its function is marked `_noinline`, or the function `api_implements`.
bool MayInline(const Node& call, const Function& callee);

struct InlineOptions {
  // Asked about each PartitionedCall, StatefulPartitionedCall and function used as an op, in
  // the graph or function where it stands. The answer holds for every copy of that node.
  std::function<bool(const Node& call, const Function& callee)> should_inline = MayInline;
  // Leaves alone the bodies of If, Case and While, and of calls that stay.
  bool top_level_only = false;
  // How many nodes may be copied in all. Calls that each make two calls double at every level.
  int64_t max_nodes = kDefaultMaxInlinedNodes;
};

struct InlineResult {
  int64_t num_calls = 0;  // Nested ones count once for each copy.
};

// Inlines calls, nested to any depth, and then drops the functions that nothing mentions.
//
// A body's nodes are named "<call>/<node>". The call itself survives, name, ports, pin and readers,
// as an IdentityN, or as a NoOp if it has no results. That node waits for the body's effects, so
// pruning keeps them for as long as it would have kept the call, and in the same order.
//
// A call stays if its body reads an output of an unknown op, since a function knows those only by
// name.
//
// Fails, leaving the module as it was, on a missing or mismatched function, on recursion and on
// growth past `max_nodes`. Linear in the module plus what is copied.
absl::StatusOr<InlineResult> InlineCalls(Module& module, const InlineOptions& options = {});

// Inlines given bodies at given nodes of one graph. Constructing it costs a scan of the graph and
// of the functions that it runs.
class BodyInliner {
 public:
  explicit BodyInliner(Graph& graph);

  // Turns `node` into an IdentityN or NoOp behind a copy of `body`, as InlineCalls() would a call;
  // calls in `body` stay. `node` is a call, or an If or Case that is known to take this branch, and
  // `body` is one of its CalledBodies(). Fails, changing nothing, if `body` reads an output of an
  // unknown op. Linear in `body`.
  absl::Status Inline(const Node& node, const Graph& body);

 private:
  Graph& graph_;
  bool has_v1_control_flow_;
  bool has_writes_;
};

}  // namespace graft
