// Puts resources last among the operands and results of If, Case and While.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "graft/ir/module.h"

namespace graft {

struct RearrangeOptions {
  // No branch or loop body returns a resource. XLA lowering wants that, but TensorFlow's own
  // runtime refuses such a While. Fails on a resource result that is not always the same operand.
  bool xla_form = false;
  // Leaves each Case as it is, as TensorFlow's pass does.
  bool skip_case = false;
};

struct RearrangeResult {
  int64_t num_inlined_calls = 0;
  int num_rearranged_nodes = 0;
};

// Inlines the top-level graph's StatefulPartitionedCalls, nested ones too, where MayInline() holds.
// Then stably moves resources last in each If, Case and While that the graph runs, at any depth.
//
// Functions are cloned, once for each function and order, and those left unused are dropped. A
// resource result that is always one operand is read from that operand, after the node has run; an
// If or Case loses that result. The ports of a rearranged node change, unless it is pinned: then an
// IdentityN keeps its name and ports.
//
// Fails as InlineCalls() does, leaving the module as it was. Linear in the module.
absl::StatusOr<RearrangeResult> RearrangeFunctionArguments(Module& module,
                                                           const RearrangeOptions& options = {});

}  // namespace graft
