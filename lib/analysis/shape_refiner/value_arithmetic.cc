#include <algorithm>
#include <array>

#include "analysis/shape_refiner/values.h"
#include "ops/shape_functions/context/algebra.h"

namespace graft::internal {
namespace {

// `exact` as the kernel computes it. A symbolic result is kept only if it cannot have wrapped.
Dim Wrapped(Dim exact, DataType dtype) {
  if (!exact.is_constant()) return IsModest(exact) ? exact : Dim();
  return dtype == DataType::kInt32 ? static_cast<int32_t>(exact.value()) : exact;
}

Dim Truth(bool is_true, bool is_false) { return is_true ? 1 : is_false ? 0 : Dim(); }
Dim IsLess(Dim a, Dim b) { return Truth(ProvablyLess(a, b), ProvablyAtLeast(a, b)); }
Dim IsEqual(Dim a, Dim b) { return Truth(ProvablyEqual(a, b), ProvablyDifferent(a, b)); }
Dim Negated(Dim truth) { return Truth(truth == 0, truth == 1); }

// One element of an elementwise op, or one step of a reduction. Blank for any other op.
Dim Calculate(Op op, DataType dtype, Dim a, Dim b, Dim c) {
  const auto wrapped = [&](Dim exact) {
    return exact == a || exact == b ? exact : Wrapped(exact, dtype);
  };
  const auto rounds_down = [&] { return ProvablyAtLeast(a, 0) && ProvablyAtLeast(b, 0); };
  // clang-format off
  switch (op) {
    case Op::kAdd: case Op::kAddV2: case Op::kSum: return wrapped(a + b);
    case Op::kMul: case Op::kProd: return wrapped(a * b);
    case Op::kSub: return wrapped(a - b);
    case Op::kNeg: return wrapped(-a);
    case Op::kSquare: return wrapped(a * a);
    case Op::kAbs: return wrapped(Max(a, -a));
    case Op::kFloorDiv: return b == -1 ? wrapped(-a) : FloorDiv(a, b);
    case Op::kFloorMod: return FloorMod(a, b);
    case Op::kDiv: case Op::kTruncateDiv: return rounds_down() ? FloorDiv(a, b) : Dim();
    case Op::kMod: case Op::kTruncateMod: return rounds_down() ? FloorMod(a, b) : Dim();
    case Op::kMaximum: case Op::kMax: return Max(a, b);
    case Op::kMinimum: case Op::kMin: return Min(a, b);
    case Op::kLess: return IsLess(a, b);
    case Op::kGreater: return IsLess(b, a);
    case Op::kLessEqual: return Negated(IsLess(b, a));
    case Op::kGreaterEqual: return Negated(IsLess(a, b));
    case Op::kEqual: return IsEqual(a, b);
    case Op::kNotEqual: return Negated(IsEqual(a, b));
    case Op::kLogicalNot: return Negated(a);
    case Op::kLogicalAnd: case Op::kAll: return Truth(a == 1 && b == 1, a == 0 || b == 0);
    case Op::kLogicalOr: case Op::kAny: return Truth(a == 1 || b == 1, a == 0 && b == 0);
    case Op::kSelect: case Op::kSelectV2: return a == 0 ? c : a == 1 || b == c ? b : Dim();
    default: return {};
  }
  // clang-format on
}

Dim Converted(Dim value, DataType from, DataType to) {
  if (to == DataType::kBool) return Negated(IsEqual(value, 0));
  return from == DataType::kInt64 && to == DataType::kInt32 ? Wrapped(value, to) : value;
}

// An operand that is broadcast in any other way than as one value is left to the evaluator.
Dims Elementwise(ShapeContext& c, int count) {
  const Node& node = c.node();
  const DataType dtype = node.output().dtype();
  if (node.num_inputs() > 3) return {};
  std::array<Dims, 3> operands;
  for (int i = 0; i < node.num_inputs(); ++i) {
    operands[i] = c.InputValues(i);
    if (operands[i].rank() != count && operands[i].rank() != 1) return {};
  }
  Dims values = Dims::Scalar();
  for (int i = 0; i < count; ++i) {
    const auto at = [&](int input) { return operands[input][operands[input].rank() == 1 ? 0 : i]; };
    values.Append(node.op() == Op::kCast ? Converted(at(0), node.input_type(0), dtype)
                                         : Calculate(node.op(), dtype, at(0), at(1), at(2)));
  }
  return values;
}

Dims ReducedToOne(ShapeContext& c) {
  const Dims operand = c.InputValues(0);
  Dim result = operand[0];
  for (const Dim element : operand.From(1)) {
    result = Calculate(c.node().op(), c.node().output().dtype(), result, element, Dim());
  }
  return {result};
}

}  // namespace

void CalculateValues(ShapeContext& c, int count) {
  const Node& node = c.node();
  const auto is_exact = [](DataType dtype) {
    return IsIndexType(dtype) || dtype == DataType::kBool;
  };
  if (!is_exact(node.output().dtype()) || node.num_outputs() != 1) return;
  if (node.op() == Op::kZerosLike || node.op() == Op::kOnesLike) {
    return c.SetOutputValues(0, Dims::OfRank(count, node.op() == Op::kOnesLike ? 1 : 0));
  }
  if (!std::ranges::all_of(node.operation().input_types(), is_exact)) return;
  switch (node.op()) {
    case Op::kRange:
      return c.SetOutputValues(0, Counted(c.InputValue(0), c.InputValue(2), count));
    case Op::kSum:
    case Op::kProd:
    case Op::kMax:
    case Op::kMin:
    case Op::kAll:
    case Op::kAny:
      return c.SetOutputValues(0, ReducedToOne(c));
    default:
      return c.SetOutputValues(0, Elementwise(c, count));
  }
}

}  // namespace graft::internal
