// Encodes a function that was built or edited as a FunctionDef.
#pragma once

#include "absl/status/statusor.h"
#include "graft/ir/function.h"
#include "io/graph_def/field_writer.h"
#include "io/graph_def/node_writer.h"

namespace graft::io {

absl::StatusOr<FieldWriter> EncodeFunction(const Function& function, NodeWriter& nodes);

}  // namespace graft::io
