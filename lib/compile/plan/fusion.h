// Decides which values are stored.
#pragma once

#include <vector>

#include "compile/program/program.h"

namespace graft::compile {

// For each value by id, whether it is written to a buffer. Any other is computed inside the kernel
// that reads it, or is dead. No arithmetic is done twice, and each kernel's layouts have a nest in
// common. Linear in the program.
std::vector<bool> ChooseStoredValues(const Program& program);

// Whether a kernel reads the instruction's first operand through strides, as it lies in memory.
inline bool ReadsStrided(Value value) {
  return value->opcode == Opcode::kPackedMatMul || value->opcode == Opcode::kWinograd;
}

}  // namespace graft::compile
