// Coefficients written as decimals minimise the largest relative error on the range named there.
#include "compile/emit/transcendentals.h"

#include <limits>
#include <numbers>

namespace graft::compile {
namespace {

using Coefficients = std::initializer_list<double>;  // The constant term first.

constexpr int kMantissaBits = 23;
constexpr double kMantissaScale = 1 << kMantissaBits;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Val Polynomial(Val x, Coefficients coefficients) {
  const double* next = coefficients.end();
  Val sum = x.Like(*--next);
  while (next != coefficients.begin()) sum = MulAdd(sum, x, x.Like(*--next));
  return sum;
}

Val AtMost(Val x, double high) { return Select(Less(x.Like(high), x), x.Like(high), x); }
Val Clamp(Val x, double low, double high) {
  return AtMost(Select(Less(x, x.Like(low)), x.Like(low), x), high);
}

// The float whose exponent field is in the low bits of `biased`.
Val PowerOfTwo(Val biased) {
  const Val bits = Bitcast(biased, DataType::kInt32);
  return Bitcast(bits << bits.Like(kMantissaBits), DataType::kFloat);
}

// x P(x^2) / Q(x^2), for a function that rises to one. Beyond its range the quotient overshoots.
Val Saturating(Val x, Coefficients p, Coefficients q) {
  x = Clamp(x, -32, 32);
  const Val square = x * x;
  return Clamp(x * Polynomial(square, p) / Polynomial(square, q), -1, 1);
}

}  // namespace

// 2^n e^r with |r| <= ln(2) / 2. Adding kRounder leaves n, biased as an exponent, in the low bits.
// The power built is 2^(n - 1), so that the largest n has an exponent and the smallest gives zero.
Val Exp(Val x) {
  constexpr double kRounder = (1.5 * kMantissaScale) + 126;
  constexpr double kShortLn2 = 355.0 / 512;  // Its products with n are exact.
  x = Clamp(x, -87.3, 89);
  const Val biased = MulAdd(x, x.Like(std::numbers::log2e), x.Like(kRounder));
  const Val n = biased - x.Like(kRounder);
  const Val r = MulAdd(n, x.Like(kShortLn2 - std::numbers::ln2), MulAdd(n, x.Like(-kShortLn2), x));
  const Val twice =
      Polynomial(r, {2, 1.999999894, 0.999987534, 0.3333387, 0.083750286, 0.0166666413});
  return twice * PowerOfTwo(biased);
}

// For x = 2^n m with m within a factor of sqrt(2) of one: n ln(2) + 2 atanh((m - 1) / (m + 1)).
Val Log(Val x) {
  const Val is_tiny = Less(x, x.Like(std::numeric_limits<float>::min()));
  const Val bits = Bitcast(Select(is_tiny, x * x.Like(kMantissaScale), x), DataType::kInt32);
  const Val shift = bits.Like(kMantissaBits);
  const Val n = (bits - Bitcast(x.Like(std::numbers::sqrt2 / 2), DataType::kInt32)) >> shift;
  const Val m = Bitcast(bits - (n << shift), DataType::kFloat);
  const Val s = (m - x.Like(1)) / (m + x.Like(1));
  const Val result =
      MulAdd(Convert(Select(is_tiny, n - shift, n), DataType::kFloat), x.Like(std::numbers::ln2),
             s * Polynomial(s * s, {2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9}));
  const Val zero = x.Like(0);
  const Val special =
      Select(Equal(x, zero), x.Like(-kInfinity),
             Select(Less(x, zero), x.Like(std::numeric_limits<double>::quiet_NaN()), x));
  return Select(Less(zero, x) & Less(x, x.Like(kInfinity)), result, special);
}

// 1 / (1 + 2^n 2^r) with |r| <= 1 / 2, where 2^r = (even + odd) / (even - odd) shares the division.
Val Sigmoid(Val x) {
  constexpr double kRounder = (1.5 * kMantissaScale) + 127;
  constexpr double kLn2 = std::numbers::ln2;
  x = Clamp(x, -89, 32);
  const Val slope = x.Like(-std::numbers::log2e);
  const Val biased = MulAdd(x, slope, x.Like(kRounder));
  const Val r = MulAdd(x, slope, x.Like(kRounder) - biased);
  const Val square = r * r;
  const Val even = Polynomial(square, {1, kLn2 * kLn2 / 10});
  const Val odd = r * Polynomial(square, {kLn2 / 2, kLn2 * kLn2 * kLn2 / 120});
  const Val below = even - odd;
  return below / MulAdd(PowerOfTwo(biased), even + odd, below);
}

Val Tanh(Val x) {  // |x| <= 9
  return Saturating(x, {1, 0.133810248, 0.00349558717, 2.06090671e-05, 1.33546421e-08},
                    {1, 0.467143404, 0.0258769786, 0.000328563327, 7.77654999e-07});
}

Val Erf(Val x) {  // |x| <= 4
  return Saturating(
      x, {1.12837914, 0.193542467, 0.0531014142, 0.0038832391, 0.00028456456, 1.98681305e-06},
      {1, 0.504855102, 0.115348939, 0.0152070361, 0.00118554788, 3.74204294e-05});
}

Val Erfc(Val x) {  // |x| <= 10
  const Val t = x.Like(2) / (x.Like(2) + Abs(x));
  const Val tail = Exp(-(x * x)) * t *
                   Polynomial(t, {0.282086418, 0.28237531, 0.243103748, 0.202686933, -0.0266258268,
                                  0.278067409, -0.487200129, 0.284575081, -0.0590689855});
  return Select(Less(x, x.Like(0)), x.Like(2) - tail, tail);
}

}  // namespace graft::compile
