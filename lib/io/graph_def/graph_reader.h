// Builds a module from a binary GraphDef.
#pragma once

#include "absl/status/statusor.h"
#include "graft/io/file.h"
#include "graft/ir/module.h"

namespace graft::io {

absl::StatusOr<Module> ReadGraphDef(const SharedBytes& encoding, OpRegistry custom_ops);

}  // namespace graft::io
