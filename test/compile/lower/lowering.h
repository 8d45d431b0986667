// Lowers modules in the text form, and looks into the result.
#pragma once

#include <string_view>

#include "compile/lower.h"
#include "helpers/expect.h"

namespace graft::compile {

inline absl::StatusOr<LoweredGraph> LowerText(std::string_view text) {
  return Lower(test::Parse(text));
}

// Counts within blocks too, but not in those that lowering built and dropped.
inline int Count(const Block& block, Opcode opcode) {
  int count = 0;
  for (const Value instruction : block.instructions) {
    if (instruction->opcode == opcode) ++count;
    for (const Block& inner : instruction->blocks) count += Count(inner, opcode);
  }
  return count;
}

}  // namespace graft::compile
