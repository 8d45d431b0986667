// When and how a convolution uses Winograd's algorithm.
#pragma once

#include <cstdint>
#include <optional>

#include "compile/program/machine.h"
#include "compile/program/program.h"

namespace graft::compile {

struct WinogradChoice {
  int64_t side = 0;  // Of a tile of outputs.
  int tiles_per_pass = 0;
};

// Nothing unless `convolution` is a plain 3x3 one with constant weights, and clearly gains.
std::optional<WinogradChoice> ChooseWinograd(const Instruction& convolution,
                                             const Machine& machine);

// From a constant filter [3, 3, channels, outputs] to [(side + 2)^2, channels, outputs].
Tensor TransformFilter(Value filter, int64_t side);

}  // namespace graft::compile
