#include "io/graph_def/conventions.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace graft::io {
namespace {

// Names are most of a graph's bytes, so they are tested a block at a time. The vector is spelled
// out because GCC makes scalar code of the same loop over bytes.
using Block [[gnu::vector_size(16)]] = unsigned char;

// Nonzero in each byte that no name may have.
Block Faults(Block c) {
  constexpr unsigned char kLowercaseBit = 'a' - 'A';
  return std::bit_cast<Block>(((c | kLowercaseBit) - 'a' > 'z' - 'a') & (c - '-' > '9' - '-') &
                              (c != '_') & (c != '>'));
}

}  // namespace

bool IsNodeNameCharacter(char c) { return Faults(Block{static_cast<unsigned char>(c)})[0] == 0; }

bool IsValidNodeName(std::string_view name) {
  if (name.empty() || name[0] == '-' || name[0] == '/' || name[0] == '>') return false;
  // The last block is padded, or else overlaps the one before.
  Block block = Block{} + '_';
  if (name.size() < sizeof(Block)) {
    std::memcpy(&block, name.data(), name.size());
  } else {
    std::memcpy(&block, &name[name.size() - sizeof(Block)], sizeof(Block));
  }
  Block faults = Faults(block);
  for (size_t at = 0; at + sizeof(Block) < name.size(); at += sizeof(Block)) {
    std::memcpy(&block, &name[at], sizeof(Block));
    faults |= Faults(block);
  }
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(faults);
  return (halves[0] | halves[1]) == 0;
}

}  // namespace graft::io
