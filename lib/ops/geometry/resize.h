// Which input pixels a resized pixel reads. The arithmetic is in float, as TensorFlow's is, since
// rounding decides which pixel is nearest.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "graft/ir/operation.h"

namespace graft::geometry {

// The value is input[lower] + (input[upper] - input[lower]) * weight.
struct LinearTap {
  int64_t lower = 0;
  int64_t upper = 0;
  float weight = 0;
};

// One spatial axis of ResizeBilinear or ResizeNearestNeighbor.
class ResizeAxis {
 public:
  // Reads `align_corners` and `half_pixel_centers`. Fails if both are set, or if a size is not
  // positive or does not fit 32 bits.
  static absl::StatusOr<ResizeAxis> Make(const Operation& operation, int64_t input_size,
                                         int64_t output_size);

  // Where in the input an output pixel lies, in pixels. It may be outside.
  float Position(int64_t output_index) const;
  LinearTap Linear(int64_t output_index) const;
  int64_t Nearest(int64_t output_index) const;

 private:
  int64_t Clamp(float position) const;

  int64_t input_size_ = 0;
  float scale_ = 0;
  bool align_corners_ = false;
  bool half_pixel_centers_ = false;
};

}  // namespace graft::geometry
