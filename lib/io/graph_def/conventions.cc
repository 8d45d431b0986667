#include "io/graph_def/conventions.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace graft::io {
namespace {

// Names are most of a graph's bytes, so they are tested a block at a time. The vector is spelled
// out because GCC makes scalar code of the same loop over bytes.
using Block [[gnu::vector_size(16)]] = unsigned char;
using Words [[gnu::vector_size(16)]] = uint64_t;
using Mask [[gnu::vector_size(16)]] = signed char;

// Moves `first` to the least signed byte, so that one comparison does.
Mask InRange(Block c, unsigned char first, unsigned char last) {
  return std::bit_cast<Mask>(c + static_cast<unsigned char>(128 - first)) <
         static_cast<signed char>(last - first - 127);
}

// All ones in each byte that a name may have.
Mask Allowed(Block c) {
  constexpr unsigned char kLowercaseBit = 'a' - 'A';
  return InRange(c | kLowercaseBit, 'a', 'z') | InRange(c, '-', '9') | (c == '_') | (c == '>');
}

// The end of `name`, padded if need be. It is put together in registers, since reading a block
// that was just stored in pieces stalls.
Block LastBlock(std::string_view name) {
  const auto word_at = [&](size_t at) {
    uint64_t word = 0;
    std::memcpy(&word, &name[at], sizeof(word));
    return word;
  };
  if (name.size() >= sizeof(uint64_t)) {
    const size_t last = name.size() - sizeof(uint64_t);
    return std::bit_cast<Block>(
        Words{word_at(last - std::min(last, sizeof(uint64_t))), word_at(last)});
  }
  uint64_t word = std::bit_cast<Words>(Block{} + '_')[0];
  for (const unsigned char c : name) word = (word << 8) | c;
  return std::bit_cast<Block>(Words{word, word});
}

}  // namespace

bool IsNodeNameCharacter(char c) { return Allowed(Block{static_cast<unsigned char>(c)})[0] != 0; }

bool IsValidNodeName(std::string_view name) {
  if (name.empty() || name[0] == '-' || name[0] == '/' || name[0] == '>') return false;
  Block block = LastBlock(name);
  Mask allowed = Allowed(block);
  for (size_t at = 0; at + sizeof(Block) < name.size(); at += sizeof(Block)) {
    std::memcpy(&block, &name[at], sizeof(Block));
    allowed &= Allowed(block);
  }
  const auto halves = std::bit_cast<Words>(allowed);
  return ~(halves[0] & halves[1]) == 0;
}

}  // namespace graft::io
