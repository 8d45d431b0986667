// The shapes of Reshape and Concat, which their quantized forms share.
#pragma once

#include "graft/ops/shape_context.h"

namespace graft::shape_functions {

// `target` holds the elements of the shape operand, of which one may be -1.
Dims ReshapeShape(ShapeContext& c, const Dims& input, const Dims& target);

// Inputs [first, first + count) joined along `axis`.
Dims ConcatShape(ShapeContext& c, int first, int count, Dim axis);

}  // namespace graft::shape_functions
