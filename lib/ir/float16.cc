#include "graft/ir/float16.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace graft {
namespace {

constexpr uint16_t kHalfSign = 0x8000;
constexpr uint16_t kHalfInfinity = 0x7c00;
constexpr uint16_t kHalfNan = 0x7e00;
constexpr int kHalfFractionBits = 10;
constexpr int kHalfMinExponent = -14;
constexpr float kHalfOverflow = 65520;  // Halfway from the largest half to the next power of two.

}  // namespace

float HalfToFloat(uint16_t bits) {
  const int magnitude = bits & ~kHalfSign;
  float value = std::numeric_limits<float>::infinity();
  if (magnitude > kHalfInfinity) value = std::numeric_limits<float>::quiet_NaN();
  if (magnitude < kHalfInfinity) {
    // Subnormals share the lowest binade's spacing, and lack its leading one.
    const int binade = std::max(0, (magnitude >> kHalfFractionBits) - 1);
    const int steps = magnitude - (binade << kHalfFractionBits);
    value = std::ldexp(static_cast<float>(steps), binade + kHalfMinExponent - kHalfFractionBits);
  }
  return (bits & kHalfSign) != 0 ? -value : value;
}

uint16_t FloatToHalf(float value) {
  const uint16_t sign = std::signbit(value) ? kHalfSign : 0;
  const float magnitude = std::fabs(value);
  if (std::isnan(value)) return sign | kHalfNan;
  if (magnitude >= kHalfOverflow) return sign | kHalfInfinity;
  if (magnitude == 0) return sign;
  const int exponent = std::max(std::ilogb(magnitude), kHalfMinExponent);
  const int steps =
      static_cast<int>(std::rint(std::ldexp(magnitude, kHalfFractionBits - exponent)));
  return sign | (((exponent - kHalfMinExponent) << kHalfFractionBits) + steps);
}

float BFloat16ToFloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

uint16_t FloatToBFloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value)) return ((bits >> 16) & 0x8000) | 0x7fc0;
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

}  // namespace graft
