#include "ops/shape_functions/common.h"

#include "ops/geometry/axes.h"
#include "support/strings.h"

namespace graft::shape_functions {

bool RequireOk(ShapeContext& c, const absl::Status& status) {
  return c.Require(status.ok(), ToStd(status.message()));
}

Dims UnifyInputs(ShapeContext& c, int first, int count) {
  const Shape usual = c.InputShape(first);
  Dims shape = usual;
  for (int i = first + 1; i < first + count; ++i) {
    if (const Shape next = c.InputShape(i); next != usual) shape = c.Unify(shape, next);
  }
  return shape;
}

Dims UnifyNonScalarInputs(ShapeContext& c, int first, int count) {
  Dims ranked;
  Dims unranked = Dims::Scalar();
  for (int i = first; i < first + count; ++i) {
    const Dims shape = c.Input(i);
    if (shape.rank() > 0) {
      ranked = ranked.has_rank() ? c.Unify(ranked, shape) : shape;
    } else if (!shape.has_rank()) {
      // It may be a scalar, so it need not equal any other.
      unranked = unranked.has_rank() ? shape : Dims();
    }
  }
  return ranked.has_rank() ? ranked : unranked;
}

Dims AfterPrefix(ShapeContext& c, const Dims& shape, const Dims& prefix) {
  if (!shape.has_rank() || !prefix.has_rank()) return {};
  c.Unify(c.WithRankAtLeast(shape, prefix.rank()).UpTo(prefix.rank()), prefix);
  return shape.From(prefix.rank());
}

Dims InputSizes(ShapeContext& c, int index, int count) {
  c.Unify(c.Input(index), Dims{count});
  return c.WithRank(c.InputAsShape(index), count);
}

Dims ReducedShape(ShapeContext& c, const Dims& shape, const Dims& axes, bool keep_dims) {
  if (axes.rank() == 0) return shape;
  if (!shape.has_rank()) return {};

  geometry::AxisSet reduced;
  int num_unknown = 0;
  for (const Dim axis : axes) {
    if (axis.is_constant()) {
      reduced.set(c.Axis(axis.value(), shape.rank()));
    } else {
      ++num_unknown;
    }
  }
  const int num_kept = shape.rank() - static_cast<int>(reduced.count()) - num_unknown;
  const bool is_exact = axes.has_rank() && num_unknown == 0;
  if (!keep_dims && !is_exact) return axes.has_rank() ? Dims::OfRank(num_kept) : Dims();

  Dims result = Dims::Scalar();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!reduced[axis] && num_kept > 0) {
      result.Append(is_exact || shape[axis] == 1 ? shape[axis] : Dim());
    } else if (keep_dims) {
      result.Append(1);
    }
  }
  return result;
}

Dims MatrixProduct(ShapeContext& c, const Dims& a, const Dims& b, std::string_view transpose_a,
                   std::string_view transpose_b) {
  const bool flips_a = c.attr(transpose_a).boolean(), flips_b = c.attr(transpose_b).boolean();
  c.Unify(a[flips_a ? -2 : -1], b[flips_b ? -1 : -2]);
  return {a[flips_a ? -1 : -2], b[flips_b ? -2 : -1]};
}

Dim OptionalSizeAttr(ShapeContext& c, std::string_view name, int64_t unset) {
  const int64_t size = c.attr(name).integer();
  return size == unset ? Dim() : c.AsSize(size);
}

void EachUnchanged(ShapeContext& c) {
  for (int port = 0; port < c.num_outputs(); ++port) c.CopyShape(port, port);
}

void SetDeclaredOutputs(ShapeContext& c, std::string_view attr_name) {
  const std::span<const ShapeSpec> shapes = c.attr(attr_name).shapes();
  if (!c.Require(std::ssize(shapes) == c.num_outputs(), attr_name, " has ", shapes.size(),
                 " shapes for ", c.num_outputs(), " outputs")) {
    return;
  }
  for (int port = 0; port < c.num_outputs(); ++port) c.SetOutput(port, c.FromSpec(shapes[port]));
}

}  // namespace graft::shape_functions
