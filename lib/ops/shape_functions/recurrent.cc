// Fused recurrent cells and layers.

#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

constexpr int kLstmGates = 4;

// Every output is [batch, cells].
void Cell(ShapeContext& c) {
  c.SetAllOutputs({c.Unify(c.Input(0, 2)[0], c.Input(1, 2)[0]), c.Input(1, 2)[1]});
}

void GruCellGrad(ShapeContext& c) {
  c.Match("[b, i], [b, n] -> [b, i], [b, n], [b, n]");
  const Dims state = c.OutputShape(1);
  c.SetOutput(3, {state[0], c.Unify(state[1] * 2, c.Input(2, 2)[1])});
}

// The peephole weights have one element a cell if they are used, and any shape if not.
void LstmCellGrad(ShapeContext& c) {
  c.Match("[b, ?], [b, n] -> [b, n]");
  const Dims state = c.OutputShape(0);
  c.SetOutput(1, {state[0], state[1] * kLstmGates});
  const bool uses_peephole = c.attr("use_peephole").boolean();
  for (int i = 0; i < 3; ++i) {
    const Dims weights = c.Input(4 + i, 1);
    c.SetOutput(2 + i, uses_peephole && !weights[0].is_constant() ? Dims{state[1]} : weights);
  }
}

void BlockLstm(ShapeContext& c) {
  const Dims x = c.Input(1, 3), state = c.Input(2, 2), bias = c.Input(8, 1);
  c.SetAllOutputs(
      {x[0], c.Unify(x[1], state[0]), c.Unify(state[1], c.DivideExactly(bias[0], kLstmGates))});
}

void CudnnRnn(ShapeContext& c) {
  const Dims input = c.Input(0, 3), hidden = c.Input(1, 3);
  const int directions = c.attr("direction").string() == "bidirectional" ? 2 : 1;
  c.SetOutput(0, input.With(2, hidden[2] * directions));
  c.SetOutput(1, hidden);
  if (c.attr("rnn_mode").string() != "lstm") return c.SetOutput(2, Dims::Scalar());
  // Only the third version can project the hidden state to another size than the cell's.
  c.SetOutput(2, c.node().op() == Op::kCudnnRNNV3 ? c.Input(2, 3) : hidden);
}

constexpr ShapeRow kRecurrentRows[] = {
    {{Op::kGRUBlockCell, Op::kLSTMBlockCell}, Cell},
    {{Op::kGRUBlockCellGrad}, GruCellGrad},
    {{Op::kLSTMBlockCellGrad}, LstmCellGrad},
    {{Op::kBlockLSTM, Op::kBlockLSTMV2}, BlockLstm},
    {{Op::kBlockLSTMGrad, Op::kBlockLSTMGradV2},
     "_, [t, b, i], [b, n], [b, n], [r, g], [wi], [wf], [wo], [g]"
     " -> [t, b, i], [b, n], [b, n], [r, g], [wi], [wf], [wo], [g]"},

    {{Op::kCudnnRNN, Op::kCudnnRNNV2, Op::kCudnnRNNV3}, CudnnRnn},
    {{Op::kCudnnRNNBackprop, Op::kCudnnRNNBackpropV2, Op::kCudnnRNNBackpropV3},
     "x, h, c, w -> x, h, c, w"},
    {{Op::kCudnnRNNParamsSize}, "[], [], [] -> [1]"},
    {{Op::kCudnnRNNCanonicalToParams, Op::kCudnnRNNCanonicalToParamsV2}, "_ -> [?]"},
    {{Op::kCudnnRNNParamsToCanonical, Op::kCudnnRNNParamsToCanonicalV2}, "_ -> [?, ?], [?]"},
};

}  // namespace

ShapeFamily RecurrentShapes() { return kRecurrentRows; }

}  // namespace graft::shape_functions
