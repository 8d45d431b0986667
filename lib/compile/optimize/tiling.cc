#include "compile/optimize/tiling.h"

#include <algorithm>

#include "compile/program/layout.h"

namespace graft::compile {
namespace {

// Cycles for one term of every sum in a panel, at two multiply-adds and two loads a cycle.
double PanelCycles(int64_t rows, int64_t tiles, int64_t vectors) {
  if (vectors == 0) return 0;
  const auto sums = static_cast<double>(rows * vectors);
  const auto loads = static_cast<double>(rows + (tiles * vectors));
  // A load is not quite free even while there is a port for it.
  return (std::max(sums, loads) / 2) + (loads / 8);
}

}  // namespace

int MaxTileRows(const Machine& machine, int vectors) {
  constexpr int kMaxRowPointers = 8;
  // Besides the sums: a row of the panel, and one element from the left.
  return std::clamp((machine.registers - vectors - 1) / vectors, 1, kMaxRowPointers);
}

int64_t PanelWidth(const Machine& machine, int64_t rows, int64_t columns) {
  constexpr int64_t kMaxVectors = 4;  // Wider panels save few loads, and crowd the cache.
  const int64_t vectors = CeilDiv(columns, machine.lanes);
  int best = 0;
  double least = 0;
  for (int width = 1; width <= std::min(vectors, kMaxVectors); ++width) {
    const int64_t tiles = CeilDiv(rows, MaxTileRows(machine, width));
    const int64_t whole_panels = vectors / width;
    const double cycles = (static_cast<double>(whole_panels) * PanelCycles(rows, tiles, width)) +
                          PanelCycles(rows, tiles, vectors % width);
    if (best == 0 || cycles < least) {
      best = width;
      least = cycles;
    }
  }
  return int64_t{best} * machine.lanes;
}

}  // namespace graft::compile
