// Constant tensors of every element type.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graft/ir/data_type.h"

namespace graft {

using Sizes = absl::InlinedVector<int64_t, 4>;

// The product of `sizes`. Fails on a negative size, a rank past kMaxRank or an overflow.
absl::StatusOr<int64_t> CountElements(std::span<const int64_t> sizes);

// An immutable, row-major tensor. Copies share their elements, so a copy is cheap at any size.
//
// A tensor may store fewer elements than it has: the last stored one repeats, and with none stored
// all are zero. That keeps a 10 GB table of one value in four bytes. Stored bytes may be a view of
// a mapped file, and so may be unaligned.
class Tensor {
 public:
  Tensor() = default;  // No tensor: dtype() is kUnknown.

  // Views `bytes`, which `owner` keeps alive. They hold up to as many elements as `sizes` has.
  static absl::StatusOr<Tensor> View(DataType dtype, std::span<const int64_t> sizes,
                                     std::string_view bytes, std::shared_ptr<const void> owner);
  // The same, owning the bytes.
  static absl::StatusOr<Tensor> FromBytes(DataType dtype, std::span<const int64_t> sizes,
                                          std::string bytes);
  static absl::StatusOr<Tensor> FromStrings(std::span<const int64_t> sizes,
                                            std::vector<std::string> values);
  // Elements that graft carries but cannot read, such as variants: bytes() gives `encoding` back.
  static absl::StatusOr<Tensor> Opaque(DataType dtype, std::span<const int64_t> sizes,
                                       std::string encoding);

  // For sizes that the program chose: invalid ones are a programming error.
  template <typename T>
  static Tensor Of(const Sizes& sizes, std::span<const T> values) {
    static_assert(DataTypeOf<T>() != DataType::kUnknown);
    return Copy(DataTypeOf<T>(), sizes, std::as_bytes(values));
  }
  template <typename T>
  static Tensor Of(const Sizes& sizes, std::initializer_list<T> values) {
    return Of<T>(sizes, std::span<const T>(values));
  }
  template <typename T>
  static Tensor Scalar(T value) {
    return Of<T>({}, {value});
  }
  template <typename T>
  static Tensor Vector(std::initializer_list<T> values) {
    return Of<T>({static_cast<int64_t>(values.size())}, values);
  }
  // `values` narrowed to the integer type `dtype`.
  static Tensor OfIntegers(DataType dtype, const Sizes& sizes, std::span<const int64_t> values);

  DataType dtype() const { return dtype_; }
  std::span<const int64_t> sizes() const { return {sizes_.data(), sizes_.size()}; }
  int64_t size(int axis) const { return sizes_[axis]; }
  int rank() const { return static_cast<int>(sizes_.size()); }
  int64_t num_elements() const { return num_elements_; }

  int64_t num_stored() const { return num_stored_; }
  bool is_dense() const { return num_stored_ == num_elements_; }  // Every element is stored.
  bool is_splat() const { return num_stored_ <= 1; }              // Stored as one value.
  // The stored elements of a fixed-size type, or the encoding of an opaque tensor.
  std::string_view bytes() const;
  // The stored elements of a string tensor.
  std::span<const std::string> strings() const;

  // Element `index` in row-major order. T must have the element's size.
  template <typename T>
  T Get(int64_t index) const {
    assert(sizeof(T) == static_cast<size_t>(ElementSize(dtype_)) && index < num_elements_);
    T value{};
    if (num_stored_ == 0) return value;
    const int64_t stored = std::min(index, num_stored_ - 1);
    std::memcpy(&value, static_cast<const char*>(data_) + (stored * sizeof(T)), sizeof(T));
    return value;
  }
  int64_t GetInteger(int64_t index) const;  // Of any integer, quantized or bool type.
  double GetReal(int64_t index) const;      // Of those, or of any IsFloating() type.
  std::string_view GetString(int64_t index) const;
  std::string_view GetBytes(int64_t index) const;  // Of a string or of any fixed-size type.

  // These expand the tensor, so check num_elements() first.
  std::vector<int64_t> ToIntegers() const;
  // Writes every element of a fixed-size type; `out` has room for exactly that.
  void ExpandInto(std::span<std::byte> out) const;

  // The same elements under other sizes, or as another type of the same element size.
  absl::StatusOr<Tensor> Reshaped(std::span<const int64_t> sizes) const;
  Tensor Reinterpreted(DataType dtype) const;

  // Equal types, sizes and element bits, however they are stored. Linear in what is stored.
  bool operator==(const Tensor& other) const;

 private:
  friend class TensorBuffer;

  absl::Status SetShape(DataType dtype, std::span<const int64_t> sizes);
  static Tensor Copy(DataType dtype, const Sizes& sizes, std::span<const std::byte> bytes);

  Sizes sizes_;
  std::shared_ptr<const void> owner_;
  const void* data_ = nullptr;
  int64_t num_elements_ = 0;
  int64_t num_stored_ = 0;
  DataType dtype_ = DataType::kUnknown;
};

// Aligned, zeroed room for the elements of a new tensor of a fixed-size type.
class TensorBuffer {
 public:
  // CountElements(sizes) must succeed, and the caller bounds it.
  TensorBuffer(DataType dtype, std::span<const int64_t> sizes);

  template <typename T>
  std::span<T> elements() {
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }
  std::span<std::byte> bytes() { return bytes_; }

  Tensor Finish() && { return std::move(tensor_); }

 private:
  Tensor tensor_;
  std::span<std::byte> bytes_;
};

// "int32<2, 2>[1, 2, 3, 4]": the stored elements, cut short with "..." after the first sixteen.
std::string ToString(const Tensor& tensor);

}  // namespace graft
