// Constants, seen through their views.
#pragma once

#include <vector>

#include "compile/program/builder.h"

namespace graft::compile {

// The constant that `value` is or views, or null.
Value ConstantBehind(Value value);
inline bool IsConstant(Value value) { return ConstantBehind(value) != nullptr; }

// The same tensor with every element stored.
Tensor Expanded(const Tensor& tensor);

// The elements of a float value that IsConstant.
std::vector<float> FloatsOf(Value value);
// Whether a float value that IsConstant is drawn from finite numbers only.
bool IsFinite(Value value);

// A view, assembly or piece of float arithmetic over constants as one constant. Null for any other
// instruction, and where the result would take far more room than the operands.
Value Fold(Builder& builder, const Instruction& instruction);
// Fold(), or else `value`.
Value Folded(Builder& builder, Value value);

}  // namespace graft::compile
