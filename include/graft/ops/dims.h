// Calculating with sizes and shapes, for shape functions.
//
// Nothing here fails: what cannot be worked out, or would overflow, is blank. Symbolic results are
// interned where their operands are, so only the thread that is inferring shapes may calculate.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "absl/container/inlined_vector.h"
#include "graft/ir/shape.h"

namespace graft {

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
inline Dim operator-(Dim a) { return Dim(0) - a; }
Dim FloorDiv(Dim a, Dim b);
Dim CeilDiv(Dim a, Dim b);
Dim FloorMod(Dim a, Dim b);
Dim Min(Dim a, Dim b);
Dim Max(Dim a, Dim b);

// Each is false if it cannot tell.
bool ProvablyAtLeast(Dim a, Dim b);
bool ProvablyLess(Dim a, Dim b);
bool ProvablyDifferent(Dim a, Dim b);

// A shape being worked on, or the elements of an integer operand: a short list of Dims whose
// length may be unknown. A negative index counts from the end. No index is out of bounds: reading
// gives a blank, writing does nothing, and whatever is made from an unknown rank has one too.
class Dims {
 public:
  Dims() = default;  // Unknown rank; see Scalar().
  Dims(std::initializer_list<Dim> dims) : dims_(dims), has_rank_(true) {}
  Dims(Shape shape)
      : dims_(shape.list().dims.begin(), shape.list().dims.end()), has_rank_(shape.has_rank()) {}
  explicit Dims(std::span<const Dim> dims) : dims_(dims.begin(), dims.end()), has_rank_(true) {}
  static Dims Scalar() { return Dims(std::span<const Dim>()); }
  static Dims Of(std::span<const int64_t> constants);
  // Unknown rank unless `rank` is a constant from 0 to kMaxRank.
  static Dims OfRank(Dim rank, Dim each = Dim());

  bool has_rank() const { return has_rank_; }
  int rank() const { return has_rank_ ? static_cast<int>(dims_.size()) : -1; }
  std::span<const Dim> dims() const { return {dims_.data(), has_rank_ ? dims_.size() : 0}; }
  auto begin() const { return dims().begin(); }
  auto end() const { return dims().end(); }
  // Null unless every one is a constant.
  std::optional<Sizes> constants() const;

  Dim operator[](int64_t index) const {
    if (index < 0) index += rank();
    return index >= 0 && index < rank() ? dims_[index] : Dim();
  }
  void Set(int64_t index, Dim dim);
  void Append(Dim dim) {
    if (has_rank_) {
      dims_.push_back(dim);
    } else {
      dims_.clear();
    }
  }
  void Append(const Dims& more);

  // Python's x[begin:end], x[begin:] and x[:end].
  Dims Slice(int64_t begin, int64_t end) const;
  Dims From(int64_t begin) const { return Slice(begin, rank()); }
  Dims UpTo(int64_t end) const { return Slice(0, end); }
  // Copies with one entry replaced, removed, or added so that it has this index.
  Dims With(int64_t index, Dim dim) const;
  Dims Without(int64_t index) const;
  Dims Inserting(int64_t index, Dim dim) const;

  // Compares the representation, as Dim does.
  bool operator==(const Dims& other) const = default;
  // As internal::DimList holds them.
  std::span<const Dim> stored() const { return {dims_.data(), dims_.size()}; }

 private:
  absl::InlinedVector<Dim, 6> dims_;
  bool has_rank_ = false;
};

// Concat(batch, rows, columns): each part is a Dims or a single Dim.
template <typename... Parts>
Dims Concat(const Parts&... parts) {
  Dims all = Dims::Scalar();
  (all.Append(parts), ...);
  return all;
}

// Blank for an unknown rank.
Dim Product(const Dims& dims);
Dim Sum(const Dims& dims);

std::string ToString(const Dims& dims);

}  // namespace graft
