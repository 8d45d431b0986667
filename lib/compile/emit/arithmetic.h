// The elementwise primitives, on scalars and vectors alike.
#pragma once

#include <span>

#include "compile/emit/code.h"
#include "compile/program/program.h"

namespace graft::compile {

// `dtype` is the result's.
Val Compute(Opcode opcode, DataType dtype, std::span<const Val> operands);
Val Combine(Opcode opcode, Val a, Val b);

// Roughly how many instructions Compute gives.
int CodeSize(Opcode opcode);

}  // namespace graft::compile
