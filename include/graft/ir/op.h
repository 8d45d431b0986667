// Names for TensorFlow's ops, and tests for their families.
#pragma once

#include <cstdint>

namespace graft {

// Op::kMatMul. TensorFlow's `_Arg` and `_Retval` are kArg and kRetval; its other `_Name` ops are
// kInternalName. The numbers may change between versions.
enum class Op : uint16_t {
#define GRAFT_OP(id, signature) id,
#include "graft/ir/builtin_ops.def"
#undef GRAFT_OP
  kCustom,    // Declared in an OpRegistry.
  kFunction,  // A function's name used as an op.
  kUnknown,   // Opaque: stateful, with inputs and outputs of unknown type.
};

inline constexpr int kNumBuiltinOps = static_cast<int>(Op::kCustom);
constexpr bool IsBuiltin(Op op) { return op < Op::kCustom; }

constexpr bool IsPlaceholder(Op op) { return op == Op::kPlaceholder || op == Op::kPlaceholderV2; }

// Functional control flow.
constexpr bool IsIf(Op op) {
  return op == Op::kIf || op == Op::kStatelessIf || op == Op::kInternalIf;
}
constexpr bool IsCase(Op op) { return op == Op::kCase || op == Op::kStatelessCase; }
constexpr bool IsWhile(Op op) {
  return op == Op::kWhile || op == Op::kStatelessWhile || op == Op::kInternalWhile;
}
constexpr bool IsCall(Op op) {
  return op == Op::kPartitionedCall || op == Op::kStatefulPartitionedCall || op == Op::kFunction;
}

// TensorFlow 1 ("v1") control flow.
constexpr bool IsSwitch(Op op) {
  return op == Op::kSwitch || op == Op::kRefSwitch || op == Op::kInternalSwitchN;
}
constexpr bool IsMerge(Op op) {
  return op == Op::kMerge || op == Op::kRefMerge || op == Op::kInternalXlaMerge;
}
constexpr bool IsEnter(Op op) { return op == Op::kEnter || op == Op::kRefEnter; }
constexpr bool IsExit(Op op) { return op == Op::kExit || op == Op::kRefExit; }
constexpr bool IsNextIteration(Op op) {
  return op == Op::kNextIteration || op == Op::kRefNextIteration;
}
constexpr bool IsV1ControlFlow(Op op) {
  return IsSwitch(op) || IsMerge(op) || IsEnter(op) || IsExit(op) || IsNextIteration(op) ||
         op == Op::kLoopCond;
}

}  // namespace graft
