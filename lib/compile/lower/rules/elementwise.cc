// Arithmetic, comparisons, activations and casts.
#include <cmath>
#include <limits>

#include "compile/lower/rules.h"
#include "ops/geometry/axes.h"

namespace graft::compile::lowering {
namespace {

template <Opcode kOpcode>
Outcome UnaryPrimitive(Site& site) {
  return Apply(kOpcode, site.Input(0));
}
template <Opcode kOpcode>
Outcome BinaryPrimitive(Site& site) {
  return Apply(kOpcode, site.Input(0), site.Input(1));
}
template <Array (*kFormula)(Array)>
Outcome UnaryFormula(Site& site) {
  return kFormula(site.Input(0));
}
template <Array (*kFormula)(Array, Array)>
Outcome BinaryFormula(Site& site) {
  const Array x = site.Input(0);
  return kFormula(x, site.Input(1));
}

bool IsFloat(Array x) { return x.dtype() == DataType::kFloat; }

Array Unchanged(Array x) { return x; }
Array Square(Array x) { return x * x; }
Array Reciprocal(Array x) { return 1 / x; }
Array Rsqrt(Array x) { return 1 / Sqrt(x); }
Array Round(Array x) { return IsFloat(x) ? Apply(Opcode::kRound, x) : x; }
Array IsNan(Array x) { return NotEqual(x, x); }
Array IsInf(Array x) { return Equal(Abs(x), std::numeric_limits<double>::infinity()); }
Array Sign(Array x) { return Select(x > 0, 1, Select(x < 0, x.Like(0) - 1, x)); }

Array Relu(Array x) { return Max(x, 0); }
Array Relu6(Array x) { return Min(Max(x, 0), 6); }
Array Elu(Array x) { return Select(x < 0, Exp(x) - 1, x); }
Array Softsign(Array x) { return x / (Abs(x) + 1); }

Array Selu(Array x) {
  constexpr double kScale = 1.0507009873554805;
  constexpr double kAlpha = 1.6732632423543772;
  return Select(x < 0, (Exp(x) - 1) * (kScale * kAlpha), x * kScale);
}

// log(1 + e) is corrected for the rounding of 1 + e, which spares a call to log1p.
Array Softplus(Array x) {
  const Array e = Exp(-Abs(x));
  const Array sum = e + 1;
  return Max(x, 0) + Select(Equal(sum, 1), e, Log(sum) * e / (sum - 1));
}

Outcome LeakyRelu(Site& site) {
  const Array x = site.Input(0);
  return Select(x > 0, x, x * site.attr("alpha").real());
}

Array Greater(Array x, Array y) { return x > y; }
Array GreaterEqual(Array x, Array y) { return x >= y; }
Array SquaredDifference(Array x, Array y) { return Square(x - y); }
Array DivNoNan(Array x, Array y) { return Select(Equal(y, 0), 0, x / y); }
Array MulNoNan(Array x, Array y) { return Select(Equal(y, 0), 0, x * y); }
Array Xdivy(Array x, Array y) { return Select(Equal(x, 0), 0, x / y); }
Array Xlogy(Array x, Array y) { return Select(Equal(x, 0), 0, x * Log(y)); }
Array Xlog1py(Array x, Array y) { return Select(Equal(x, 0), 0, x * Apply(Opcode::kLog1p, y)); }

// Dividing an integer by zero is an error in TensorFlow.
Array Divisor(Array y) {
  if (!IsFloat(y)) Check(NotEqual(y, 0));
  return y;
}
Array Divide(Array x, Array y) { return x / Divisor(y); }
Array Remainder(Array x, Array y) { return Apply(Opcode::kRem, x, Divisor(y)); }

Array TruncateDiv(Array x, Array y) {
  const Array quotient = Divide(x, y);
  if (!IsFloat(x)) return quotient;
  return Select(quotient < 0, Apply(Opcode::kCeil, quotient), Floor(quotient));
}

// Whether truncating the quotient rounded it up.
Array RoundedUp(Array remainder, Array y) {
  return NotEqual(remainder, 0) & NotEqual(remainder < 0, y < 0);
}

Array FloorDiv(Array x, Array y) {
  if (IsFloat(x)) return Floor(x / y);
  const Array rounded_up = RoundedUp(Remainder(x, y), y);
  return (x / y) - rounded_up.As(x.dtype());
}

Array FloorMod(Array x, Array y) {
  const Array remainder = Remainder(x, y);
  return Select(RoundedUp(remainder, y), remainder + y, remainder);
}

// By squaring, with one step for each bit of the exponent.
Array IntegerPower(Array base, Array exponent) {
  Check(exponent >= 0);
  Array power = base.Like(1);
  for (int bit = 0; bit < 8 * ElementSize(base.dtype()); ++bit) {
    power = Select(Equal(exponent & 1, 1), power * base, power);
    base = base * base;
    exponent = Apply(Opcode::kShiftRight, exponent, 1);
  }
  return power;
}

Outcome Pow(Site& site) {
  const Array x = site.Input(0);
  const Array y = site.Input(1);
  if (!IsFloat(x)) return IntegerPower(x, y);
  const Tensor* exponent = site.constant(1);
  if (exponent == nullptr || exponent->num_elements() != 1 || y.rank() > x.rank()) {
    return Apply(Opcode::kPow, x, y);
  }
  return Power(x, exponent->GetReal(0));
}

Outcome Equality(Site& site) {
  const Array x = site.Input(0);
  const Array y = site.Input(1);
  const bool is_equal = site.op() == Op::kEqual;
  if (!site.attr("incompatible_shape_error").boolean() &&
      !geometry::BroadcastSizes(x.sizes(), y.sizes()).ok()) {
    return site.Splat(DataType::kBool, is_equal ? 0 : 1);
  }
  return is_equal ? Equal(x, y) : NotEqual(x, y);
}

Outcome ApproximateEqual(Site& site) {
  const Array x = site.Input(0);
  return Abs(x - site.Input(1)) < site.attr("tolerance").real();
}

Outcome AddN(Site& site) {
  Array sum = site.Input(0);
  for (const Array term : site.Inputs(1, site.num_inputs())) {
    site.Require(term.sizes() == sum.sizes(), "the operands differ in shape");
    sum = sum + term;
  }
  return sum;
}

Outcome BiasAdd(Site& site) {
  const Array x = site.InputOfRank(0, 2);
  const Array bias = site.Input(1, 1);
  const int axis = site.attr("data_format").string() == "NCHW" ? 1 : x.rank() - 1;
  site.Require(bias.count() == x.size(axis), "there are ", bias.count(), " biases for ",
               x.size(axis), " channels");
  return x + bias.Along(axis, x.rank());
}

Outcome SelectOp(Site& site) {
  const std::vector<Array> in = site.Inputs(0, 3);
  // The older op reads a vector of conditions along the first axis.
  const bool by_row = site.op() == Op::kSelect && in[0].rank() == 1;
  return Select(by_row ? in[0].Along(0, in[1].rank()) : in[0], in[1], in[2]);
}

Outcome ClipByValue(Site& site) {
  const std::vector<Array> in = site.Inputs(0, 3);
  return Clamp(in[0], in[1], in[2]);
}

Outcome Cast(Site& site) { return site.Input(0).As(site.output_type()); }

Outcome Bitcast(Site& site) {
  const Array x = site.Input(0);
  if (x.dtype() == site.output_type()) return x;
  if (ElementSize(x.dtype()) != ElementSize(site.output_type())) {
    return Unimplemented("between types of different sizes");
  }
  return x.With(x.builder().Bitcast(x.value(), site.output_type()));
}

Outcome Bucketize(Site& site) {
  const Array x = site.Input(0).As(DataType::kFloat);
  const std::span<const float> bounds = site.attr("boundaries").reals();
  const Array boundaries = x.Constant(Tensor::Of<float>({std::ssize(bounds)}, bounds));
  const Array passed = !(x.InsertAxis(x.rank()) < boundaries);
  return passed.As(DataType::kInt32).Reduce(Opcode::kAdd, {x.rank()});
}

// Rounds to one of the levels between two bounds, which are first moved so that zero is a level.
Outcome FakeQuant(Site& site) {
  const Array x = site.Input(0);
  const bool has_inputs = site.num_inputs() > 1;
  const Array low = has_inputs ? site.Input(1) : x.Like(site.attr("min").real());
  const Array high = has_inputs ? site.Input(2) : x.Like(site.attr("max").real());
  const int64_t bits = site.attr("num_bits").integer();
  if (bits < 2 || bits > 16) return InvalidArgument("num_bits must be from 2 to 16");
  const double first = site.attr("narrow_range").boolean() ? 1 : 0;
  const double last = std::ldexp(1, static_cast<int>(bits)) - 1;

  const Array step = (high - low) / (last - first);
  const Array zero = Floor(Clamp(first - (low / step), first, last) + 0.5);
  const Array clamped = Clamp(x, (first - zero) * step, (last - zero) * step);
  const Array per_step = (last - first) / (high - low);
  const Array rounded = Floor((clamped * per_step) + 0.5) * step;
  return Select(Equal(low, 0) & Equal(high, 0), 0, rounded);
}

Outcome Assert(Site& site) {
  Check(site.Input(0));
  return {};
}

Outcome CheckNumerics(Site& site) {
  const Array x = site.Input(0);
  Check(IsFinite(x));
  return x;
}

constexpr Rule kElementwiseRules[] = {
    {Op::kAbs, UnaryPrimitive<Opcode::kAbs>},
    {Op::kAccumulateNV2, AddN},
    {Op::kAcos, UnaryPrimitive<Opcode::kAcos>},
    {Op::kAcosh, UnaryPrimitive<Opcode::kAcosh>},
    {Op::kAdd, BinaryPrimitive<Opcode::kAdd>},
    {Op::kAddN, AddN},
    {Op::kAddV2, BinaryPrimitive<Opcode::kAdd>},
    {Op::kApproximateEqual, ApproximateEqual},
    {Op::kAsin, UnaryPrimitive<Opcode::kAsin>},
    {Op::kAsinh, UnaryPrimitive<Opcode::kAsinh>},
    {Op::kAssert, Assert},
    {Op::kAtan, UnaryPrimitive<Opcode::kAtan>},
    {Op::kAtan2, BinaryPrimitive<Opcode::kAtan2>},
    {Op::kAtanh, UnaryPrimitive<Opcode::kAtanh>},
    {Op::kBiasAdd, BiasAdd},
    {Op::kBiasAddV1, BiasAdd},
    {Op::kBitcast, Bitcast},
    {Op::kBitwiseAnd, BinaryPrimitive<Opcode::kAnd>},
    {Op::kBitwiseOr, BinaryPrimitive<Opcode::kOr>},
    {Op::kBitwiseXor, BinaryPrimitive<Opcode::kXor>},
    {Op::kBucketize, Bucketize},
    {Op::kCast, Cast},
    {Op::kCeil, UnaryPrimitive<Opcode::kCeil>},
    {Op::kCheckNumerics, CheckNumerics},
    {Op::kCheckNumericsV2, CheckNumerics},
    {Op::kClipByValue, ClipByValue},
    {Op::kConj, UnaryFormula<Unchanged>},
    {Op::kCos, UnaryPrimitive<Opcode::kCos>},
    {Op::kCosh, UnaryPrimitive<Opcode::kCosh>},
    {Op::kDiv, BinaryFormula<Divide>},
    {Op::kDivNoNan, BinaryFormula<DivNoNan>},
    {Op::kElu, UnaryFormula<Elu>},
    {Op::kEqual, Equality},
    {Op::kErf, UnaryPrimitive<Opcode::kErf>},
    {Op::kErfc, UnaryPrimitive<Opcode::kErfc>},
    {Op::kExp, UnaryPrimitive<Opcode::kExp>},
    {Op::kExpm1, UnaryPrimitive<Opcode::kExpm1>},
    {Op::kFakeQuantWithMinMaxArgs, FakeQuant},
    {Op::kFakeQuantWithMinMaxVars, FakeQuant},
    {Op::kFakeQuantWithMinMaxVarsPerChannel, FakeQuant},
    {Op::kFloor, UnaryPrimitive<Opcode::kFloor>},
    {Op::kFloorDiv, BinaryFormula<FloorDiv>},
    {Op::kFloorMod, BinaryFormula<FloorMod>},
    {Op::kGreater, BinaryFormula<Greater>},
    {Op::kGreaterEqual, BinaryFormula<GreaterEqual>},
    {Op::kInv, UnaryFormula<Reciprocal>},
    {Op::kInvert, UnaryPrimitive<Opcode::kNot>},
    {Op::kIsFinite, UnaryFormula<IsFinite>},
    {Op::kIsInf, UnaryFormula<IsInf>},
    {Op::kIsNan, UnaryFormula<IsNan>},
    {Op::kLeakyRelu, LeakyRelu},
    {Op::kLeftShift, BinaryPrimitive<Opcode::kShiftLeft>},
    {Op::kLess, BinaryPrimitive<Opcode::kLess>},
    {Op::kLessEqual, BinaryPrimitive<Opcode::kLessEqual>},
    {Op::kLog, UnaryPrimitive<Opcode::kLog>},
    {Op::kLog1p, UnaryPrimitive<Opcode::kLog1p>},
    {Op::kLogicalAnd, BinaryPrimitive<Opcode::kAnd>},
    {Op::kLogicalNot, UnaryPrimitive<Opcode::kNot>},
    {Op::kLogicalOr, BinaryPrimitive<Opcode::kOr>},
    {Op::kMaximum, BinaryPrimitive<Opcode::kMax>},
    {Op::kMinimum, BinaryPrimitive<Opcode::kMin>},
    {Op::kMod, BinaryFormula<Remainder>},
    {Op::kMul, BinaryPrimitive<Opcode::kMul>},
    {Op::kMulNoNan, BinaryFormula<MulNoNan>},
    {Op::kNeg, UnaryPrimitive<Opcode::kNeg>},
    {Op::kNotEqual, Equality},
    {Op::kPow, Pow},
    {Op::kRealDiv, BinaryFormula<Divide>},
    {Op::kReciprocal, UnaryFormula<Reciprocal>},
    {Op::kRelu, UnaryFormula<Relu>},
    {Op::kRelu6, UnaryFormula<Relu6>},
    {Op::kRightShift, BinaryPrimitive<Opcode::kShiftRight>},
    {Op::kRint, UnaryFormula<Round>},
    {Op::kRound, UnaryFormula<Round>},
    {Op::kRsqrt, UnaryFormula<Rsqrt>},
    {Op::kSelect, SelectOp},
    {Op::kSelectV2, SelectOp},
    {Op::kSelu, UnaryFormula<Selu>},
    {Op::kSigmoid, UnaryPrimitive<Opcode::kSigmoid>},
    {Op::kSign, UnaryFormula<Sign>},
    {Op::kSin, UnaryPrimitive<Opcode::kSin>},
    {Op::kSinh, UnaryPrimitive<Opcode::kSinh>},
    {Op::kSoftplus, UnaryFormula<Softplus>},
    {Op::kSoftsign, UnaryFormula<Softsign>},
    {Op::kSqrt, UnaryPrimitive<Opcode::kSqrt>},
    {Op::kSquare, UnaryFormula<Square>},
    {Op::kSquaredDifference, BinaryFormula<SquaredDifference>},
    {Op::kSub, BinaryPrimitive<Opcode::kSub>},
    {Op::kTan, UnaryPrimitive<Opcode::kTan>},
    {Op::kTanh, UnaryPrimitive<Opcode::kTanh>},
    {Op::kTruncateDiv, BinaryFormula<TruncateDiv>},
    {Op::kTruncateMod, BinaryFormula<Remainder>},
    {Op::kXdivy, BinaryFormula<Xdivy>},
    {Op::kXlog1py, BinaryFormula<Xlog1py>},
    {Op::kXlogy, BinaryFormula<Xlogy>},
};

}  // namespace

std::span<const Rule> ElementwiseRules() { return kElementwiseRules; }

}  // namespace graft::compile::lowering
