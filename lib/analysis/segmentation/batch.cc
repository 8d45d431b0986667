#include "analysis/segmentation/batch.h"

#include <algorithm>
#include <span>
#include <string_view>

namespace graft::segmentation {
namespace {

constexpr std::string_view kMaxBatchSizeAttr = "_tftrt_op_max_batch_size";

constexpr Op kBroadcastingOps[] = {Op::kAdd,           Op::kAddV2,
                                   Op::kAtan2,         Op::kBatchMatMul,
                                   Op::kBatchMatMulV2, Op::kBatchMatMulV3,
                                   Op::kBiasAdd,       Op::kBitwiseAnd,
                                   Op::kBitwiseOr,     Op::kBitwiseXor,
                                   Op::kComplex,       Op::kDiv,
                                   Op::kDivNoNan,      Op::kEqual,
                                   Op::kFloorDiv,      Op::kFloorMod,
                                   Op::kGreater,       Op::kGreaterEqual,
                                   Op::kIgamma,        Op::kIgammac,
                                   Op::kLeftShift,     Op::kLess,
                                   Op::kLessEqual,     Op::kLogicalAnd,
                                   Op::kLogicalOr,     Op::kMaximum,
                                   Op::kMinimum,       Op::kMod,
                                   Op::kMul,           Op::kMulNoNan,
                                   Op::kNextAfter,     Op::kNotEqual,
                                   Op::kPolygamma,     Op::kPow,
                                   Op::kRealDiv,       Op::kRightShift,
                                   Op::kSelectV2,      Op::kSquaredDifference,
                                   Op::kSub,           Op::kTruncateDiv,
                                   Op::kTruncateMod,   Op::kXdivy,
                                   Op::kXlog1py,       Op::kXlogy,
                                   Op::kZeta};

// The operands that carry the batch.
std::span<const Edge> LeadingOperands(const Node& node) {
  const Op op = node.op();
  if (op == Op::kConv2DBackpropInput || op == Op::kConv3DBackpropInputV2 ||
      op == Op::kDepthwiseConv2dNativeBackpropInput) {
    return node.input_edges().subspan(2, 1);
  }
  // These take the axis first.
  if (op == Op::kConcat || op == Op::kSplit) return node.input_edges().subspan(1, 1);
  return std::ranges::count(kBroadcastingOps, op) > 0 ? node.input_edges()
                                                      : node.input_edges().first(1);
}

bool HasOnlyBatchDynamic(Shape shape) {
  if (!shape.has_rank()) return false;
  return shape.rank() == 0 || std::ranges::all_of(shape.dims().subspan(1), &Dim::is_constant);
}

// Operands of lower rank are broadcast along the batch, and so is a batch of 1.
Obstacle FindBatchSize(const Node& node, const Shapes& shapes, Dim& batch_size) {
  const std::span<const Edge> operands = LeadingOperands(node);
  int rank = 0;
  for (const Edge& edge : operands) {
    if (!shapes[edge.source()].has_rank()) return Obstacle::kNoBatch;
    rank = std::max(rank, shapes[edge.source()].rank());
  }
  if (rank < 2) return Obstacle::kNoBatch;

  batch_size = 1;
  for (const Edge& edge : operands) {
    const Shape shape = shapes[edge.source()];
    if (shape.rank() < rank || shape[0] == 1 || ProvablyEqual(shape[0], batch_size)) continue;
    if (batch_size == 1) {
      batch_size = shape[0];
    } else if (batch_size.is_constant() || shape[0].is_constant()) {
      return Obstacle::kMixedBatch;
    } else {
      batch_size = shapes[node.output()][0];  // Either may be 1, so the result has its own.
    }
  }
  return Obstacle::kNone;
}

}  // namespace

Obstacle CheckShapes(const Node& node, const SegmentOptions& options,
                     ClusterProperties& properties) {
  if (node.num_inputs() == 0) return Obstacle::kNone;
  if (!options.allow_dynamic_non_batch_dim && node.num_outputs() > 0 &&
      !HasOnlyBatchDynamic(options.shapes->shape(node.output()))) {
    return Obstacle::kDynamicShape;
  }
  if (!options.use_implicit_batch) return Obstacle::kNone;

  Dim batch_size;
  const Obstacle obstacle = FindBatchSize(node, *options.shapes, batch_size);
  if (obstacle != Obstacle::kNone) return obstacle;
  properties.batch_size = batch_size;
  properties.max_batch_size = batch_size.constant();
  const AttrValue& bound = node.attrs().Get(kMaxBatchSizeAttr);
  if (!batch_size.is_constant() && bound.integer() > 0) {
    properties.max_batch_size = bound.integer();
  }
  return Obstacle::kNone;
}

}  // namespace graft::segmentation
