// Elementwise ops of two or more operands, which broadcast.
#include <algorithm>
#include <cmath>

#include "ops/evaluator/kernels.h"
#include "ops/geometry/axes.h"

namespace graft::evaluator {
namespace {

Uniform AllSplats(const Call& call) {
  return Uniform{std::ranges::all_of(call.inputs(), &Tensor::is_splat)};
}

// `element` is given the offsets in inputs 0 and 1 that meet.
template <typename T>
absl::Status Broadcast(Call& call, absl::FunctionRef<T(int64_t, int64_t)> element) {
  GRAFT_ASSIGN_OR_RETURN(const Sizes& sizes,
                         geometry::BroadcastSizes(call.input(0).sizes(), call.input(1).sizes()));
  Cursor x(sizes, call.input(0));
  Cursor y(sizes, call.input(1));
  return call.Generate<T>(
      sizes, [&](int64_t) { return element(x.Next(), y.Next()); }, AllSplats(call));
}

template <typename T>
absl::Status Zip(Call& call, absl::FunctionRef<T(T, T)> function) {
  return Broadcast<T>(call, [&](int64_t x, int64_t y) {
    return function(Read<T>(call.input(0), x), Read<T>(call.input(1), y));
  });
}

template <typename T>
struct BinaryRule {
  Op op;
  T (*function)(T, T);
};

// The remainder of a division that rounds down, given that of one that rounds towards zero.
template <typename T>
T Floored(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

template <typename T>
constexpr BinaryRule<T> kCommonRules[] = {
    {Op::kMul, Multiply},
    {Op::kAddV2, [](T x, T y) { return x + y; }},
    {Op::kAdd, [](T x, T y) { return x + y; }},
    {Op::kSub, [](T x, T y) { return x - y; }},
    {Op::kMaximum, Maximum},
    {Op::kMinimum, Minimum},
    {Op::kSquaredDifference, [](T x, T y) { return Multiply(x - y, x - y); }},
    {Op::kLess, [](T x, T y) -> T { return x < y ? 1 : 0; }},
    {Op::kLessEqual, [](T x, T y) -> T { return x <= y ? 1 : 0; }},
    {Op::kGreater, [](T x, T y) -> T { return x > y ? 1 : 0; }},
    {Op::kGreaterEqual, [](T x, T y) -> T { return x >= y ? 1 : 0; }},
};

constexpr BinaryRule<Real> kRealBinaryRules[] = {
    {Op::kRealDiv, [](Real x, Real y) { return x / y; }},
    {Op::kDiv, [](Real x, Real y) { return x / y; }},
    {Op::kDivNoNan, [](Real x, Real y) { return y == 0 ? 0 : x / y; }},
    {Op::kMulNoNan, [](Real x, Real y) { return y == 0 ? 0 : x * y; }},
    {Op::kMod, [](Real x, Real y) { return std::fmod(x, y); }},
    {Op::kTruncateMod, [](Real x, Real y) { return std::fmod(x, y); }},
    {Op::kFloorMod, [](Real x, Real y) { return Floored(std::fmod(x, y), y); }},
    {Op::kPow, [](Real x, Real y) { return std::pow(x, y); }},
    {Op::kAtan2, [](Real y, Real x) { return std::atan2(y, x); }},
    {Op::kXdivy, [](Real x, Real y) { return x == 0 ? x : x / y; }},
    {Op::kXlogy, [](Real x, Real y) { return x == 0 ? x : x * std::log(y); }},
    {Op::kXlog1py, [](Real x, Real y) { return x == 0 ? x : x * std::log1p(y); }},
    {Op::kSigmoidGrad, [](Real y, Real dy) { return dy * y * (1 - y); }},
    {Op::kTanhGrad, [](Real y, Real dy) { return dy * (1 - (y * y)); }},
    {Op::kReluGrad, [](Real dy, Real x) { return dy * (x > 0 ? 1 : 0); }},
};

constexpr BinaryRule<Integer> kIntegerBinaryRules[] = {
    {Op::kLogicalAnd, [](Integer x, Integer y) { return x & y; }},
    {Op::kLogicalOr, [](Integer x, Integer y) { return x | y; }},
    {Op::kBitwiseAnd, [](Integer x, Integer y) { return x & y; }},
    {Op::kBitwiseOr, [](Integer x, Integer y) { return x | y; }},
    {Op::kBitwiseXor, [](Integer x, Integer y) { return x ^ y; }},
};

template <typename T, const auto& kRules>
absl::Status ByBinaryRule(Call& call) {
  const BinaryRule<T>* rule = FindRule(kCommonRules<T>, call.op());
  if (rule == nullptr) rule = FindRule(kRules, call.op());
  return rule != nullptr ? Zip<T>(call, *rule->function) : NoArithmetic(call);
}
constexpr Kernel kRealByRule = ByBinaryRule<Real, kRealBinaryRules>;

absl::Status ActivationGradient(Call& call) {
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(1, call.input(0).sizes()));
  return ByType<kRealByRule>(call);
}

absl::Status DivideIntegers(Call& call) {
  const Op op = call.op();
  const bool floors = op == Op::kFloorDiv || op == Op::kFloorMod;
  const bool wants_remainder = op == Op::kFloorMod || op == Op::kMod || op == Op::kTruncateMod;
  bool by_zero = false;
  GRAFT_RETURN_IF_ERROR(Zip<Integer>(call, [&](Integer x, Integer y) {
    by_zero |= y == 0;
    if (by_zero) return y;
    const Integer remainder = floors ? Floored(x % y, y) : x % y;
    return wants_remainder ? remainder : (x - remainder) / y;
  }));
  return by_zero ? InvalidArgument("integer division by zero") : absl::OkStatus();
}

// The quotient is rounded to the element type first: in float, 1 // 0.1 is 10.
absl::Status WholeQuotient(Call& call) {
  return Zip<Real>(call, [&](Real x, Real y) {
    const Real quotient = RoundTo(call.input(0).dtype(), x / y);
    return call.op() == Op::kFloorDiv ? std::floor(quotient) : std::trunc(quotient);
  });
}

absl::Status IntegerPower(Call& call) {
  bool negative = false;
  GRAFT_RETURN_IF_ERROR(Zip<Integer>(call, [&](Integer base, Integer exponent) {
    negative |= exponent < 0;
    Integer power = 1;
    for (; exponent > 0; exponent >>= 1) {
      if ((exponent & 1) != 0) power = Multiply(power, base);
      base = Multiply(base, base);
    }
    return power;
  }));
  return negative ? InvalidArgument("an integer to a negative power") : absl::OkStatus();
}

absl::Status Shift(Call& call) {
  const int bits = 8 * ElementSize(call.input(0).dtype());
  return Zip<Integer>(call, [&](Integer x, Integer y) {
    const int amount = static_cast<int>(std::clamp<Integer>(y, 0, bits - 1));
    return call.op() == Op::kLeftShift ? Multiply(x, Integer(1) << amount) : x >> amount;
  });
}

absl::Status Equal(Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& y = call.input(1);
  const Integer if_equal = call.op() == Op::kEqual ? 1 : 0;
  if (!call.attr("incompatible_shape_error").boolean() &&
      !geometry::BroadcastSizes(x.sizes(), y.sizes()).ok()) {
    return call.Generate<Integer>({}, [&](int64_t) { return 1 - if_equal; });
  }
  const bool is_text = x.dtype() == DataType::kString;
  const bool is_real = IsFloating(x.dtype());
  if (!is_text && !is_real && !IsIntegral(x.dtype())) return NoArithmetic(call);
  return Broadcast<Integer>(call, [&](int64_t i, int64_t j) {
    const bool equal = is_text   ? x.GetString(i) == y.GetString(j)
                       : is_real ? x.GetReal(i) == y.GetReal(j)
                                 : x.GetInteger(i) == y.GetInteger(j);
    return equal ? if_equal : 1 - if_equal;
  });
}

template <typename T>
absl::Status AddN(Call& call) {
  const SizesRef sizes = call.input(0).sizes();
  const Uniform uniform = AllSplats(call);
  for (size_t i = 1; i < call.inputs().size(); ++i) {
    GRAFT_RETURN_IF_ERROR(call.RequireSizes(i, sizes));
    GRAFT_RETURN_IF_ERROR(call.Spend(uniform == Uniform::kYes ? 1 : Product(sizes)));
  }
  const auto sum = [&](int64_t i) {
    T total = Read<T>(call.input(0), i);
    for (const Tensor& term : call.inputs().subspan(1)) total += Read<T>(term, i);
    return total;
  };
  return call.Generate<T>(sizes, sum, uniform);
}

template <typename T>
absl::Status ClipByValue(Call& call) {
  const Tensor& x = call.input(0);
  for (const size_t bound : {1, 2}) {
    GRAFT_RETURN_IF_ERROR(call.RefuseNans(bound));
    if (call.input(bound).rank() > 0) GRAFT_RETURN_IF_ERROR(call.RequireSizes(bound, x.sizes()));
  }
  const auto clip = [&](int64_t i) {
    const auto bound = [&](size_t which) {
      return Read<T>(call.input(which), call.input(which).rank() > 0 ? i : 0);
    };
    return Maximum(Minimum(Read<T>(x, i), bound(2)), bound(1));
  };
  return call.Generate<T>(x.sizes(), clip, AllSplats(call));
}

// Select's condition lines up with the first axis, and SelectV2's broadcasts like any operand.
absl::Status Select(Call& call) {
  Tensor condition = call.input(0);
  const Tensor& then = call.input(1);
  const Tensor& otherwise = call.input(2);
  if (call.op() == Op::kSelect) {
    GRAFT_RETURN_IF_ERROR(call.RequireSizes(2, then.sizes()));
    const bool picks_rows = condition.rank() <= std::min(1, then.rank());
    GRAFT_RETURN_IF_ERROR(
        call.RequireSizes(0, then.sizes().first(picks_rows ? condition.rank() : then.rank())));
    Sizes aligned = ToSizes(condition.sizes());
    aligned.resize(then.rank(), 1);
    GRAFT_ASSIGN_OR_RETURN(condition, condition.Reshaped(aligned));
  }
  GRAFT_ASSIGN_OR_RETURN(Sizes sizes, geometry::BroadcastSizes(then.sizes(), otherwise.sizes()));
  GRAFT_ASSIGN_OR_RETURN(sizes, geometry::BroadcastSizes(sizes, condition.sizes()));
  return call.Assemble(sizes, call.inputs().subspan(1), [&](Assembly& out) {
    Cursor conditions(sizes, condition);
    Cursor arms[] = {{sizes, then}, {sizes, otherwise}};
    for (int64_t to = 0, count = Product(sizes); to < count; ++to) {
      const int64_t from[] = {arms[0].Next(), arms[1].Next()};
      const int arm = condition.GetInteger(conditions.Next()) != 0 ? 0 : 1;
      out.Copy(call.input(1 + arm), from[arm], to);
    }
  });
}

}  // namespace

Kernel BinaryKernel(Op op) {
  switch (op) {
    case Op::kFloorDiv:
    case Op::kTruncateDiv:
      return ByType<WholeQuotient, DivideIntegers>;
    case Op::kDiv:
    case Op::kRealDiv:
    case Op::kMod:
    case Op::kFloorMod:
    case Op::kTruncateMod:
      return ByType<kRealByRule, DivideIntegers>;
    case Op::kPow:
      return ByType<kRealByRule, IntegerPower>;
    case Op::kReluGrad:
    case Op::kSigmoidGrad:
    case Op::kTanhGrad:
      return ActivationGradient;
    case Op::kLeftShift:
    case Op::kRightShift:
      return Shift;
    case Op::kEqual:
    case Op::kNotEqual:
      return Equal;
    case Op::kAddN:
      return ByType<AddN<Real>, AddN<Integer>>;
    case Op::kClipByValue:
      return ByType<ClipByValue<Real>, ClipByValue<Integer>>;
    case Op::kSelect:
    case Op::kSelectV2:
      return Select;
    default:
      break;
  }
  const bool has_rule = FindRule(kCommonRules<Real>, op) != nullptr ||
                        FindRule(kRealBinaryRules, op) != nullptr ||
                        FindRule(kIntegerBinaryRules, op) != nullptr;
  return has_rule ? ByType<kRealByRule, ByBinaryRule<Integer, kIntegerBinaryRules>> : nullptr;
}

}  // namespace graft::evaluator
