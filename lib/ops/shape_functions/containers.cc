#include "ops/shape_functions/containers.h"

namespace graft::shape_functions {

Handle EmptyContainer(ShapeContext& c, DataType dtype, const Dims& declared, Dim length) {
  const Shape shape = c.Intern(declared);
  return {.tensors = {{dtype, shape}},
          .length = length,
          .declared = shape,
          .is_unwritten = true,
          .may_have_gaps = length != 0};
}

Handle AfterWriting(ShapeContext& c, Handle container, const Dims& item) {
  if (container.tensors.size() != 1) return {};
  Dims held = Overlay(c, item, container.declared);
  if (const Dims before = ElementShape(container); !container.is_unwritten) {
    if (before.rank() != held.rank()) held = {};
    for (int axis = 0; axis < held.rank(); ++axis) {
      if (held[axis] != before[axis]) held.Set(axis, Dim());
    }
  }
  container.tensors[0].shape = c.Intern(Overlay(c, held, container.declared));
  container.is_unwritten = false;
  return container;
}

Dims ElementShape(const Handle& container) {
  return container.tensors.size() == 1 ? container.tensors[0].shape : Shape();
}

Dims Overlay(ShapeContext& c, const Dims& a, const Dims& b) {
  if (!a.has_rank() || !b.has_rank()) return a.has_rank() ? a : b;
  Dims both = a;
  bool fits = a.rank() == b.rank();
  for (int axis = 0; fits && axis < a.rank(); ++axis) {
    fits = !ProvablyDifferent(a[axis], b[axis]);
    if (a[axis].is_blank() || b[axis].is_constant()) both.Set(axis, b[axis]);
  }
  c.Require(fits, "elements cannot have both shape ", a, " and shape ", b);
  return both;
}

}  // namespace graft::shape_functions
