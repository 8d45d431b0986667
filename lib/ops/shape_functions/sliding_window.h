// What convolution and pooling share: the result of sliding a window over symbolic sizes.
#pragma once

#include "graft/ops/shape_context.h"
#include "ops/geometry/window.h"

namespace graft::shape_functions {

// How many places a window of `size` elements takes along an axis of `input` elements.
Dim CountPlaces(ShapeContext& c, Dim input, Dim size, const geometry::WindowAxis& axis,
                geometry::Padding padding);

// 1 if images have a last axis of packed channels, which no attribute mentions, else 0.
int NumPackedAxes(const ShapeContext& c);

}  // namespace graft::shape_functions
