// What tensor lists and TensorArrays share: both hold elements that may differ in shape.
#pragma once

#include "graft/ops/shape_context.h"

namespace graft::shape_functions {

// One whose elements must all fit `declared`, and none of which is set.
Handle EmptyContainer(ShapeContext& c, DataType dtype, const Dims& declared, Dim length);

// `container` once some elements have been set to tensors of shape `item`.
Handle AfterWriting(ShapeContext& c, Handle container, const Dims& item);

// What is true of every element that has been set.
Dims ElementShape(const Handle& container);

// A shape that fits both descriptions. Unlike ShapeContext::Unify() it teaches nothing, since there
// may be no element for them to describe.
Dims Overlay(ShapeContext& c, const Dims& a, const Dims& b);

}  // namespace graft::shape_functions
