#include "gtest/gtest.h"
#include "ops/shape_functions/cases.h"

namespace graft::test {
namespace {

TEST(ConvolutionShapes, Windows) {
  ExpectShapes({
      {"Conv2D(<b, h, w, 3>, <3, 3, 3, 8>) {strides=[1, 1, 1, 1], padding='SAME'}", "[b, h, w, 8]"},
      {"Conv2D(<b, h, 9, 3>, <3, 3, 3, 8>) {strides=[1, 1, 2, 1], padding='VALID'}",
       "[b, h-2, 4, 8]"},
      {"Conv2D(<b, 3, h, 9>, <*>) {strides=[1, 1, 2, 2], padding='SAME', data_format='NCHW'}",
       "[b, ?, floor((h+1)/2), 5]"},
      {"Conv2D(<b, h, 9, 3>, <3, 3, 3, 8>) {strides=[1, 1, 1, 1], dilations=[1, 2, 2, 1], "
       "padding='EXPLICIT', explicit_paddings=[0, 0, 2, 2, 0, 1, 0, 0]}",
       "[b, h, 6, 8]"},
      {"Conv2D(<1, 2, 1, 1>, <4, 1, 1, 1>) {strides=[1, 3, 1, 1], padding='VALID'}",
       "[1, 0, 1, 1]"},
      {"Conv2D(<1, 2, 1, 1>, <5, 1, 1, 1>) {strides=[1, 1, 1, 1], padding='VALID'}",
       "error: does not fit"},
      {"Conv2D(<*>, <*>) {strides=[1, 0, 1, 1], padding='SAME'}", "error: strides"},
      {"ExtractVolumePatches(<b, d, 5, 8, c>) {ksizes=[1, 1, 2, 2, 1], strides=[1, 1, 1, 2, 1], "
       "padding='VALID'}",
       "[b, d, 4, 4, 4*c]"},
      {"FusedResizeAndPadConv2D(<*>, shape<h, 6>, int32<4, 2>[0, 0, 1, 1, 0], <3, 3, 1, 8>) "
       "{mode='REFLECT', strides=[1, 1, 1, 1], padding='VALID'}",
       "[?, h, 4, 8]"},
  });
}

TEST(ConvolutionShapes, Channels) {
  ExpectShapes({
      {"Conv2D(<b, 5, 5, 6>, <1, 1, 3, 8>) {strides=[1, 1, 1, 1], padding='SAME'}", "[b, 5, 5, 8]"},
      {"Conv2D(<b, 5, 5, 7>, <1, 1, 3, 8>) {strides=[1, 1, 1, 1], padding='SAME'}",
       "error: not a multiple"},
      {"Conv2D(<b, 5, 5, 9>, <1, 1, 3, 8>) {strides=[1, 1, 1, 1], padding='SAME'}",
       "error: 3 groups"},
      {"Conv(<a, b, 5, 5, 6>, <2, 2, 3, 8>) {strides=[1, 1, 1, 1], padding='VALID', batch_dims=2, "
       "groups=2}",
       "[a, b, 4, 4, 8]"},
      {"DepthwiseConv2dNative(<b, 5, 5, c>, <1, 1, ?, 2>) {strides=[1, 1, 1, 1], padding='SAME'}",
       "[b, 5, 5, 2*c]"},
      {"_FusedConv2D(<b, 2, 5, 5, 4>, <16, 2, 3, 3, 4>, <16>) {num_args=1, strides=[1, 1, 1, 1], "
       "padding='VALID', data_format='NCHW_VECT_C', filter_format='OIHW_VECT_I', num_host_args=0}",
       "[b, 4, 3, 3, 4]"},
  });
}

TEST(ConvolutionShapes, Gradients) {
  ExpectShapes({
      {"Conv2DBackpropInput(shape<?, h, w, 3>, <2, 2, 3, 8>, <b, ?, ?, 8>) {strides=[1, 2, 2, 1], "
       "padding='SAME'}",
       "[b, h, w, 3]"},
      {"Conv2DBackpropInput(shape<h, w>, <2, 2, 3, 8>, <b, 8, ?, ?>) {strides=[1, 1, 2, 2], "
       "padding='SAME', data_format='NCHW'}",
       "[b, 3, h, w]"},
      {"Conv2DBackpropFilter(<*>, int32<5>, <*>) {strides=[1, 1, 1, 1], padding='SAME'}",
       "error: [5]"},
  });
}

TEST(PoolingShapes, Windows) {
  ExpectShapes({
      {"MaxPool(<b, 8, 9, c>) {ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding='VALID'}",
       "[b, 4, 4, c]"},
      {"MaxPool(<b, h, w, 6>) {ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3], padding='VALID'}",
       "[b, h, w, 2]"},
      {"MaxPool(<b, 2, 8, 8, 4>) {ksize=[1, 1, 2, 2], strides=[1, 1, 2, 2], padding='SAME', "
       "data_format='NCHW_VECT_C'}",
       "[b, 2, 4, 4, 4]"},
      {"MaxPoolV2(<b, 8, 8, 3>, int32<4>, int32<4>) {padding='SAME'}", "[b, ?, ?, ?]"},
      {"AvgPool(<8, 8, 3>) {ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding='SAME'}",
       "error: rank"},
      {"FractionalMaxPool(<b, 12, 6, 3>) {pooling_ratio=[1.0, 1.5, 1.25, 1.0]}",
       "[b, 8, 4, 3], [9], [5]"},
  });
}

TEST(NeuralNetShapes, BiasesAndNormalisation) {
  ExpectShapes({
      {"BiasAdd(<b, ?>, <3>)", "[b, 3]"},
      {"BiasAdd(<b, ?>, <3>) {data_format='NCHW'}", "[b, 3]"},
      {"BiasAdd(<b, 4>, <3>)", "error: [3]"},
      {"BiasAddGrad(<b, c, 5, 5>) {data_format='NCHW'}", "[c]"},
      {"FusedBatchNorm(<b, h, w, ?>, <3>, <3>, <0>, <0>)", "[b, h, w, 3], [3], [3], [3], [3]"},
      {"FusedBatchNorm(<b, d, h, w, 3>, <3>, <3>, <0>, <0>)",
       "[b, d, h, w, 3], [3], [3], [3], [3]"},
      {"FusedBatchNorm(<b, h, w, 3>, <3>, <3>, <0>, <0>) {is_training=false}", "error: [0]"},
  });
}

TEST(NeuralNetShapes, Losses) {
  ExpectShapes({
      {"SoftmaxCrossEntropyWithLogits(<b, 6>, <1, 6>)", "[b], [b, 6]"},
      {"SoftmaxCrossEntropyWithLogits(<*>, <1, 6>)", "[?], [?, 6]"},
      {"SparseSoftmaxCrossEntropyWithLogits(<*>, int32<b>)", "[b], [b, ?]"},
      {"Softmax(<>)", "error: rank"},
  });
}

TEST(RecurrentShapes, CellsAndLayers) {
  ExpectShapes({
      {"GRUBlockCell(<b, 9>, <?, 6>, <*>, <*>, <*>, <*>)", "[b, 6], [b, 6], [b, 6], [b, 6]"},
      {"GRUBlockCellGrad(<b, 9>, <*>, <?, 12>, <*>, <*>, <*>, <*>, <*>, <*>, <*>)",
       "[b, 9], [b, 6], [b, 6], [b, 12]"},
      {"BlockLSTM(int64<>, <t, b, 9>, <*>, <*>, <*>, <*>, <*>, <*>, <25>)", "error: 25"},
      {"CudnnRNN(<t, b, 9>, <2, b, 6>, <*>, <?>) {direction='bidirectional', rnn_mode='gru'}",
       "[t, b, 12], [2, b, 6], [], [*]"},
  });
}

TEST(ImageShapes, ResizingAndDecoding) {
  ExpectShapes({
      {"ResizeBilinear(<b, 4, 4, c>, shape<h, w>)", "[b, h, w, c]"},
      {"ResizeBilinear(<*>, int32<*>)", "[?, ?, ?, ?]"},
      {"ResizeArea(<b, 4, 4, c>, int32<3>)", "error: [3]"},
      {"ResizeBilinearGrad(<b, 7, 5, 1>, <b, h, w, 9>)", "[b, h, w, 1]"},
      {"CropAndResize(<b, h, w, 3>, <n, 4>, int32<?>, int32<2>[7, 7])", "[n, 7, 7, 3]"},
      {"CropAndResize(<b, h, w, 3>, <0, 0>, int32<0>, int32<2>[7, 7])", "[0, 7, 7, 3]"},
      {"CropAndResize(<b, h, w, 3>, <2, 5>, int32<2>, int32<2>[7, 7])", "error: [2, 5]"},
      {"DecodePng(string<>) {channels=3}", "[?, ?, 3]"},
      {"DecodeImage(string<>)", "[*]"},
      {"DecodeAndCropJpeg(string<>, int32<4>[0, 1, 2, 5])", "[2, 5, ?]"},
  });
}

TEST(ImageShapes, Boxes) {
  ExpectShapes({
      {"NonMaxSuppressionV3(<5, 4>, <6>, int32<>, <>, <>)", "error: [6]"},
      {"NonMaxSuppressionV4(<n, 4>, <n>, int32<>[10], <>, <>) {pad_to_max_output_size=true}",
       "[10], []"},
      {"CombinedNonMaxSuppression(<b, n, 1, 4>, <b, n, 3>, int32<>[2], int32<>[10], <>, <>) "
       "{pad_per_class=true}",
       "[b, 6, 4], [b, 6], [b, 6], [b]"},
  });
}

TEST(QuantizationShapes, BoundsAndArithmetic) {
  ExpectShapes({
      {"QuantizeV2(<b, 4>, <>, <>) {T=qint8}", "[b, 4], [], []"},
      {"QuantizeV2(<b, 4>, <?>, <?>) {T=qint8, axis=1}", "[b, 4], [4], [4]"},
      {"QuantizeV2(<b, 4>, <5>, <5>) {T=qint8, axis=1}", "error: [5]"},
      {"QuantizeV2(<b, 4>, <1>, <>) {T=qint8}", "[b, 4], [], []"},
      {"QuantizeV2(<b, 4>, <2>, <>) {T=qint8}", "error: one element"},
      {"Dequantize(qint8<*>, <4>, <4>) {axis=1}", "[*]"},
      {"QuantizedMatMul(quint8<b, 4>, quint8<4, 5>, <>, <>, <>, <>)", "[b, 5], [], []"},
      {"QuantizedReshape(quint8<b, 4, 5>, int32<2>[-1, 5], <>, <>)", "[4*b, 5], [], []"},
  });
}

}  // namespace
}  // namespace graft::test
