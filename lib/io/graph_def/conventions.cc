#include "io/graph_def/conventions.h"

#include <algorithm>

namespace graft::io {

// Names are most of a graph's bytes. Blocks of a fixed size with no early exit become a few vector
// instructions each, and the last block overlaps the one before.
bool IsValidNodeName(std::string_view name) {
  constexpr size_t kBlockSize = 16;
  if (name.empty() || name[0] == '-' || name[0] == '/' || name[0] == '>') return false;
  if (name.size() < kBlockSize) return std::ranges::all_of(name, IsNodeNameCharacter);
  unsigned char faults[kBlockSize] = {};
  for (size_t at = 0; at < name.size(); at += kBlockSize) {
    const char* block = &name[std::min(at, name.size() - kBlockSize)];
    for (size_t i = 0; i < kBlockSize; ++i) faults[i] |= IsNodeNameCharacter(block[i]) ? 0 : 1;
  }
  constexpr unsigned char kNone[kBlockSize] = {};
  return std::ranges::equal(faults, kNone);
}

}  // namespace graft::io
