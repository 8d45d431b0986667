// What a program means, computed one element at a time.
#pragma once

#include <vector>

#include "compile/program/program.h"

namespace graft::compile {

// Elements of any type. Tests keep their int64s within what a double holds.
using Array = std::vector<double>;

struct Outcome {
  ExitCode exit_code = ExitCode::kSuccess;
  std::vector<Array> results;  // Then the arguments, as they are afterwards.
};

// For a program as a Builder makes it, before optimisation.
Outcome Interpret(const Program& program, const std::vector<Array>& arguments);

}  // namespace graft::compile
