#include "graft/ir/tensor.h"

#include <bit>
#include <cstddef>
#include <cstdlib>
#include <utility>

#include "graft/ir/float16.h"
#include "graft/ir/limits.h"
#include "graft/support/status.h"

namespace graft {
namespace {

bool IsOpaque(DataType dtype) { return dtype != DataType::kString && ElementSize(dtype) == 0; }

}  // namespace

absl::StatusOr<int64_t> CountElements(std::span<const int64_t> sizes) {
  if (sizes.size() > kMaxRank) {
    return LimitExceeded("a rank of ", sizes.size(), " is past the limit of ", kMaxRank);
  }
  // Zeros are left out of the product, so that no partial product of these sizes can overflow.
  int64_t count = 1;
  bool is_empty = false;
  for (const int64_t size : sizes) {
    if (size < 0) return InvalidArgument("the shape [", Join(sizes), "] has a negative size");
    is_empty |= size == 0;
    if (size > 0 && __builtin_mul_overflow(count, size, &count)) {
      return InvalidArgument("the shape [", Join(sizes), "] has more elements than 64 bits count");
    }
  }
  return is_empty ? 0 : count;
}

absl::Status Tensor::SetShape(DataType dtype, std::span<const int64_t> sizes) {
  GRAFT_ASSIGN_OR_RETURN(num_elements_, CountElements(sizes));
  for (const int64_t size : sizes) sizes_.push_back(size);
  dtype_ = dtype;
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Tensor::View(DataType dtype, std::span<const int64_t> sizes,
                                    std::string_view bytes, std::shared_ptr<const void> owner) {
  const int element_size = ElementSize(dtype);
  if (element_size == 0) return InvalidArgument("elements of type ", dtype, " are not plain bytes");
  Tensor tensor;
  GRAFT_RETURN_IF_ERROR(tensor.SetShape(dtype, sizes));
  tensor.num_stored_ = std::ssize(bytes) / element_size;
  if (std::ssize(bytes) % element_size != 0 || tensor.num_stored_ > tensor.num_elements_) {
    return InvalidArgument(bytes.size(), " bytes do not fit ", dtype, "[", Join(sizes), "]");
  }
  tensor.data_ = bytes.data();
  tensor.owner_ = std::move(owner);
  return tensor;
}

absl::StatusOr<Tensor> Tensor::FromBytes(DataType dtype, std::span<const int64_t> sizes,
                                         std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  const std::string_view view = *owner;
  return View(dtype, sizes, view, std::move(owner));
}

absl::StatusOr<Tensor> Tensor::FromStrings(std::span<const int64_t> sizes,
                                           std::vector<std::string> values) {
  Tensor tensor;
  GRAFT_RETURN_IF_ERROR(tensor.SetShape(DataType::kString, sizes));
  tensor.num_stored_ = std::ssize(values);
  if (tensor.num_stored_ > tensor.num_elements_) {
    return InvalidArgument(values.size(), " strings do not fit [", Join(sizes), "]");
  }
  auto owner = std::make_shared<const std::vector<std::string>>(std::move(values));
  tensor.data_ = owner->data();
  tensor.owner_ = std::move(owner);
  return tensor;
}

absl::StatusOr<Tensor> Tensor::Opaque(DataType dtype, std::span<const int64_t> sizes,
                                      std::string encoding) {
  if (!IsOpaque(dtype)) return InvalidArgument("elements of type ", dtype, " are not opaque");
  Tensor tensor;
  GRAFT_RETURN_IF_ERROR(tensor.SetShape(dtype, sizes));
  tensor.owner_ = std::make_shared<const std::string>(std::move(encoding));
  tensor.data_ = tensor.owner_.get();
  return tensor;
}

Tensor Tensor::Copy(DataType dtype, const Sizes& sizes, std::span<const std::byte> bytes) {
  return FromBytes(dtype, sizes, {reinterpret_cast<const char*>(bytes.data()), bytes.size()})
      .value();
}

Tensor Tensor::OfIntegers(DataType dtype, const Sizes& sizes, std::span<const int64_t> values) {
  static_assert(std::endian::native == std::endian::little, "the low bytes must come first");
  const size_t element_size = ElementSize(dtype);
  assert(element_size > 0 && element_size <= sizeof(int64_t));
  std::string bytes(values.size() * element_size, '\0');
  for (size_t i = 0; i < values.size(); ++i) {
    std::memcpy(&bytes[i * element_size], &values[i], element_size);
  }
  return FromBytes(dtype, sizes, std::move(bytes)).value();
}

std::string_view Tensor::bytes() const {
  if (data_ == nullptr) return {};
  if (IsOpaque(dtype_)) return *static_cast<const std::string*>(data_);
  return {static_cast<const char*>(data_), static_cast<size_t>(num_stored_ * ElementSize(dtype_))};
}

std::span<const std::string> Tensor::strings() const {
  if (dtype_ != DataType::kString) return {};
  return {static_cast<const std::string*>(data_), static_cast<size_t>(num_stored_)};
}

int64_t Tensor::GetInteger(int64_t index) const {
  switch (dtype_) {
    case DataType::kInt32:
    case DataType::kQInt32:
      return Get<int32_t>(index);
    case DataType::kInt64:
    case DataType::kUInt64:
      return Get<int64_t>(index);
    case DataType::kUInt32:
      return Get<uint32_t>(index);
    case DataType::kInt16:
    case DataType::kQInt16:
      return Get<int16_t>(index);
    case DataType::kUInt16:
    case DataType::kQUInt16:
      return Get<uint16_t>(index);
    case DataType::kInt8:
    case DataType::kQInt8:
    case DataType::kInt4:
    case DataType::kInt2:
      return Get<int8_t>(index);
    case DataType::kBool:
      return Get<uint8_t>(index) != 0 ? 1 : 0;
    default:
      return Get<uint8_t>(index);
  }
}

double Tensor::GetReal(int64_t index) const {
  switch (dtype_) {
    case DataType::kFloat:
      return Get<float>(index);
    case DataType::kDouble:
      return Get<double>(index);
    case DataType::kHalf:
      return HalfToFloat(Get<uint16_t>(index));
    case DataType::kBFloat16:
      return BFloat16ToFloat(Get<uint16_t>(index));
    case DataType::kUInt64:
      return static_cast<double>(Get<uint64_t>(index));
    default:
      return static_cast<double>(GetInteger(index));
  }
}

std::string_view Tensor::GetString(int64_t index) const {
  const std::span<const std::string> stored = strings();
  if (stored.empty()) return {};
  return stored[std::min(index, num_stored_ - 1)];
}

std::string_view Tensor::GetBytes(int64_t index) const {
  if (dtype_ == DataType::kString) return GetString(index);
  static constexpr char kZero[16] = {};
  const size_t size = ElementSize(dtype_);
  if (num_stored_ == 0) return {kZero, size};
  return bytes().substr(std::min(index, num_stored_ - 1) * size, size);
}

std::vector<int64_t> Tensor::ToIntegers() const {
  std::vector<int64_t> values(num_elements_);
  for (int64_t i = 0; i < num_elements_; ++i) values[i] = GetInteger(i);
  return values;
}

void Tensor::ExpandInto(std::span<std::byte> out) const {
  if (out.empty()) return;
  const std::string_view stored = bytes();
  std::ranges::copy(std::as_bytes(std::span(stored)), out.begin());
  const std::string_view last = GetBytes(num_elements_ - 1);
  for (size_t at = stored.size(); at < out.size(); at += last.size()) {
    std::memcpy(&out[at], last.data(), last.size());
  }
}

absl::StatusOr<Tensor> Tensor::Reshaped(std::span<const int64_t> sizes) const {
  GRAFT_ASSIGN_OR_RETURN(const int64_t count, CountElements(sizes));
  if (count != num_elements_) {
    return InvalidArgument("cannot reshape [", Join(sizes_), "] to [", Join(sizes), "]");
  }
  Tensor reshaped = *this;
  reshaped.sizes_.assign(sizes.begin(), sizes.end());
  return reshaped;
}

Tensor Tensor::Reinterpreted(DataType dtype) const {
  assert(ElementSize(dtype) == ElementSize(dtype_) && ElementSize(dtype) > 0);
  Tensor same_bits = *this;
  same_bits.dtype_ = dtype;
  return same_bits;
}

bool Tensor::operator==(const Tensor& other) const {
  if (dtype_ != other.dtype_ || sizes_ != other.sizes_) return false;
  if (num_stored_ == other.num_stored_) {
    return data_ == other.data_ ||
           (bytes() == other.bytes() && std::ranges::equal(strings(), other.strings()));
  }
  // Past what either stores, both repeat an element that has been compared.
  const int64_t compared = std::max(num_stored_, other.num_stored_);
  for (int64_t i = 0; i < compared; ++i) {
    if (GetBytes(i) != other.GetBytes(i)) return false;
  }
  return true;
}

TensorBuffer::TensorBuffer(DataType dtype, std::span<const int64_t> sizes) {
  if (!tensor_.SetShape(dtype, sizes).ok()) std::abort();
  using Block = std::max_align_t;
  const size_t size = tensor_.num_elements_ * ElementSize(dtype);
  auto blocks = std::make_shared_for_overwrite<Block[]>((size / sizeof(Block)) + 1);
  bytes_ = {reinterpret_cast<std::byte*>(blocks.get()), size};
  std::ranges::fill(bytes_, std::byte{0});
  tensor_.data_ = blocks.get();
  tensor_.num_stored_ = tensor_.num_elements_;
  tensor_.owner_ = std::move(blocks);
}

}  // namespace graft
