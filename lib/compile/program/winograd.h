// Winograd's minimal filtering, which gives a square of a 3x3 convolution's outputs from fewer
// products: for a filter g and a tile of input d, the outputs are A ((G g G') * (B d B')) A'.
// Squares have a side of 2 or 4. The matrices interpolate at 0, 1, -1 and infinity, and for the
// larger side at 2 and -2 too.
//
// A kWinograd takes tiles [tiles, side + 2, side + 2, channels] and the packed matrices G g G',
// [(side + 2)^2, panels, channels, width]. It gives [tiles, side, side, outputs], working on
// `index` tiles at a time.
#pragma once

#include <cstdint>

#include "compile/program/layout.h"
#include "compile/program/machine.h"

namespace graft::compile {

// A kWinograd keeps the transformed input and the products of each tile in one row of its
// workspace. Rows are a cache line longer than that, so that they do not compete for cache sets.
constexpr int64_t WorkspaceRowLength(int64_t side, int64_t channels, int64_t outputs) {
  constexpr int64_t kLine = kCacheLineBytes / sizeof(float);
  return RoundUp((side + 2) * (side + 2) * (channels + outputs), kLine) + kLine;
}

}  // namespace graft::compile
