#include "compile/lower/rules/images.h"

namespace graft::compile::lowering {

absl::StatusOr<PlacedWindow> Place(const geometry::Window& window, const Sizes& sizes) {
  const geometry::Layout& layout = window.layout;
  if (std::ssize(sizes) != layout.rank) return InvalidArgument("the image has the wrong rank");
  PlacedWindow placed;
  for (int i = 0; i < layout.rank; ++i) {
    const bool is_channels = i == layout.rank - 1;
    const geometry::WindowAxis& axis = window.axes[i == 0        ? 0
                                                   : is_channels ? layout.channel_axis()
                                                                 : layout.spatial_axis(i - 1)];
    GRAFT_ASSIGN_OR_RETURN(const geometry::Placement placement,
                           geometry::PlaceWindow(axis, window.padding, sizes[i]));
    placed.axes.push_back({.size = axis.size,
                           .stride = axis.stride,
                           .dilation = axis.dilation,
                           .pad_low = placement.pad_before,
                           .pad_high = placement.pad_after});
    placed.output_sizes.push_back(placement.output_size);
  }
  return placed;
}

}  // namespace graft::compile::lowering
