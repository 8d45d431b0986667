// What several families need beyond ShapeContext.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "graft/ops/shape_context.h"

namespace graft::shape_functions {

// Fails `c` with the error, if there is one.
bool RequireOk(ShapeContext& c, const absl::Status& status);

// The shape that inputs [first, first + count) all have.
Dims UnifyInputs(ShapeContext& c, int first, int count);
// The shape of an elementwise result whose operands are each a scalar or of that shape.
Dims UnifyNonScalarInputs(ShapeContext& c, int first, int count);

// The rest of `shape`, which must begin with `prefix`.
Dims AfterPrefix(ShapeContext& c, const Dims& shape, const Dims& prefix);

// An input that is a vector of `count` sizes.
Dims InputSizes(ShapeContext& c, int index, int count);

// `shape` after a reduction over `axes`, which may be known only in part. Those that are not known
// are taken to differ from all others.
Dims ReducedShape(ShapeContext& c, const Dims& shape, const Dims& axes, bool keep_dims);

// The rows and columns of the product of the last two axes, given the names of the attributes that
// transpose them.
Dims MatrixProduct(ShapeContext& c, const Dims& a, const Dims& b, std::string_view transpose_a,
                   std::string_view transpose_b);

// For a size that appears in several outputs, which a blank would not show to be equal.
inline Dim Shared(ShapeContext& c, Dim size) { return size.is_blank() ? c.NewSize() : size; }

// Blank if the attribute has the value that leaves the size to the data.
Dim OptionalSizeAttr(ShapeContext& c, std::string_view name, int64_t unset);

// For an op whose outputs cannot be known. Unlike a missing rule, ShapeRefiner accepts it.
inline void UnknownOutputs(ShapeContext& /*c*/) {}

// Every output has the shape of the input at its position.
void EachUnchanged(ShapeContext& c);

// The outputs have the shapes that a list attribute declares.
void SetDeclaredOutputs(ShapeContext& c, std::string_view attr_name);

// The quantized form of an op, which also gives the bounds of its result as two scalars.
template <void (*kPlain)(ShapeContext&)>
void Quantized(ShapeContext& c) {
  kPlain(c);
  c.SetOutput(1, Dims::Scalar());
  c.SetOutput(2, Dims::Scalar());
}

}  // namespace graft::shape_functions
