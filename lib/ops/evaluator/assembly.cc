#include "ops/evaluator/assembly.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "ops/evaluator/numbers.h"

namespace graft::evaluator {

absl::StatusOr<Tensor> Splat(const Tensor& value, std::span<const int64_t> sizes) {
  const bool has_value = value.num_stored() > 0 && Product(sizes) > 0;
  std::string element(has_value ? value.GetBytes(0) : "");
  if (value.dtype() != DataType::kString) {
    return Tensor::FromBytes(value.dtype(), sizes, std::move(element));
  }
  return Tensor::FromStrings(sizes, std::vector<std::string>(has_value ? 1 : 0, element));
}

Tensor Zero(DataType dtype) {
  return dtype == DataType::kString ? *Tensor::FromStrings({}, {""})
                                    : TensorBuffer(dtype, {}).Finish();
}

Assembly::Assembly(DataType dtype, std::span<const int64_t> sizes, int64_t num_elements)
    : sizes_(sizes), num_elements_(num_elements), element_size_(ElementSize(dtype)) {
  if (dtype == DataType::kString) {
    strings_.resize(num_elements);
  } else {
    buffer_.emplace(dtype, sizes);
  }
}

void Assembly::Copy(const Tensor& source, int64_t from, int64_t to, int64_t count) {
  if (!buffer_) {
    for (int64_t i = 0; i < count; ++i) strings_[to + i] = source.GetString(from + i);
    return;
  }
  std::byte* out = buffer_->bytes().data() + (to * element_size_);
  const std::string_view stored = source.bytes();
  if (stored.empty()) {
    std::memset(out, 0, count * element_size_);
    return;
  }
  const int64_t direct = std::clamp<int64_t>(source.num_stored() - from, 0, count);
  if (direct > 0) std::memcpy(out, &stored[from * element_size_], direct * element_size_);
  for (int64_t i = direct; i < count; ++i) {
    std::memcpy(out + (i * element_size_), &stored[stored.size() - element_size_], element_size_);
  }
}

void Assembly::Copy(const Tensor& source, const View& from, const View& to,
                    std::span<const int64_t> sizes) {
  // Trailing axes that are consecutive on both sides are copied in one run.
  int64_t run = 1;
  for (; !sizes.empty(); sizes = sizes.first(sizes.size() - 1)) {
    const size_t last = sizes.size() - 1;
    if (sizes[last] != 1 && (from.strides[last] != run || to.strides[last] != run)) break;
    run *= sizes[last];
  }
  if (run == 0) return;
  Cursor reader(sizes, from);
  Cursor writer(sizes, to);
  for (int64_t left = Product(sizes); left > 0; --left) {
    Copy(source, reader.Next(), writer.Next(), run);
  }
}

void Assembly::Fill(const Tensor& value) {
  for (int64_t i = 0; i < num_elements_; ++i) Copy(value, 0, i);
}

int64_t Assembly::text_size() const {
  Integer size = 0;
  for (const std::string_view text : strings_) size += text.size();
  return Saturate(size);
}

absl::StatusOr<Tensor> Assembly::Finish() && {
  if (buffer_) return std::move(*buffer_).Finish();
  return Tensor::FromStrings(sizes_, std::vector<std::string>(strings_.begin(), strings_.end()));
}

}  // namespace graft::evaluator
