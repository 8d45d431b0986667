// Biases, normalisation, losses and candidate sampling.

#include "ops/geometry/window.h"
#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

int ChannelAxis(const ShapeContext& c, const Dims& image) {
  return geometry::ReadLayout(c.node().operation(), image.rank()).channel_axis();
}

// `image`, given that each of inputs [first, first + count) has one element for each channel.
Dims WithChannelVectors(ShapeContext& c, Dims image, int first, int count) {
  const int axis = ChannelAxis(c, image);
  for (int i = first; i < first + count; ++i) {
    image.Set(axis, c.Unify(image[axis], c.Input(i, 1)[0]));
  }
  return image;
}

void BiasAdd(ShapeContext& c) { c.SetOutput(0, WithChannelVectors(c, c.InputAtLeast(0, 2), 1, 1)); }

void BiasAddGrad(ShapeContext& c) {
  const Dims gradient = c.InputAtLeast(0, 2);
  c.SetOutput(0, {gradient[ChannelAxis(c, gradient)]});
}

// The format has a letter for each axis, though the kernels take either rank under any format.
Dims BatchNormImage(ShapeContext& c, const Dims& x) {
  if (x.rank() == 4 || x.rank() == 5) return x;
  return c.WithRank(x, static_cast<int>(c.attr("data_format").string().size()));
}

// The last reserved space of the later versions is the device's own business.
void FusedBatchNorm(ShapeContext& c) {
  const bool ignores_moments =
      c.attr("is_training").boolean() && c.attr("exponential_avg_factor").real() == 1;
  const Dims x = WithChannelVectors(c, BatchNormImage(c, c.Input(0)), 1, ignores_moments ? 2 : 4);
  c.SetOutput(0, x);
  for (int port = 1; port <= 4; ++port) c.SetOutput(port, {x[ChannelAxis(c, x)]});
}

void FusedBatchNormGrad(ShapeContext& c) {
  const Dims x = WithChannelVectors(c, BatchNormImage(c, UnifyInputs(c, 0, 2)), 2, 3);
  c.SetOutput(0, x);
  for (const int port : {1, 2}) c.SetOutput(port, {x[ChannelAxis(c, x)]});
  for (const int port : {3, 4}) c.SetOutput(port, {0});
  c.SetOutput(5, x);  // The gradient of a fused side input.
}

void Softmax(ShapeContext& c) { c.SetOutput(0, c.InputAtLeast(0, 1)); }

// The logits and the labels broadcast to a matrix.
void SoftmaxCrossEntropy(ShapeContext& c) {
  const auto operand = [&c](int index) {
    const Dims shape = c.Input(index);
    return shape.has_rank() ? shape : Dims::OfRank(2);
  };
  c.SetOutput(1, c.WithRank(c.Broadcast(operand(0), operand(1)), 2));
  c.SetOutput(0, {c.OutputShape(1)[0]});
}

constexpr ShapeRow kNeuralNetRows[] = {
    {{Op::kBiasAdd, Op::kBiasAddV1}, BiasAdd},
    {{Op::kQuantizedBiasAdd}, Quantized<BiasAdd>},
    {{Op::kBiasAddGrad}, BiasAddGrad},

    {{Op::kFusedBatchNorm, Op::kFusedBatchNormV2, Op::kFusedBatchNormV3,
      Op::kInternalFusedBatchNormEx},
     FusedBatchNorm},
    {{Op::kFusedBatchNormGrad, Op::kFusedBatchNormGradV2, Op::kFusedBatchNormGradV3,
      Op::kInternalFusedBatchNormGradEx},
     FusedBatchNormGrad},
    {{Op::kBatchNormWithGlobalNormalization}, "[n, h, w, c], [c], [c], [c], [c] -> [n, h, w, c]"},
    {{Op::kBatchNormWithGlobalNormalizationGrad},
     "[n, h, w, c], [c], [c], [c], [n, h, w, c] -> [n, h, w, c], [c], [c], [c], [c]"},
    {{Op::kQuantizedBatchNormWithGlobalNormalization, Op::kQuantizedInstanceNorm},
     "[n, h, w, c] -> [n, h, w, c], [], []"},
    {{Op::kLRN, Op::kLRNGrad}, "[n, h, w, c], [n, h, w, c], [n, h, w, c] -> [n, h, w, c]"},

    {{Op::kLogSoftmax, Op::kSoftmax}, Softmax},
    {{Op::kSoftmaxCrossEntropyWithLogits}, SoftmaxCrossEntropy},
    {{Op::kSparseSoftmaxCrossEntropyWithLogits}, "[b, c], [b] -> [b], [b, c]"},
    {{Op::kCTCLoss, Op::kCTCLossV2}, "[t, b, c], [n, ?], [n], [b] -> [b], [t, b, c]"},
    {{Op::kCTCGreedyDecoder}, "[?, b, ?], [b] -> [n, 2], [n], [2], [b, 1]"},
    {{Op::kCTCBeamSearchDecoder}, "[?, b, ?], [b] -> [?, 2], [?], [2], [b, $top_paths]"},

    {{Op::kAllCandidateSampler, Op::kFixedUnigramCandidateSampler,
      Op::kLearnedUnigramCandidateSampler, Op::kLogUniformCandidateSampler,
      Op::kThreadUnsafeUnigramCandidateSampler, Op::kUniformCandidateSampler},
     "[b, $num_true] -> [$num_sampled], [b, $num_true], [$num_sampled]"},
    {{Op::kComputeAccidentalHits}, "[?, $num_true], [?] -> [n], [n], [n]"},
};

}  // namespace

ShapeFamily NeuralNetShapes() { return kNeuralNetRows; }

}  // namespace graft::shape_functions
