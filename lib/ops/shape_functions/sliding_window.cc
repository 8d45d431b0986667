#include "ops/shape_functions/sliding_window.h"

namespace graft::shape_functions {

Dim CountPlaces(ShapeContext& c, Dim input, Dim size, const geometry::WindowAxis& axis,
                geometry::Padding padding) {
  if (padding == geometry::Padding::kSame) return CeilDiv(input, axis.stride);
  const Dim padded = input + (axis.pad_before + axis.pad_after);
  const Dim extent = ((size - 1) * axis.dilation) + 1;
  const Dim room = padded - extent + axis.stride;
  c.Require(!ProvablyAtLeast(-axis.stride, room), "a window of ", extent,
            " does not fit in an axis of ", padded);
  // The kernels divide towards zero, so a window that is a little too large has no places.
  return axis.stride == 1 ? c.AsSize(room) : FloorDiv(Max(room, 0), axis.stride);
}

int NumPackedAxes(const ShapeContext& c) {
  return c.attr("data_format").string() == "NCHW_VECT_C" ? 1 : 0;
}

}  // namespace graft::shape_functions
