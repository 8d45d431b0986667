// Op signatures from their messages.
#pragma once

#include "absl/status/statusor.h"
#include "graft/ir/op_signature.h"
#include "graft/proto/graph.pb.h"

namespace graft::io {

absl::StatusOr<OpSignature> DecodeSignature(const tf::OpDef& op);

// Adds the op unless it is built in.
absl::Status RegisterOp(const tf::OpDef& op, OpRegistry& registry);

}  // namespace graft::io
