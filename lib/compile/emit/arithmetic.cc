#include "compile/emit/arithmetic.h"

#include <array>
#include <cstdlib>

#include "compile/emit/transcendentals.h"

namespace graft::compile {
namespace {

// From kExpm1 to kAtan2.
constexpr std::array kLibraryNames = {"expm1f", "log1pf", "sinf",   "cosf",  "tanf",
                                      "asinf",  "acosf",  "atanf",  "sinhf", "coshf",
                                      "asinhf", "acoshf", "atanhf", "powf",  "atan2f"};
constexpr int LibraryIndex(Opcode opcode) {
  return static_cast<int>(opcode) - static_cast<int>(Opcode::kExpm1);
}
static_assert(kLibraryNames.size() == LibraryIndex(Opcode::kAtan2) + 1);

bool IsInLibrary(Opcode opcode) { return opcode >= Opcode::kExpm1 && opcode <= Opcode::kAtan2; }

Val CallForEachLane(const char* name, std::span<const Val> operands) {
  return FromLanes(operands[0].lanes, [&](int lane) {
    std::vector<Val> scalars;
    for (const Val& operand : operands) scalars.push_back(Lanes(operand, lane, 1));
    return CallLibrary(name, scalars);
  });
}

// A comparison and a selection are one instruction, which gives b if either is a NaN. So a constant
// goes first, and otherwise a NaN in a sets every bit.
Val Extreme(bool greatest, Val a, Val b) {
  if (IsNumber(b)) std::swap(a, b);
  const Val result = Select(greatest ? Less(b, a) : Less(a, b), a, b);
  if (!a.is_float() || IsNumber(a)) return result;
  const Val bits = Bitcast(result, DataType::kInt32);
  return Bitcast(bits | Select(IsNan(a), bits.Like(-1), bits.Like(0)), DataType::kFloat);
}

// Integer division traps on zero, and on the lowest number over minus one.
Val Divide(bool remainder, Val a, Val b) {
  if (a.is_float()) return remainder ? a % b : a / b;
  const Val negates = IsSignedInteger(a.dtype) ? Equal(b, b.Like(-1)) : Less(b, b);
  const Val divisor = Select(negates | Equal(b, b.Like(0)), b.Like(1), b);
  return remainder ? a % divisor : Select(negates, -a, a / divisor);
}

Val ShiftCount(Val count) {
  return Extreme(false, Extreme(true, count, count.Like(0)),
                 count.Like((8 * ElementSize(count.dtype)) - 1));
}

}  // namespace

Val Compute(Opcode opcode, DataType dtype, std::span<const Val> operands) {
  if (IsInLibrary(opcode)) return CallForEachLane(kLibraryNames[LibraryIndex(opcode)], operands);
  const Val a = operands.front();
  const Val b = operands.back();
  // clang-format off
  switch (opcode) {
    case Opcode::kNeg: return -a;
    case Opcode::kAbs: return Abs(a);
    case Opcode::kNot: return ~a;
    case Opcode::kFloor: return Intrinsic("llvm.floor", {a});
    case Opcode::kCeil: return Intrinsic("llvm.ceil", {a});
    case Opcode::kRound: return Intrinsic("llvm.rint", {a});
    case Opcode::kSqrt: return Intrinsic("llvm.sqrt", {a});
    case Opcode::kExp: return Exp(a);
    case Opcode::kLog: return Log(a);
    case Opcode::kTanh: return Tanh(a);
    case Opcode::kSigmoid: return Sigmoid(a);
    case Opcode::kErf: return Erf(a);
    case Opcode::kErfc: return Erfc(a);
    case Opcode::kAdd: return a + b;
    case Opcode::kSub: return a - b;
    case Opcode::kMul: return a * b;
    case Opcode::kDiv: return Divide(/*remainder=*/false, a, b);
    case Opcode::kRem: return Divide(/*remainder=*/true, a, b);
    case Opcode::kMin: return Extreme(/*greatest=*/false, a, b);
    case Opcode::kMax: return Extreme(/*greatest=*/true, a, b);
    case Opcode::kAnd: return a & b;
    case Opcode::kOr: return a | b;
    case Opcode::kXor: return a ^ b;
    case Opcode::kShiftLeft: return a << ShiftCount(b);
    case Opcode::kShiftRight: return a >> ShiftCount(b);
    case Opcode::kEqual: return Equal(a, b);
    case Opcode::kNotEqual: return ~Equal(a, b);
    case Opcode::kLess: return Less(a, b);
    case Opcode::kLessEqual: return LessEqual(a, b);
    case Opcode::kSelect: return Select(a, operands[1], b);
    case Opcode::kConvert: return Convert(a, dtype);
    case Opcode::kBitcast: return Bitcast(a, dtype);
    default: std::abort();
  }
  // clang-format on
}

Val Combine(Opcode opcode, Val a, Val b) { return Compute(opcode, a.dtype, std::array{a, b}); }

int CodeSize(Opcode opcode) {
  if (IsInLibrary(opcode) || opcode == Opcode::kRem) return 40;
  if (opcode >= Opcode::kExp && opcode <= Opcode::kErfc) return 20;
  return opcode == Opcode::kConstant || opcode == Opcode::kResult ? 0 : 1;
}

}  // namespace graft::compile
