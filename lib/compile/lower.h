// From a module, as InitGraph leaves it, to primitives.
#pragma once

#include "absl/status/statusor.h"
#include "compile/program/program.h"
#include "graft/compile/program_shape.h"
#include "graft/ir/module.h"

namespace graft::compile {

struct LoweredGraph {
  Program program;
  ProgramShape shape;
};

// Inlines calls, folds constants and gives every value a static shape on the way. If anything that
// a result, a variable or an assertion needs cannot be lowered, one message lists all of it.
absl::StatusOr<LoweredGraph> Lower(const Module& module);

}  // namespace graft::compile
