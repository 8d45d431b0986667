#include "ops/geometry/resize.h"

#include <algorithm>
#include <cmath>

#include "graft/support/status.h"

namespace graft::geometry {

absl::StatusOr<ResizeAxis> ResizeAxis::Make(const Operation& operation, int64_t input_size,
                                            int64_t output_size) {
  if (std::min(input_size, output_size) <= 0 || std::max(input_size, output_size) > INT32_MAX) {
    return InvalidArgument("cannot resize an axis of ", input_size, " to ", output_size);
  }
  ResizeAxis axis;
  axis.input_size_ = input_size;
  axis.align_corners_ = operation.attr("align_corners").boolean();
  axis.half_pixel_centers_ = operation.attr("half_pixel_centers").boolean();
  if (axis.align_corners_ && axis.half_pixel_centers_) {
    return InvalidArgument("align_corners and half_pixel_centers exclude each other");
  }
  const int64_t ends = axis.align_corners_ && output_size > 1 ? 1 : 0;
  axis.scale_ = static_cast<float>(input_size - ends) / static_cast<float>(output_size - ends);
  return axis;
}

float ResizeAxis::Position(int64_t output_index) const {
  const float shift = half_pixel_centers_ ? 0.5F : 0.0F;
  const float scaled = (static_cast<float>(output_index) + shift) * scale_;
  return scaled - shift;
}

LinearTap ResizeAxis::Linear(int64_t output_index) const {
  const float position = Position(output_index);
  const float below = std::floor(position);
  return {Clamp(below), Clamp(std::ceil(position)), position - below};
}

int64_t ResizeAxis::Nearest(int64_t output_index) const {
  const float shift = half_pixel_centers_ ? 0.5F : 0.0F;
  const float position = (static_cast<float>(output_index) + shift) * scale_;
  return Clamp(align_corners_ ? std::round(position) : std::floor(position));
}

int64_t ResizeAxis::Clamp(float position) const {
  return std::clamp<int64_t>(static_cast<int64_t>(position), 0, input_size_ - 1);
}

}  // namespace graft::geometry
