// The compiler's own IR: a few primitives on statically shaped tensors, in SSA form.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "compile/program/layout.h"
#include "graft/ir/tensor.h"

namespace graft::compile {

// The most elements that one value may have.
inline constexpr int64_t kMaxElements = int64_t{1} << 40;

// What a compiled function returns.
enum class ExitCode : int { kSuccess = 0, kBadIndex = 1, kFailedCheck = 2 };

// Elements are float, int32, int64, uint8 or bool. Integers wrap, and no elementwise primitive
// traps. Builder describes the primitives that are not elementwise.
enum class Opcode : uint8_t {
  // One number.
  kNeg,
  kAbs,
  // One integer or bool.
  kNot,
  // One float. These are inline vector code...
  kFloor,
  kCeil,
  kRound,  // Half to even.
  kSqrt,
  kExp,
  kLog,
  kTanh,
  kSigmoid,
  kErf,
  kErfc,
  // ...and these call libm for each element.
  kExpm1,
  kLog1p,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,

  // Two floats.
  kPow,
  kAtan2,
  // Two numbers.
  kAdd,
  kSub,
  kMul,
  kDiv,  // Integers round toward zero, and x / 0 is x.
  kRem,  // Has the dividend's sign. For integers x % 0 is 0.
  kMin,  // NaN if either is.
  kMax,
  // Two integers; the first three also take bools. A shift is clamped to [0, bits - 1].
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  // Two of any type, giving a bool. Only kNotEqual holds of a NaN.
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,

  kSelect,
  kConvert,
  kBitcast,

  kArgument,
  kParameter,  // Of a loop's block.
  kConstant,
  kIota,
  kView,      // Element p is the operand's element layouts[0].At(p).
  kAssemble,  // Element p of operand i goes to layouts[i].At(p). Later operands overwrite.
  kReduce,    // Over the operand's last axis. The second operand is the combiner's identity.
  kScan,
  kTopK,  // The indices alone.
  kGather,
  kScatter,
  kMatMul,  // [batch, m, k] by [batch, k, n].
  kConvolution,
  kPackedMatMul,  // The same as kMatMul, by panels of columns: [batch, panels, k, width].
  kWinograd,      // See winograd.h.
  kCheck,
  kLoop,    // blocks: the condition and the body.
  kBranch,  // blocks: the cases.
  kResult,  // One result of a loop or branch.
};

constexpr bool IsElementwise(Opcode opcode) { return opcode <= Opcode::kBitcast; }

// How a window slides along one axis. Padding may be negative, which crops.
struct WindowAxis {
  int64_t size = 1;  // Convolutions take it from their filter.
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_low = 0;
  int64_t pad_high = 0;

  // How many places the window has on an axis of `length` elements.
  int64_t Places(int64_t length) const {
    const int64_t room = length + pad_low + pad_high - ((size - 1) * dilation) - 1;
    return room < 0 ? 0 : (room / stride) + 1;
  }
};
using Window = std::vector<WindowAxis>;

struct Instruction;
// Every instruction defines one value, which lives as long as its program.
using Value = const Instruction*;
using Values = std::vector<Value>;

// Instructions in the order they run. They may use the values of the blocks around theirs.
struct Block {
  Values parameters;
  Values instructions;
  Values results;
};

struct Instruction {
  Opcode opcode = Opcode::kConstant;
  DataType dtype = DataType::kUnknown;
  Sizes sizes;
  Values operands;

  Tensor tensor;                   // kConstant.
  std::vector<Layout> layouts;     // kView, kAssemble.
  std::optional<Opcode> combiner;  // kReduce, kScan, kScatter.
  int index = 0;                   // Which argument, parameter or result; an axis; or a count.
  Window window;                   // kConvolution.
  std::vector<Block> blocks;       // kLoop, kBranch.

  int id = 0;     // Its place in Program::instructions.
  int depth = 0;  // How many loops and branches are around it.

  int rank() const { return static_cast<int>(sizes.size()); }
  int64_t count() const { return Product(sizes); }
  int64_t bytes() const { return count() * ElementSize(dtype); }
  bool is_reshape() const {
    return opcode == Opcode::kView && layouts[0].IsIdentity(operands[0]->count());
  }
};

// A value as strided elements of another: a view's operand, or else the value itself.
struct Source {
  Value value = nullptr;
  Layout layout;
};
inline Source SourceOf(Value value) {
  if (value->opcode == Opcode::kView) return {value->operands[0], value->layouts[0]};
  return {value, Layout::Dense(value->count())};
}

// An argument whose buffer holds `value` once the function has returned.
struct Update {
  Value argument = nullptr;
  Value value = nullptr;
};

// A function whose arguments are main's parameters. Made by a Builder; it moves but does not copy.
struct Program {
  Program() = default;
  Program(Program&&) noexcept = default;
  Program& operator=(Program&&) noexcept = default;

  std::deque<Instruction> instructions;  // Of every block.
  Block main;
  std::vector<Update> updates;
};

}  // namespace graft::compile
