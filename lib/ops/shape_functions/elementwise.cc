// Ops that work on each element by itself.

#include <algorithm>

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/context/node_inference.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// Whether each size of `part` is 1 or that of `whole`, as a scalar's or a bias's are.
bool StretchesTo(Shape part, Shape whole) {
  if (!part.has_rank() || part.rank() > whole.rank()) return false;
  return part == whole || std::ranges::equal(part.dims(), whole.dims().last(part.dims().size()),
                                             [](Dim a, Dim b) { return a == 1 || a == b; });
}

void Broadcasting(ShapeContext& c) {
  const Shape a = c.InputShape(0), b = c.InputShape(1);
  Shape& result = c.inference().outputs[0].shape;
  if (StretchesTo(b, a)) {
    result = a;
  } else if (StretchesTo(a, b)) {
    result = b;
  } else {
    c.SetOutput(0, c.Broadcast(a, b));
  }
}

void AllAlike(ShapeContext& c) { c.SetOutput(0, UnifyInputs(c, 0, c.num_inputs())); }

void ScalarsOrAlike(ShapeContext& c) { c.SetOutput(0, UnifyNonScalarInputs(c, 0, c.num_inputs())); }

// These kernels ask only for as many elements in the gradient as in the value.
void UnaryGradient(ShapeContext& c) {
  const Dims value = c.Input(0), gradient = c.Input(1);
  if (value != gradient) c.Unify(Product(value), Product(gradient));
  c.CopyShape(0, 0);
}

// Without incompatible_shape_error, operands that do not broadcast give a scalar.
void Equality(ShapeContext& c) {
  const Dims x = c.Input(0), y = c.Input(1);
  if (c.attr("incompatible_shape_error").boolean() || x.rank() == 0 || y.rank() == 0) {
    return Broadcasting(c);
  }
  bool always_fits = x.has_rank() && y.has_rank();
  for (int i = 1; i <= std::min(x.rank(), y.rank()); ++i) {
    if (x[-i] == 1 || y[-i] == 1 || ProvablyEqual(x[-i], y[-i])) continue;
    if (x[-i].is_constant() && y[-i].is_constant()) return ScalarOutputs(c);
    always_fits = false;
  }
  if (always_fits) Broadcasting(c);
}

// The kernel does not hold its operands to the declared shape, so they come first.
void AccumulateN(ShapeContext& c) {
  const Dims sum = UnifyInputs(c, 0, c.num_inputs());
  c.SetOutput(0, sum.has_rank() ? sum : c.ShapeAttr("shape"));
}

// The condition is a scalar, a vector that picks rows, or shaped like the values.
void Select(ShapeContext& c) {
  const Dims condition = c.Input(0);
  Dims values = UnifyInputs(c, 1, 2);
  if (condition.rank() > 1) {
    values = c.Unify(values, condition);
  } else if (condition.rank() == 1 && values.has_rank()) {
    values.Set(0, c.Unify(c.WithRankAtLeast(values, 1)[0], condition[0]));
  }
  c.SetOutput(0, values);
}

void SelectV2(ShapeContext& c) {
  c.SetOutput(0, c.Broadcast(c.Input(0), c.Broadcast(c.Input(1), c.Input(2))));
}

constexpr ShapeRow kElementwiseRows[] = {
    {{Op::kAbs, Op::kCeil, Op::kClipByValue, Op::kFloor, Op::kInternalUnaryOpsComposition, Op::kInv,
      Op::kNeg, Op::kReciprocal, Op::kRint, Op::kRound, Op::kSign, Op::kSquare},
     Unchanged},
    {{Op::kExp, Op::kExpm1, Op::kLog, Op::kLog1p, Op::kRsqrt, Op::kSigmoid, Op::kSqrt}, Unchanged},
    {{Op::kAcos, Op::kAcosh, Op::kAsin, Op::kAsinh, Op::kAtan, Op::kAtanh, Op::kCos, Op::kCosh,
      Op::kSin, Op::kSinh, Op::kTan, Op::kTanh},
     Unchanged},
    {{Op::kAngle, Op::kComplexAbs, Op::kConj, Op::kImag, Op::kReal}, Unchanged},
    {{Op::kInvert, Op::kIsFinite, Op::kIsInf, Op::kIsNan, Op::kLogicalNot, Op::kPopulationCount},
     Unchanged},
    {{Op::kBucketize, Op::kCast, Op::kInternalHostCast, Op::kStochasticCastToInt}, Unchanged},
    {{Op::kBesselI0, Op::kBesselI0e, Op::kBesselI1, Op::kBesselI1e, Op::kBesselJ0, Op::kBesselJ1,
      Op::kBesselK0, Op::kBesselK0e, Op::kBesselK1, Op::kBesselK1e, Op::kBesselY0, Op::kBesselY1},
     Unchanged},
    {{Op::kDawsn, Op::kDigamma, Op::kErf, Op::kErfc, Op::kErfinv, Op::kExpint, Op::kFresnelCos,
      Op::kFresnelSin, Op::kLgamma, Op::kNdtri, Op::kSpence},
     Unchanged},
    {{Op::kAdd, Op::kAddV2, Op::kComplex, Op::kMaximum, Op::kMinimum, Op::kMul, Op::kMulNoNan,
      Op::kNextAfter, Op::kPow, Op::kSquaredDifference, Op::kSub, Op::kUniformQuantizedAdd},
     Broadcasting},
    {{Op::kDiv, Op::kDivNoNan, Op::kFloorDiv, Op::kFloorMod, Op::kMod, Op::kRealDiv,
      Op::kTruncateDiv, Op::kTruncateMod, Op::kXdivy},
     Broadcasting},
    {{Op::kGreater, Op::kGreaterEqual, Op::kLess, Op::kLessEqual, Op::kLogicalAnd, Op::kLogicalOr},
     Broadcasting},
    {{Op::kBitwiseAnd, Op::kBitwiseOr, Op::kBitwiseXor, Op::kLeftShift, Op::kRightShift},
     Broadcasting},
    {{Op::kAtan2, Op::kIgamma, Op::kIgammaGradA, Op::kIgammac, Op::kPolygamma, Op::kRandomGammaGrad,
      Op::kXlog1py, Op::kXlogy, Op::kZeta},
     Broadcasting},
    {{Op::kQuantizedAdd, Op::kQuantizedMul}, Quantized<Broadcasting>},
    {{Op::kEqual, Op::kNotEqual}, Equality},
    {{Op::kInvGrad, Op::kReciprocalGrad, Op::kRsqrtGrad, Op::kSigmoidGrad, Op::kSqrtGrad,
      Op::kTanhGrad},
     UnaryGradient},
    {{Op::kAddN, Op::kApproximateEqual}, AllAlike},
    {{Op::kEluGrad, Op::kLeakyReluGrad, Op::kRelu6Grad, Op::kReluGrad, Op::kSeluGrad,
      Op::kSoftplusGrad, Op::kSoftsignGrad},
     AllAlike},
    {{Op::kElu, Op::kLeakyRelu, Op::kRelu, Op::kRelu6, Op::kSelu, Op::kSoftplus, Op::kSoftsign},
     Unchanged},
    {{Op::kAccumulateNV2}, AccumulateN},
    {{Op::kBetainc, Op::kStringJoin}, ScalarsOrAlike},
    {{Op::kCross}, "[b..., 3], [b..., 3] -> [b..., 3]"},
    {{Op::kSelect}, Select},
    {{Op::kSelectV2}, SelectV2},
};

}  // namespace

ShapeFamily ElementwiseShapes() { return kElementwiseRows; }

}  // namespace graft::shape_functions
