// The sliding windows of convolution, pooling and patch extraction.
#pragma once

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graft/ir/operation.h"

namespace graft::geometry {

// Where the axes of an image are. The batch is axis 0.
struct Layout {
  int num_spatial() const { return rank - 2; }
  int channel_axis() const { return channels_first ? 1 : rank - 1; }
  int spatial_axis(int index) const { return index + (channels_first ? 2 : 1); }

  int rank = 4;
  bool channels_first = false;
};

// From `data_format`; channels come last without one. NCHW_VECT_C reads as NCHW: its tensors have
// a fifth axis, of channels too, that no window attribute mentions.
Layout ReadLayout(const Operation& operation, int rank);

enum class Padding : uint8_t { kValid, kSame, kExplicit };

// How a window moves along one axis.
struct WindowAxis {
  bool operator==(const WindowAxis&) const = default;

  // From its first element to its last, inclusive.
  int64_t extent() const { return ((size - 1) * dilation) + 1; }

  int64_t size = 1;  // A convolution's is its filter's, which the caller fills in.
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;  // Both are 0 unless the padding is explicit.
  int64_t pad_after = 0;
};

struct Window {
  WindowAxis& spatial(int index) { return axes[layout.spatial_axis(index)]; }
  const WindowAxis& spatial(int index) const { return axes[layout.spatial_axis(index)]; }
  // Whether it leaves the batch and the channels alone, as only some pooling does not.
  bool is_spatial() const {
    return axes[0] == WindowAxis() && axes[layout.channel_axis()] == WindowAxis();
  }

  Layout layout;
  Padding padding = Padding::kValid;
  absl::InlinedVector<WindowAxis, 5> axes;  // One for each axis of the image, in its order.
};

// Reads those of `ksize`, `ksizes`, `strides`, `dilations`, `rates`, `padding`,
// `explicit_paddings` and `data_format` that the op has, for images of `rank` (3 or more). Fails
// on a wrong length, or on a value that is not positive or does not fit 32 bits.
absl::StatusOr<Window> ReadWindow(const Operation& operation, int rank);
// For ops that take sizes and strides as inputs, such as MaxPoolV2.
absl::StatusOr<Window> ReadWindow(const Operation& operation, int rank,
                                  std::span<const int64_t> sizes, std::span<const int64_t> strides);

// Output element i reads the input at i * stride - pad_before + k * dilation, for k below size.
struct Placement {
  bool operator==(const Placement&) const = default;

  int64_t output_size = 0;
  int64_t pad_before = 0;
  int64_t pad_after = 0;
};

// Follows TensorFlow's kernels, which give an empty output for a window that is too large by less
// than two strides, and fail beyond that.
absl::StatusOr<Placement> PlaceWindow(const WindowAxis& axis, Padding padding, int64_t input_size);

}  // namespace graft::geometry
