// What convolution and pooling share: images with their channels last, and windows over them.
#pragma once

#include "compile/lower/site.h"
#include "ops/geometry/window.h"

namespace graft::compile::lowering {

inline Array ChannelsLast(Array image, const geometry::Layout& layout) {
  return layout.channels_first ? image.MoveAxis(1, layout.rank - 1) : image;
}
inline Array InLayout(Array channels_last, const geometry::Layout& layout) {
  return layout.channels_first ? channels_last.MoveAxis(layout.rank - 1, 1) : channels_last;
}

// A window with its padding worked out. Both have an entry for every axis, with the channels last.
struct PlacedWindow {
  Window spatial() const { return {axes.begin() + 1, axes.end() - 1}; }
  bool is_empty() const { return Product(output_sizes) == 0; }

  Window axes;
  Sizes output_sizes;
};

// `sizes` are those of the image, with its channels last.
absl::StatusOr<PlacedWindow> Place(const geometry::Window& window, const Sizes& sizes);

}  // namespace graft::compile::lowering
