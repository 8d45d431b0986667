#include "ops/geometry/window.h"

#include <algorithm>

#include "graft/support/status.h"

namespace graft::geometry {
namespace {

// Keep the arithmetic on windows within 64 bits.
constexpr int64_t kMaxWindowValue = INT32_MAX;
constexpr int64_t kMaxInputSize = int64_t{1} << 61;

// Empty if neither is set, since every default is all ones.
std::span<const int64_t> EitherList(const Operation& operation, std::string_view name,
                                    std::string_view other_name) {
  const AttrValue* value = operation.attrs().Find(name);
  if (value == nullptr) value = operation.attrs().Find(other_name);
  return value != nullptr ? value->integers() : std::span<const int64_t>();
}

absl::Status CheckList(std::string_view what, std::span<const int64_t> values, int length,
                       int64_t minimum) {
  if (std::ssize(values) != length) {
    return InvalidArgument(what, " [", Join(values), "] must have ", length, " entries");
  }
  for (const int64_t value : values) {
    if (value < minimum || value > kMaxWindowValue) {
      return InvalidArgument(what, " [", Join(values), "] must be from ", minimum, " to ",
                             kMaxWindowValue);
    }
  }
  return absl::OkStatus();
}

absl::Status SetEach(Window& window, int64_t WindowAxis::* field, std::string_view what,
                     std::span<const int64_t> values) {
  GRAFT_RETURN_IF_ERROR(CheckList(what, values, window.layout.rank, 1));
  for (size_t axis = 0; axis < values.size(); ++axis) window.axes[axis].*field = values[axis];
  return absl::OkStatus();
}

absl::Status ReadPadding(const Operation& operation, Window& window) {
  const std::string_view padding = operation.attr("padding").string();
  if (padding == "SAME") window.padding = Padding::kSame;
  if (padding != "EXPLICIT") return absl::OkStatus();

  window.padding = Padding::kExplicit;
  const std::span<const int64_t> amounts = operation.attr("explicit_paddings").integers();
  GRAFT_RETURN_IF_ERROR(CheckList("explicit_paddings", amounts, 2 * window.layout.rank, 0));
  for (size_t axis = 0; axis < window.axes.size(); ++axis) {
    window.axes[axis].pad_before = amounts[2 * axis];
    window.axes[axis].pad_after = amounts[(2 * axis) + 1];
  }
  return absl::OkStatus();
}

}  // namespace

Layout ReadLayout(const Operation& operation, int rank) {
  const std::string_view format = operation.attr("data_format").string();
  return {rank, format.starts_with("NC") || format == "CHANNELS_FIRST"};
}

absl::StatusOr<Window> ReadWindow(const Operation& operation, int rank) {
  return ReadWindow(operation, rank, EitherList(operation, "ksize", "ksizes"),
                    operation.attr("strides").integers());
}

absl::StatusOr<Window> ReadWindow(const Operation& operation, int rank,
                                  std::span<const int64_t> sizes,
                                  std::span<const int64_t> strides) {
  if (rank < 3) return InvalidArgument("an image of rank ", rank, " has no spatial axis");
  Window window;
  window.layout = ReadLayout(operation, rank);
  window.axes.resize(rank);
  GRAFT_RETURN_IF_ERROR(SetEach(window, &WindowAxis::stride, "strides", strides));
  if (!sizes.empty()) GRAFT_RETURN_IF_ERROR(SetEach(window, &WindowAxis::size, "ksize", sizes));
  if (const auto dilations = EitherList(operation, "dilations", "rates"); !dilations.empty()) {
    GRAFT_RETURN_IF_ERROR(SetEach(window, &WindowAxis::dilation, "dilations", dilations));
  }
  GRAFT_RETURN_IF_ERROR(ReadPadding(operation, window));
  return window;
}

absl::StatusOr<Placement> PlaceWindow(const WindowAxis& axis, Padding padding, int64_t input_size) {
  if (axis.size > kMaxWindowValue || input_size > kMaxInputSize) {
    return InvalidArgument("a window of ", axis.size, " on an axis of ", input_size,
                           " is too large");
  }
  if (padding == Padding::kSame) {
    const int64_t output_size = (input_size + axis.stride - 1) / axis.stride;
    const int64_t reach = ((output_size - 1) * axis.stride) + axis.extent();
    const int64_t total = std::max<int64_t>(0, reach - input_size);
    return Placement{output_size, total / 2, total - (total / 2)};
  }
  const int64_t padded = input_size + axis.pad_before + axis.pad_after;
  const int64_t output_size = (padded - axis.extent() + axis.stride) / axis.stride;
  if (output_size < 0) {
    return InvalidArgument("a window of ", axis.extent(), " does not fit in an axis of ", padded);
  }
  return Placement{output_size, axis.pad_before, axis.pad_after};
}

}  // namespace graft::geometry
