// The remaining layers of neural networks: biases, normalization and resizing.
#include <algorithm>
#include <cmath>

#include "graft/ir/limits.h"
#include "ops/evaluator/kernels.h"
#include "ops/geometry/resize.h"
#include "ops/geometry/window.h"

namespace graft::evaluator {
namespace {

// Input 0 around its channel axis. Each later input has a value for each channel.
absl::StatusOr<AroundAxis> AroundChannels(const Call& call) {
  const Tensor& input = call.input(0);
  const AroundAxis around(input.sizes(),
                          geometry::ReadLayout(call.operation(), input.rank()).channel_axis());
  for (size_t i = 1; i < call.inputs().size(); ++i) {
    GRAFT_RETURN_IF_ERROR(call.RequireSizes(i, Sizes{around.size}));
  }
  return around;
}

template <typename T>
absl::Status BiasAdd(Call& call) {
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 2, kMaxRank));
  GRAFT_ASSIGN_OR_RETURN(const AroundAxis channels, AroundChannels(call));
  const Tensor& input = call.input(0);
  const Tensor& bias = call.input(1);
  return call.Generate<T>(
      input.sizes(),
      [&](int64_t i) {
        return Read<T>(input, i) + Read<T>(bias, i / channels.inner % channels.size);
      },
      Uniform{input.is_splat() && bias.is_splat()});
}

absl::Status FusedBatchNorm(Call& call) {
  if (call.attr("is_training").boolean()) return Unimplemented("is_training");
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 4, 5));
  GRAFT_ASSIGN_OR_RETURN(const AroundAxis channels, AroundChannels(call));
  if (call.input(0).num_elements() == 0) return Unimplemented("an empty image");
  const Real epsilon = call.attr("epsilon").real();
  const Tensor& mean = call.input(3);
  const Tensor& variance = call.input(4);
  GRAFT_RETURN_IF_ERROR(call.Generate<Real>(call.input(0).sizes(), [&](int64_t i) {
    const int64_t c = i / channels.inner % channels.size;
    const Real normal =
        (call.input(0).GetReal(i) - mean.GetReal(c)) / std::sqrt(variance.GetReal(c) + epsilon);
    return (normal * call.input(1).GetReal(c)) + call.input(2).GetReal(c);
  }));
  for (const Tensor* statistic : {&mean, &variance, &mean, &variance}) {
    GRAFT_RETURN_IF_ERROR(call.Forward(*statistic));
  }
  return call.op() == Op::kFusedBatchNormV3 ? call.Forward(Zero(mean.dtype())) : absl::OkStatus();
}

absl::Status LocalResponseNorm(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 4));
  GRAFT_RETURN_IF_ERROR(call.RefuseNonFinite(0));
  const int64_t depth = input.size(3);
  const int64_t radius = std::min(call.attr("depth_radius").integer(), depth);
  if (radius < 0) return Unimplemented("a negative radius");
  GRAFT_RETURN_IF_ERROR(call.Spend(Product(Sizes{input.num_elements(), (2 * radius) + 1})));
  const Real bias = call.attr("bias").real();
  const Real alpha = call.attr("alpha").real();
  const Real beta = call.attr("beta").real();
  return call.Generate<Real>(input.sizes(), [&](int64_t i) {
    const int64_t channel = i % depth;
    Real sum = 0;
    for (int64_t k = -std::min(radius, channel); k <= std::min(radius, depth - 1 - channel); ++k) {
      sum += input.GetReal(i + k) * input.GetReal(i + k);
    }
    return input.GetReal(i) * std::pow(bias + (alpha * sum), -beta);
  });
}

absl::Status Softmax(Call& call) {
  const Tensor& input = call.input(0);
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 1, kMaxRank));
  const size_t length = input.sizes().back();
  return call.Accumulate<Real>(input.sizes(), 0, [&](std::span<Real> out) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = input.GetReal(i);
    for (size_t start = 0; start < out.size(); start += length) {
      const std::span<Real> row = out.subspan(start, length);
      const Real largest = std::ranges::max(row);
      Real sum = 0;
      for (const Real x : row) sum += std::exp(x - largest);
      for (Real& x : row) {
        x = call.op() == Op::kSoftmax ? std::exp(x - largest) / sum : x - largest - std::log(sum);
      }
    }
  });
}

absl::Status Resize(Call& call) {
  using geometry::LinearTap;
  using geometry::ResizeAxis;
  const Tensor& image = call.input(0);
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 4));
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(1, Sizes{2}));
  const Sizes sizes = {image.size(0), call.input(1).GetInteger(0), call.input(1).GetInteger(1),
                       image.size(3)};
  GRAFT_ASSIGN_OR_RETURN(const ResizeAxis rows,
                         ResizeAxis::Make(call.operation(), image.size(1), sizes[1]));
  GRAFT_ASSIGN_OR_RETURN(const ResizeAxis columns,
                         ResizeAxis::Make(call.operation(), image.size(2), sizes[2]));
  const auto offset = [&](SizesRef index, int64_t row, int64_t column) {
    return (((((index[0] * image.size(1)) + row) * image.size(2)) + column) * sizes[3]) + index[3];
  };
  if (call.op() == Op::kResizeNearestNeighbor) {
    return call.Pick(image, sizes, [&](SizesRef index) {
      return offset(index, rows.Nearest(index[1]), columns.Nearest(index[2]));
    });
  }
  Sizes index(4);
  return call.Generate<Real>(sizes, [&](int64_t) {
    const LinearTap y = rows.Linear(index[1]);
    const LinearTap x = columns.Linear(index[2]);
    const auto blend = [](Real from, Real to, Real weight) {
      return from + ((to - from) * weight);
    };
    const auto along = [&](int64_t row) {
      return blend(image.GetReal(offset(index, row, x.lower)),
                   image.GetReal(offset(index, row, x.upper)), x.weight);
    };
    const Real value = blend(along(y.lower), along(y.upper), y.weight);
    Advance(index, sizes);
    return value;
  });
}

}  // namespace

Kernel LayerKernel(Op op) {
  switch (op) {
    case Op::kBiasAdd:
    case Op::kBiasAddV1:
      return ByType<BiasAdd<Real>, BiasAdd<Integer>>;
    case Op::kFusedBatchNorm:
    case Op::kFusedBatchNormV2:
    case Op::kFusedBatchNormV3:
      return FusedBatchNorm;
    case Op::kLRN:
      return LocalResponseNorm;
    case Op::kSoftmax:
    case Op::kLogSoftmax:
      return Softmax;
    case Op::kResizeBilinear:
    case Op::kResizeNearestNeighbor:
      return Resize;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
