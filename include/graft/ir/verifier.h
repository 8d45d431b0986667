// Checks what edits may leave wrong. Errors name the function and the node.
#pragma once

#include "absl/status/status.h"
#include "graft/ir/module.h"

namespace graft {

// Every input is connected and has the type that its op expects, and the only cycles are v1 loops.
// The readers of an unknown op's output must agree on its type. Linear in the graph.
absl::Status Verify(const Graph& graph);

// The same for the top-level graph and every body that it runs; besides, each of those functions
// exists, fits its callers and is not recursive.
absl::Status Verify(const Module& module);

}  // namespace graft
