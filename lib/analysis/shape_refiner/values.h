// Carries partly known integer tensors, such as [batch, 768], through the ops that calculate with
// them or move them about.
#pragma once

#include "graft/ops/shape_context.h"

namespace graft::internal {

// Whether an element of this type may be a symbolic Dim.
constexpr bool IsIndexType(DataType dtype) {
  return dtype == DataType::kInt32 || dtype == DataType::kInt64;
}

inline Dims Counted(Dim start, Dim step, int count) {
  Dims values = Dims::Scalar();
  for (int i = 0; i < count; ++i) values.Append(start + (step * i));
  return values;
}

// Each sets the elements of the node's outputs as far as it can. Their shapes are set already, and
// the first is static, with a small `count` of elements.

// Returns whether the op is one that only moves data.
bool MoveValues(ShapeContext& c, int count);
void CalculateValues(ShapeContext& c, int count);

}  // namespace graft::internal
