// The two 16-bit float types, as bit patterns. Narrowing rounds to nearest, ties to even.
#pragma once

#include <cstdint>

namespace graft {

float HalfToFloat(uint16_t bits);
uint16_t FloatToHalf(float value);

float BFloat16ToFloat(uint16_t bits);
uint16_t FloatToBFloat16(float value);

}  // namespace graft
