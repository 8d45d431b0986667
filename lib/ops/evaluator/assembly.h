// Builds a tensor of any element type from elements of others, without looking at their values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/tensor.h"
#include "ops/evaluator/cursor.h"

namespace graft::evaluator {

// A tensor of one repeated value: the first element of `value`.
absl::StatusOr<Tensor> Splat(const Tensor& value, std::span<const int64_t> sizes);
// A scalar of zero bits, or the empty string.
Tensor Zero(DataType dtype);

// Starts as zeros. Sources have its element type and outlive it.
class Assembly {
 public:
  Assembly(DataType dtype, std::span<const int64_t> sizes, int64_t num_elements);

  // `count` consecutive elements.
  void Copy(const Tensor& source, int64_t from, int64_t to, int64_t count = 1);
  // An element for each index of `sizes`.
  void Copy(const Tensor& source, const View& from, const View& to, std::span<const int64_t> sizes);
  // Sets every element to the scalar `value`.
  void Fill(const Tensor& value);

  int64_t text_size() const;  // Of all its strings, which are views until Finish().
  absl::StatusOr<Tensor> Finish() &&;

 private:
  std::span<const int64_t> sizes_;
  int64_t num_elements_;
  int element_size_;
  std::optional<TensorBuffer> buffer_;  // Unless it holds strings.
  std::vector<std::string_view> strings_;
};

}  // namespace graft::evaluator
