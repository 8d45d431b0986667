// What optimisation needs to know of the target.
#pragma once

#include <cstdint>

namespace graft::compile {

struct Machine {
  int lanes = 4;       // Floats in a vector register.
  int registers = 16;  // Vector registers.
};

// Caches are not part of a target's description, so these are sizes that current cores have.
inline constexpr int64_t kCacheLineBytes = 64;
inline constexpr int64_t kLevel2CacheBytes = int64_t{512} << 10;

}  // namespace graft::compile
