// Pooling and its gradients. kRank is that of an image.

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"
#include "ops/shape_functions/sliding_window.h"

namespace graft::shape_functions {
namespace {

using geometry::Window;

Dims Pooled(ShapeContext& c, Dims image, const absl::StatusOr<Window>& window) {
  if (!RequireOk(c, window.status())) return {};
  for (int i = 0; i < window->layout.rank; ++i) {
    const geometry::WindowAxis& axis = window->axes[i];
    if (axis == geometry::WindowAxis()) continue;
    image.Set(i, CountPlaces(c, image[i], axis.size, axis, window->padding));
  }
  return image;
}

// The first input, pooled as the attributes say.
Dims PooledByAttrs(ShapeContext& c, int rank) {
  return Pooled(c, c.Input(0, rank + NumPackedAxes(c)),
                geometry::ReadWindow(c.node().operation(), rank));
}

// The first input, pooled by the sizes and strides in the last two.
Dims PooledByInputs(ShapeContext& c) {
  const Dims image = c.Input(0, 4 + NumPackedAxes(c));
  const std::optional<Sizes> sizes = InputSizes(c, -2, 4).constants();
  const std::optional<Sizes> strides = InputSizes(c, -1, 4).constants();
  // No kernel pools across the batch.
  if (!sizes || !strides) return Dims::OfRank(image.rank()).With(0, image[0]);
  return Pooled(c, image, geometry::ReadWindow(c.node().operation(), 4, *sizes, *strides));
}

template <int kRank>
void Pool(ShapeContext& c) {
  c.SetOutput(0, PooledByAttrs(c, kRank));
}

void MaxPoolV2(ShapeContext& c) { c.SetOutput(0, PooledByInputs(c)); }

void MaxPoolWithArgmax(ShapeContext& c) {
  Pool<4>(c);
  c.SetOutput(1, c.OutputShape(0));
}

template <int kRank>
void AvgPoolGrad(ShapeContext& c) {
  c.SetOutput(0, InputSizes(c, 0, kRank));
}

// The operands are the forward input, the forward output and a gradient shaped like the input.
void SetSecondGradient(ShapeContext& c, const Dims& pooled) {
  c.Unify(c.Input(0), c.Input(2));
  c.SetOutput(0, c.Unify(pooled, c.Input(1)));
}

template <int kRank>
void MaxPoolGradGrad(ShapeContext& c) {
  SetSecondGradient(c, PooledByAttrs(c, kRank));
}

void MaxPoolGradGradV2(ShapeContext& c) { SetSecondGradient(c, PooledByInputs(c)); }

// The other outputs list the boundaries of the pooled rows and columns.
void FractionalPool(ShapeContext& c) {
  Dims image = c.Input(0, 4);
  const std::span<const float> ratios = c.attr("pooling_ratio").reals();
  if (!c.Require(ratios.size() == 4, "pooling_ratio must have 4 entries")) return;
  for (int axis = 0; axis < 4; ++axis) {
    const float ratio = ratios[axis];
    if (!c.Require(ratio >= 1, "the pooling ratio ", ratio, " is below 1") || ratio == 1) continue;
    const std::optional<int64_t> size = image[axis].constant();
    image.Set(axis, size ? static_cast<int64_t>(static_cast<float>(*size) / ratio) : c.NewSize());
  }
  c.SetOutput(0, image);
  c.SetOutput(1, {image[1] + 1});
  c.SetOutput(2, {image[2] + 1});
}

constexpr ShapeRow kPoolingRows[] = {
    {{Op::kAvgPool, Op::kMaxPool, Op::kMaxPoolGradGradWithArgmax}, Pool<4>},
    {{Op::kQuantizedAvgPool, Op::kQuantizedMaxPool}, Quantized<Pool<4>>},
    {{Op::kAvgPool3D, Op::kMaxPool3D}, Pool<5>},
    {{Op::kMaxPoolV2}, MaxPoolV2},
    {{Op::kMaxPoolWithArgmax}, MaxPoolWithArgmax},
    {{Op::kFractionalAvgPool, Op::kFractionalMaxPool}, FractionalPool},

    {{Op::kAvgPoolGrad, Op::kFractionalAvgPoolGrad}, AvgPoolGrad<4>},
    {{Op::kAvgPool3DGrad}, AvgPoolGrad<5>},
    {{Op::kFractionalMaxPoolGrad, Op::kMaxPoolGrad, Op::kMaxPoolGradV2, Op::kMaxPoolGradWithArgmax},
     "[a, b, c, d] -> [a, b, c, d]"},
    {{Op::kMaxPool3DGrad}, "[a, b, c, d, e] -> [a, b, c, d, e]"},
    {{Op::kMaxPoolGradGrad}, MaxPoolGradGrad<4>},
    {{Op::kMaxPool3DGradGrad}, MaxPoolGradGrad<5>},
    {{Op::kMaxPoolGradGradV2}, MaxPoolGradGradV2},
};

}  // namespace

ShapeFamily PoolingShapes() { return kPoolingRows; }

}  // namespace graft::shape_functions
