// Hashing lists of interned things. Abseil mixes thoroughly after every word, where once will do.
#pragma once

#include <bit>
#include <cstdint>

namespace graft::internal {

// Folds words, such as Dims, Shapes and pointers, into `digest`. Finish with absl::HashOf().
template <typename... Words>
uint64_t Digest(uint64_t digest, Words... words) {
  constexpr uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  ((digest = (digest * kOddMultiplier) + std::bit_cast<uint64_t>(words)), ...);
  return digest;
}

}  // namespace graft::internal
