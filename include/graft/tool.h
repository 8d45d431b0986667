// The `graft` command as a library, so that a program can offer it with passes of its own.
#pragma once

#include "graft/ir/op_signature.h"
#include "graft/ops/shape_registry.h"
#include "graft/pass_manager.h"

namespace graft {

struct ToolExtensions {
  PassRegistry passes = {};  // Added to the built-in ones.
  OpRegistry custom_ops = {};
  const ShapeRegistry* shape_functions = nullptr;  // Not owned.
};

// Does what main() would, writing to standard output and standard error. Returns the exit status:
// 0 on success, 1 for input that is refused and 2 for wrong usage.
int RunTool(int argc, const char* const* argv, const ToolExtensions& extensions = {});

}  // namespace graft
