// A shape as inference derives it. What a file or a user declares is a ShapeSpec.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "graft/ir/data_type.h"
#include "graft/ir/dim.h"
#include "graft/ir/shape_spec.h"
#include "graft/ir/tensor.h"

namespace graft {
namespace internal {

// An interned list of Dims. Without a rank it has one, a symbol that stands for the whole shape.
struct DimList {
  std::span<const Dim> dims;
  bool has_rank = false;
  bool is_static = false;
  bool has_blanks = false;
};

inline constexpr DimList kBlankList = {.dims = {}, .has_blanks = true};

}  // namespace internal

// A view the size of a pointer, valid as long as the Shapes that it came from.
class Shape {
 public:
  Shape() = default;  // Blank: nothing is known.
  explicit Shape(const internal::DimList& list) : list_(&list) {}

  bool has_rank() const { return list_->has_rank; }
  int rank() const { return has_rank() ? static_cast<int>(list_->dims.size()) : -1; }
  // Empty if the rank is unknown.
  std::span<const Dim> dims() const { return has_rank() ? list_->dims : std::span<const Dim>(); }
  // A negative axis counts from the end. Blank if there is no such axis.
  Dim operator[](int axis) const {
    if (axis < 0) axis += rank();
    return axis >= 0 && axis < rank() ? list_->dims[axis] : Dim();
  }

  bool is_static() const { return list_->is_static; }  // The rank and every size are constants.
  std::optional<Sizes> sizes() const;                  // Of a static shape.
  // Of a static shape, unless it overflows.
  std::optional<int64_t> num_elements() const {
    if (!is_static()) return std::nullopt;
    int64_t count = 1;
    for (const Dim dim : dims()) {
      if (__builtin_mul_overflow(count, dim.value(), &count)) return std::nullopt;
    }
    return count;
  }

  // Compares the representation; see ProvablyEqual().
  bool operator==(const Shape&) const = default;
  const internal::DimList& list() const { return *list_; }

  template <typename H>
  friend H AbslHashValue(H state, Shape shape) {
    return H::combine(std::move(state), shape.list_);
  }

 private:
  const internal::DimList* list_ = &internal::kBlankList;
};

// Whether they are equal in every run, which can be known even where the rank is not.
inline bool ProvablyEqual(Shape a, Shape b) { return a == b && !a.list().has_blanks; }

// "[batch*seq, 768]", or "[*]" for an unknown rank.
std::string ToString(Shape shape);
// A symbolic size becomes -1, named by its text.
ShapeSpec ToSpec(Shape shape);

// A tensor that a resource or variant holds. A size that may differ from one read to the next, or
// from one element of a list to the next, is blank.
struct HeldTensor {
  bool operator==(const HeldTensor&) const = default;

  DataType dtype = DataType::kUnknown;
  Shape shape = {};
};

// What a resource or variant holds.
struct Handle {
  bool operator==(const Handle&) const = default;

  // A variable's value, a queue's components, or what describes every element of a list.
  absl::InlinedVector<HeldTensor, 1> tensors = {};

  // The rest is for lists and TensorArrays.
  Dim length = {};
  Shape declared = {};        // What it requires of its elements.
  bool is_unwritten = false;  // It is known that no element has been set.
  bool may_have_gaps = true;  // Some element may not have been set.
};

}  // namespace graft
