// The shapes of gathers and scatters, which the ops on variables share.
#pragma once

#include <cstdint>

#include "graft/ops/shape_context.h"

namespace graft::shape_functions {

// Slices of `params` along `axis`. Both operands begin with `batch_dims` axes in common.
Dims GatherShape(ShapeContext& c, const Dims& params, const Dims& indices, Dim axis,
                 int64_t batch_dims);

// The last axis of `indices` holds coordinates in the leading axes of `params`.
Dims GatherNdShape(ShapeContext& c, const Dims& params, const Dims& indices);

// Requires `updates` to be what GatherNd would take from `target`.
void CheckScatterNd(ShapeContext& c, const Dims& target, const Dims& indices, const Dims& updates);

}  // namespace graft::shape_functions
