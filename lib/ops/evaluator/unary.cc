// Elementwise ops of one operand, casts and activations among them.
#include <bit>
#include <cmath>

#include "ops/evaluator/kernels.h"

namespace graft::evaluator {
namespace {

template <typename T>
absl::Status Map(Call& call, absl::FunctionRef<T(T)> function) {
  const Tensor& x = call.input(0);
  return call.Generate<T>(
      x.sizes(), [&](int64_t i) { return function(Read<T>(x, i)); }, Uniform{x.is_splat()});
}

template <typename T>
struct UnaryRule {
  Op op;
  T (*function)(T);
};

template <typename T>
T Abs(T x) {
  return x <= 0 ? 0 - x : x;
}
template <typename T>
T Sign(T x) {
  if (x < 0) return -1;
  return x > 0 ? T(1) : x;
}
template <typename T>
T Relu(T x) {
  return Maximum<T>(x, 0);
}
template <typename T>
T Relu6(T x) {
  return Minimum<T>(Relu(x), 6);
}
template <typename T>
T Square(T x) {
  return Multiply(x, x);
}

// The rounding mode of the calling thread plays no part.
Real RoundHalfToEven(Real x) {
  return std::isfinite(x) ? std::copysign(x - std::remainder(x, 1.0), x) : x;
}

Real Selu(Real x) {
  constexpr Real kScale = 1.0507009873554805;
  constexpr Real kAlpha = 1.6732632423543772;
  return kScale * (x < 0 ? kAlpha * std::expm1(x) : x);
}

constexpr UnaryRule<Real> kRealUnaryRules[] = {
    {Op::kAbs, Abs},
    {Op::kAcos, [](Real x) { return std::acos(x); }},
    {Op::kAcosh, [](Real x) { return std::acosh(x); }},
    {Op::kAsin, [](Real x) { return std::asin(x); }},
    {Op::kAsinh, [](Real x) { return std::asinh(x); }},
    {Op::kAtan, [](Real x) { return std::atan(x); }},
    {Op::kAtanh, [](Real x) { return std::atanh(x); }},
    {Op::kCeil, [](Real x) { return std::ceil(x); }},
    {Op::kCos, [](Real x) { return std::cos(x); }},
    {Op::kCosh, [](Real x) { return std::cosh(x); }},
    {Op::kElu, [](Real x) { return x < 0 ? std::expm1(x) : x; }},
    {Op::kErf, [](Real x) { return std::erf(x); }},
    {Op::kErfc, [](Real x) { return std::erfc(x); }},
    {Op::kExp, [](Real x) { return std::exp(x); }},
    {Op::kExpm1, [](Real x) { return std::expm1(x); }},
    {Op::kFloor, [](Real x) { return std::floor(x); }},
    {Op::kInv, [](Real x) { return 1 / x; }},
    {Op::kIsFinite, [](Real x) -> Real { return std::isfinite(x); }},
    {Op::kIsInf, [](Real x) -> Real { return std::isinf(x); }},
    {Op::kIsNan, [](Real x) -> Real { return std::isnan(x); }},
    {Op::kLog, [](Real x) { return std::log(x); }},
    {Op::kLog1p, [](Real x) { return std::log1p(x); }},
    {Op::kNeg, [](Real x) { return -x; }},
    {Op::kReciprocal, [](Real x) { return 1 / x; }},
    {Op::kRelu, Relu},
    {Op::kRelu6, Relu6},
    {Op::kRint, RoundHalfToEven},
    {Op::kRound, RoundHalfToEven},
    {Op::kRsqrt, [](Real x) { return 1 / std::sqrt(x); }},
    {Op::kSelu, Selu},
    {Op::kSigmoid, [](Real x) { return 1 / (1 + std::exp(-x)); }},
    {Op::kSign, Sign},
    {Op::kSin, [](Real x) { return std::sin(x); }},
    {Op::kSinh, [](Real x) { return std::sinh(x); }},
    {Op::kSoftplus, [](Real x) { return Relu(x) + std::log1p(std::exp(-Abs(x))); }},
    {Op::kSoftsign, [](Real x) { return x / (1 + Abs(x)); }},
    {Op::kSqrt, [](Real x) { return std::sqrt(x); }},
    {Op::kSquare, Square},
    {Op::kTan, [](Real x) { return std::tan(x); }},
    {Op::kTanh, [](Real x) { return std::tanh(x); }},
};

constexpr UnaryRule<Integer> kIntegerUnaryRules[] = {
    {Op::kAbs, Abs},
    {Op::kInvert, [](Integer x) { return ~x; }},
    {Op::kLogicalNot, [](Integer x) { return x ^ 1; }},
    {Op::kNeg, [](Integer x) { return -x; }},
    {Op::kRelu, Relu},
    {Op::kRelu6, Relu6},
    {Op::kRound, [](Integer x) { return x; }},
    {Op::kSign, Sign},
    {Op::kSquare, Square},
};

template <typename T, const auto& kRules>
absl::Status ByUnaryRule(Call& call) {
  const UnaryRule<T>* rule = FindRule(kRules, call.op());
  return rule != nullptr ? Map<T>(call, *rule->function) : NoArithmetic(call);
}

absl::Status LeakyRelu(Call& call) {
  const Real alpha = RoundTo(call.input(0).dtype(), call.attr("alpha").real());
  return Map<Real>(call, [&](Real x) { return x > 0 ? x : x * alpha; });
}

absl::Status PopulationCount(Call& call) {
  const uint64_t mask = ~uint64_t{0} >> (64 - (8 * ElementSize(call.input(0).dtype())));
  return Map<Integer>(
      call, [&](Integer x) -> Integer { return std::popcount(absl::Int128Low64(x) & mask); });
}

absl::Status CastInteger(Call& call) {
  return Map<Integer>(call, [](Integer x) { return x; });
}

absl::Status CastReal(Call& call) {
  const DataType type = call.next_result_type();
  if (!IsInteger(type)) return Map<Real>(call, [](Real x) { return x; });
  const auto lowest = Lowest<Integer>(type);
  const auto highest = Highest<Integer>(type);
  bool all_fit = true;
  GRAFT_RETURN_IF_ERROR(Map<Real>(call, [&](Real x) {
    all_fit &= std::abs(x) < 0x1p64 && Integer(x) >= lowest && Integer(x) <= highest;
    return x;
  }));
  return all_fit ? absl::OkStatus()
                 : Unimplemented("a value past the range of ", type, " is left open");
}

absl::Status Cast(Call& call) {
  const DataType type = call.next_result_type();
  if (call.input(0).dtype() == type) return call.Forward(call.input(0));
  if (IsFloating(type) && call.attr("Truncate").boolean()) return Unimplemented("Truncate");
  return ByType<CastReal, CastInteger>(call);
}

}  // namespace

Kernel UnaryKernel(Op op) {
  if (op == Op::kCast) return Cast;
  if (op == Op::kLeakyRelu) return LeakyRelu;
  if (op == Op::kPopulationCount) return PopulationCount;
  if (FindRule(kRealUnaryRules, op) == nullptr && FindRule(kIntegerUnaryRules, op) == nullptr)
    return nullptr;
  return ByType<ByUnaryRule<Real, kRealUnaryRules>, ByUnaryRule<Integer, kIntegerUnaryRules>>;
}

}  // namespace graft::evaluator
