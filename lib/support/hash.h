// The hash of names and attributes. Abseil's goes through three calls for each string, which cost
// more than the hashing does and came to a tenth of loading.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "absl/numeric/int128.h"

namespace graft {

// The halves of a product, folded. Like Abseil's, it is seeded by an address, so that a file cannot
// be written to collide.
inline uint64_t MixHash(uint64_t a, uint64_t b) {
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t seed = reinterpret_cast<uintptr_t>(&kGoldenRatio) * kGoldenRatio;
  const absl::uint128 product = absl::uint128(a ^ seed) * (b ^ (seed * kGoldenRatio));
  return absl::Uint128High64(product) ^ absl::Uint128Low64(product);
}

// Takes two words a step; the last step may overlap the one before.
class TextHash {
 public:
  size_t operator()(std::string_view text) const {
    const size_t size = text.size();
    const char* const first = text.data();
    uint64_t hash = 0;
    if (size >= 16) {
      for (size_t at = 0; at + 16 < size; at += 16) hash = MixEnds<uint64_t>(hash, first + at, 16);
      hash = MixEnds<uint64_t>(hash, first + size - 16, 16);
    } else if (size >= 8) {
      hash = MixEnds<uint64_t>(0, first, size);
    } else if (size >= 4) {
      hash = MixEnds<uint32_t>(0, first, size);
    } else {
      for (const char letter : text) hash = (hash << 8) | static_cast<uint8_t>(letter);
    }
    return MixHash(hash, size);
  }

 private:
  template <typename Word>
  static uint64_t MixEnds(uint64_t hash, const char* bytes, size_t size) {
    Word head;
    Word tail;
    std::memcpy(&head, bytes, sizeof(Word));
    std::memcpy(&tail, bytes + size - sizeof(Word), sizeof(Word));
    return MixHash(hash ^ head, tail);
  }
};

}  // namespace graft
