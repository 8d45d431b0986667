// The function that a compiled model exports.
#pragma once

#include <string>

#include "compile/emit/code.h"
#include "compile/plan/schedule.h"

namespace graft::compile {

// Defines `name`, which calls one internal function for each kernel of `schedule`.
void EmitEntryPoint(Code& code, const Schedule& schedule, const std::string& name);

}  // namespace graft::compile
