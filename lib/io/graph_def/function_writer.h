// Encodes a function that was built or edited as a FunctionDef.
#pragma once

#include "absl/status/status.h"
#include "graft/ir/function.h"
#include "io/graph_def/node_writer.h"

namespace graft::io {

// Adds it to the output of `nodes`, as field `number`.
absl::Status AddFunctionDef(int number, const Function& function, NodeWriter& nodes);

}  // namespace graft::io
