#include "io/saved_model/slices.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft::io {
namespace {

// Keys sort as their parts do: a count is its length and then its bytes, and a signed number of n
// bytes has its first n bits flipped.
void AppendCount(std::string& key, int count) {
  key += count == 0 ? '\0' : '\1';
  if (count != 0) key += static_cast<char>(count);  // A rank, so one byte.
}

void AppendSigned(std::string& key, int64_t value) {
  const uint64_t magnitude = value < 0 ? ~value : value;
  int length = 1;
  while (length < 8 && magnitude >> ((7 * length) - 1) != 0) ++length;
  const uint64_t marked = value ^ (((uint64_t{1} << length) - 1) << (7 * length));
  for (int i = length - 1; i >= 0; --i) key += static_cast<char>(marked >> (8 * i));
}

int64_t Offset(const Slice& box, const Sizes& position) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < position.size(); ++axis) {
    offset = (offset * box.sizes[axis]) + position[axis] - box.starts[axis];
  }
  return offset;
}

// Calls `copy(offset in source, offset in target, length)` for each row that the two boxes share.
void ForEachSharedRow(const Slice& source, const Slice& target,
                      absl::FunctionRef<void(int64_t, int64_t, int64_t)> copy) {
  const Slice shared = Intersection(source, target);
  if (std::ranges::count(shared.sizes, 0) > 0) return;
  const int64_t row_length = shared.sizes.empty() ? 1 : shared.sizes.back();
  Sizes position = shared.starts;
  while (true) {
    copy(Offset(source, position), Offset(target, position), row_length);
    int axis = static_cast<int>(position.size()) - 2;
    for (; axis >= 0 && ++position[axis] == shared.starts[axis] + shared.sizes[axis]; --axis) {
      position[axis] = shared.starts[axis];
    }
    if (axis < 0) return;
  }
}

}  // namespace

absl::StatusOr<Slice> DecodeSlice(const tf::BundleEntryProto::Slice& slice, const Sizes& whole) {
  if (slice.extent_size() != std::ssize(whole)) {
    return InvalidArgument("a slice of rank ", slice.extent_size(), " does not fit [", Join(whole),
                           "]");
  }
  Slice box = Slice::Whole(whole);
  for (int axis = 0; axis < slice.extent_size(); ++axis) {
    const tf::BundleEntryProto::Extent& extent = slice.extent(axis);
    if (!extent.has_length()) continue;
    if (extent.start() < 0 || extent.length() < 0 ||
        extent.length() > whole[axis] - extent.start()) {
      return InvalidArgument("a slice of ", extent.length(), " from ", extent.start(),
                             " does not fit axis ", axis, " of [", Join(whole), "]");
    }
    box.starts[axis] = extent.start();
    box.sizes[axis] = extent.length();
  }
  return box;
}

absl::StatusOr<Slice> ParseSlice(std::string_view text, const Sizes& whole) {
  if (text.empty()) return Slice::Whole(whole);
  const std::string sizes = Join(whole, " ") + " ";
  if (!text.starts_with(sizes)) {
    return InvalidArgument("its shape is [", Join(whole), "], unlike that in '", text, "'");
  }
  tf::BundleEntryProto::Slice slice;
  for (const absl::string_view part : absl::StrSplit(ToAbsl(text.substr(sizes.size())), ':')) {
    tf::BundleEntryProto::Extent& extent = *slice.add_extent();
    if (part == "-") continue;
    const std::pair<absl::string_view, absl::string_view> numbers =
        absl::StrSplit(part, absl::MaxSplits(',', 1));
    int64_t start = 0;
    int64_t length = 0;
    if (!absl::SimpleAtoi(numbers.first, &start) || !absl::SimpleAtoi(numbers.second, &length)) {
      return InvalidArgument("'", text, "' is not a slice of [", Join(whole), "]");
    }
    extent.set_start(start);
    extent.set_length(length);
  }
  return DecodeSlice(slice, whole);
}

Slice Intersection(const Slice& a, const Slice& b) {
  Slice shared;
  for (size_t axis = 0; axis < a.starts.size(); ++axis) {
    const int64_t start = std::max(a.starts[axis], b.starts[axis]);
    const int64_t end = std::min(a.starts[axis] + a.sizes[axis], b.starts[axis] + b.sizes[axis]);
    shared.starts.push_back(start);
    shared.sizes.push_back(std::max<int64_t>(end - start, 0));
  }
  return shared;
}

std::string PieceKey(std::string_view name, const tf::BundleEntryProto::Slice& slice) {
  std::string key;
  AppendCount(key, 0);
  for (const char c : name) {
    key += c;
    if (c == '\0' || c == '\xff') key += static_cast<char>(~c);
  }
  key += std::string_view("\0\1", 2);
  AppendCount(key, slice.extent_size());
  for (const tf::BundleEntryProto::Extent& extent : slice.extent()) {
    AppendSigned(key, extent.start());
    AppendSigned(key, extent.has_length() ? extent.length() : -1);
  }
  return key;
}

absl::StatusOr<Tensor> Assemble(DataType dtype, const Slice& wanted,
                                std::span<const Piece> pieces) {
  if (pieces.size() == 1 && pieces[0].slice == wanted) return pieces[0].tensor;
  GRAFT_ASSIGN_OR_RETURN(const int64_t count, CountElements(wanted.sizes));
  int64_t stored = 0;
  for (const Piece& piece : pieces) {
    GRAFT_ASSIGN_OR_RETURN(const int64_t shared,
                           CountElements(Intersection(piece.slice, wanted).sizes));
    stored += shared;
  }
  if (stored != count) {
    return InvalidArgument("its pieces hold ", stored, " of the ", count, " elements wanted");
  }

  if (dtype == DataType::kString) {
    std::vector<std::string> strings(count);
    for (const Piece& piece : pieces) {
      ForEachSharedRow(piece.slice, wanted, [&](int64_t from, int64_t to, int64_t length) {
        std::ranges::copy(piece.tensor.strings().subspan(from, length), strings.begin() + to);
      });
    }
    return Tensor::FromStrings(wanted.sizes, std::move(strings));
  }
  TensorBuffer buffer(dtype, wanted.sizes);
  const int64_t width = ElementSize(dtype);
  for (const Piece& piece : pieces) {
    ForEachSharedRow(piece.slice, wanted, [&](int64_t from, int64_t to, int64_t length) {
      std::memcpy(&buffer.bytes()[to * width], &piece.tensor.bytes()[from * width], length * width);
    });
  }
  return std::move(buffer).Finish();
}

}  // namespace graft::io
