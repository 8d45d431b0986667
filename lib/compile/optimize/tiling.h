// The shape of the tile of a matrix product that is summed in registers.
#pragma once

#include <cstdint>

#include "compile/program/machine.h"

namespace graft::compile {

// Two multiply-adds start in each cycle and take four, so this many must be independent.
inline constexpr int kIndependentSums = 8;

// The most rows that a tile `vectors` wide has room for.
int MaxTileRows(const Machine& machine, int vectors);

// How many columns wide a tile should be for a result of this size: a whole number of vectors.
int64_t PanelWidth(const Machine& machine, int64_t rows, int64_t columns);

}  // namespace graft::compile
