// Strided maps from the position of an element to where it is stored.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "graft/ir/tensor.h"

namespace graft::compile {

int64_t Product(const Sizes& sizes);
Sizes RowMajorStrides(const Sizes& sizes);
constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t RoundUp(int64_t a, int64_t b) { return CeilDiv(a, b) * b; }

// Writes a position in [0, count()) as digits in mixed radix, and maps it to the offset plus the
// sum of each digit times its stride. A layout knows nothing of axes, so reshaping leaves it as it
// is; broadcasting, transposing, slicing, reversing and sliding a window are each one layout.
//
// Digits that count as one are merged, so layouts that map alike compare equal.
class Layout {
 public:
  struct Digit {
    int64_t size = 1;
    int64_t stride = 0;
    bool operator==(const Digit&) const = default;
  };
  using Digits = absl::InlinedVector<Digit, 4>;  // The most significant first.

  Layout() = default;  // One element, at zero.
  explicit Layout(const Digits& digits, int64_t offset = 0);
  Layout(const Sizes& sizes, const Sizes& strides, int64_t offset = 0);
  static Layout Dense(int64_t count) { return Layout(Digits{{count, 1}}); }

  const Digits& digits() const { return digits_; }
  Digit innermost() const { return digits_.empty() ? Digit() : digits_.back(); }
  int64_t offset() const { return offset_; }
  int64_t count() const;
  int64_t At(int64_t position) const;

  // Whether it maps each of `count` positions to itself.
  bool IsIdentity(int64_t count) const { return *this == Dense(count); }
  // False only if no two positions share an element.
  bool MayRepeat() const;

  // The layout that maps p to next.At(At(p)), if that is a layout.
  std::optional<Layout> Then(const Layout& next) const;
  // The inverse of a permutation of [0, count()).
  std::optional<Layout> Inverse() const;
  // One layout for each axis of `sizes`, whose sum is this one less its offset.
  std::optional<std::vector<Layout>> Split(const Sizes& sizes) const;

  // Visits the innermost digit's runs in order, giving the position and the offset of their starts.
  void ForEachRun(absl::FunctionRef<void(int64_t position, int64_t offset)> visit) const;

  bool operator==(const Layout&) const = default;

 private:
  Digits digits_;
  int64_t offset_ = 0;
};

// The axes of one loop nest over `count` positions in which each of several layouts is a stride
// for each axis.
class Nest {
 public:
  explicit Nest(int64_t count) : cuts_{count, 1} {}

  // Splits axes as `layout` needs. If it cannot, returns false and changes nothing.
  bool Admit(const Layout& layout);
  // The same, to have an axis end every `period` positions.
  bool Cut(int64_t period);
  // Outermost first; at least one.
  Sizes sizes() const;

 private:
  Sizes cuts_;  // Descending, and each divides the one before.
};

}  // namespace graft::compile
