// How a file lists the shape functions of one family of ops, as constant data:
//
//   constexpr ShapeRow kElementwiseRows[] = {
//       {{Op::kAbs, Op::kNeg}, Unchanged},
//       {{Op::kCross}, "[b..., 3], [b..., 3] -> [b..., 3]"},
//   };
//   }  // namespace
//   ShapeFamily ElementwiseShapes() { return kElementwiseRows; }
#pragma once

#include <initializer_list>
#include <span>

#include "graft/ops/shape_context.h"
#include "graft/ops/shape_registry.h"

namespace graft::shape_functions {

struct ShapeRow {
  std::initializer_list<Op> ops;
  ShapeRule rule;
};

using ShapeFamily = std::span<const ShapeRow>;

// The first output has the shape of the first input.
inline void Unchanged(ShapeContext& c) { c.CopyShape(0, 0); }
inline void ScalarOutputs(ShapeContext& c) { c.SetAllOutputs(Dims::Scalar()); }

}  // namespace graft::shape_functions
