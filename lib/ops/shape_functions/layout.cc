// Padding, and moving blocks of space into the batch or the depth.
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// The sum of each row of an [n, 2] input of margins, none of which may be negative.
Dims TotalMargins(ShapeContext& c, int index, Dim num_rows) {
  const Dims shape = c.Input(index, 2);
  c.Unify(shape[1], 2);
  Dims totals = Dims::OfRank(c.Unify(shape[0], num_rows));
  const Dims margins = c.InputValues(index);
  for (int64_t i = 0; i < totals.rank(); ++i) {
    totals.Set(i, c.AsSize(margins[2 * i]) + c.AsSize(margins[(2 * i) + 1]));
  }
  return totals;
}

void Pad(ShapeContext& c) {
  const int rank = c.Input(0).rank();
  const Dims margins = TotalMargins(c, 1, rank >= 0 ? rank : Dim());
  if (c.num_inputs() > 2) c.Input(2, 0);
  if (!margins.has_rank()) return;
  const bool removes = c.node().op() == Op::kMirrorPadGrad;
  Dims shape = c.Input(0, margins.rank());
  for (int i = 0; i < shape.rank(); ++i)
    shape.Set(i, shape[i] + (removes ? -margins[i] : margins[i]));
  c.SetOutput(0, shape);
}

// The older ops have one block size, for the height and width of an image.
Dims BlockShape(ShapeContext& c) {
  if (c.num_inputs() == 2) return Dims::OfRank(2, c.attr("block_size").integer());
  c.Input(1, 1);
  const Dims block = c.InputValues(1);
  for (const Dim size : block) {
    c.Require(c.AsSize(size) != 0, "a block size is zero");
  }
  return block;
}

void MoveSpaceAndBatch(ShapeContext& c) {
  const bool to_batch = c.node().op() == Op::kSpaceToBatch || c.node().op() == Op::kSpaceToBatchND;
  const Dims block = BlockShape(c);
  const Dims margins = TotalMargins(c, -1, block.has_rank() ? block.rank() : Dim());
  Dims shape = c.num_inputs() == 2 ? c.Input(0, 4) : c.InputAtLeast(0, margins.rank() + 1);
  if (!margins.has_rank()) return c.SetOutput(0, Dims::OfRank(shape.rank()));
  shape.Set(0, to_batch ? shape[0] * Product(block) : c.DivideExactly(shape[0], Product(block)));
  for (int i = 0; i < margins.rank(); ++i) {
    shape.Set(i + 1, to_batch ? c.DivideExactly(shape[i + 1] + margins[i], block[i])
                              : (shape[i + 1] * block[i]) - margins[i]);
  }
  c.SetOutput(0, shape);
}

void MoveSpaceAndDepth(ShapeContext& c) {
  const bool to_depth = c.node().op() == Op::kSpaceToDepth;
  const std::string_view format = c.attr("data_format").string();
  const Dim block = c.attr("block_size").integer();
  const int depth = format == "NHWC" ? 3 : 1;
  const int height = format == "NHWC" ? 1 : 2;
  Dims shape = c.Input(0, format == "NCHW_VECT_C" ? 5 : 4);
  const auto scale = [&](int axis, Dim factor, bool grows) {
    shape.Set(axis, grows ? shape[axis] * factor : c.DivideExactly(shape[axis], factor));
  };
  scale(depth, block * block, to_depth);
  scale(height, block, !to_depth);
  scale(height + 1, block, !to_depth);
  c.SetOutput(0, shape);
}

constexpr ShapeRow kLayoutRows[] = {
    {{Op::kPad, Op::kPadV2, Op::kMirrorPad, Op::kMirrorPadGrad}, Pad},
    {{Op::kSpaceToBatch, Op::kSpaceToBatchND, Op::kBatchToSpace, Op::kBatchToSpaceND},
     MoveSpaceAndBatch},
    {{Op::kSpaceToDepth, Op::kDepthToSpace}, MoveSpaceAndDepth},
};

}  // namespace

ShapeFamily LayoutShapes() { return kLayoutRows; }

}  // namespace graft::shape_functions
