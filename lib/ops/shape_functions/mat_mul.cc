// Matrix products and contractions.

#include <string>

#include "absl/strings/str_replace.h"
#include "ops/geometry/einsum.h"
#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"
#include "support/strings.h"

namespace graft::shape_functions {
namespace {

void MatMul(ShapeContext& c) {
  const Dims a = c.Input(0, 2), b = c.Input(1, 2);
  c.SetOutput(0, MatrixProduct(c, a, b, "transpose_a", "transpose_b"));
}

// Only the first version of the op does not broadcast.
void BatchMatMul(ShapeContext& c) {
  const Dims x = c.InputAtLeast(0, 2), y = c.InputAtLeast(1, 2);
  const Dims batch = c.node().op() == Op::kBatchMatMul ? c.Unify(x.UpTo(-2), y.UpTo(-2))
                                                       : c.Broadcast(x.UpTo(-2), y.UpTo(-2));
  c.SetOutput(0, Concat(batch, MatrixProduct(c, x, y, "adj_x", "adj_y")));
}

void Einsum(ShapeContext& c) {
  absl::InlinedVector<int, 2> ranks;
  for (int i = 0; i < c.num_inputs(); ++i) ranks.push_back(c.Input(i).rank());
  const std::string_view equation = c.attr("equation").string();
  absl::StatusOr<geometry::Einsum> einsum = geometry::ParseEinsum(equation, ranks);
  if (absl::IsUnimplemented(einsum.status())) {
    // An ellipsis of unknown length is empty if the result has none.
    if (equation.find("...", equation.find("->")) != std::string_view::npos) return;
    einsum = geometry::ParseEinsum(absl::StrReplaceAll(ToAbsl(equation), {{"...", ""}}), ranks);
  }
  if (!RequireOk(c, einsum.status())) return;

  absl::InlinedVector<Dim, 8> sizes(einsum->num_broadcast_labels, 1);
  sizes.resize(einsum->num_labels);
  for (int i = 0; i < c.num_inputs(); ++i) {
    const geometry::Labels& labels = einsum->inputs[i];
    const Dims operand = c.Input(i, static_cast<int>(labels.size()));
    for (int axis = 0; axis < std::ssize(labels); ++axis) {
      Dim& size = sizes[labels[axis]];
      size = einsum->broadcasts(labels[axis]) ? c.Broadcast(size, operand[axis])
                                              : c.Unify(size, operand[axis]);
    }
  }
  Dims result = Dims::Scalar();
  for (const int label : einsum->output) result.Append(sizes[label]);
  c.SetOutput(0, result);
}

constexpr ShapeRow kMatMulRows[] = {
    {{Op::kInternalFusedMatMul, Op::kMatMul, Op::kSparseMatMul, Op::kUniformQuantizedDot,
      Op::kUniformQuantizedDotHybrid, Op::kQuantizedMatMulWithBiasAndDequantize},
     MatMul},
    {{Op::kQuantizedMatMul, Op::kQuantizedMatMulWithBias, Op::kQuantizedMatMulWithBiasAndRelu,
      Op::kQuantizedMatMulWithBiasAndReluAndRequantize, Op::kQuantizedMatMulWithBiasAndRequantize},
     Quantized<MatMul>},
    {{Op::kBatchMatMul, Op::kBatchMatMulV2, Op::kBatchMatMulV3}, BatchMatMul},
    {{Op::kEinsum, Op::kXlaEinsum}, Einsum},
};

}  // namespace

ShapeFamily MatMulShapes() { return kMatMulRows; }

}  // namespace graft::shape_functions
