// Calculating with sizes and shapes, for shape functions.
//
// Nothing here fails: what cannot be worked out, or would overflow, is blank. Symbolic results are
// interned where their operands are, so only the thread that is inferring shapes may calculate.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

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
  Dims(std::initializer_list<Dim> dims) : Dims(std::span(dims.begin(), dims.size())) {}
  Dims(Shape shape) : Dims(shape.list().dims) { has_rank_ = shape.has_rank(); }
  explicit Dims(std::span<const Dim> dims) : has_rank_(true) {
    if (dims.size() > kFew) [[unlikely]] {
      Spill(dims);
    } else {
      for (const Dim dim : dims) few_[size_++] = dim;
    }
  }
  Dims(const Dims& other) : few_(other.few_), size_(other.size_), has_rank_(other.has_rank_) {
    if (other.many_ != nullptr) [[unlikely]]
      Spill(other.stored());
  }
  Dims(Dims&& other) noexcept { *this = std::move(other); }
  Dims& operator=(const Dims& other) { return *this = Dims(other); }
  Dims& operator=(Dims&& other) noexcept {
    few_ = other.few_;
    many_ = std::move(other.many_);
    size_ = std::exchange(other.size_, 0);
    has_rank_ = other.has_rank_;
    return *this;
  }
  ~Dims() = default;
  static Dims Scalar() { return Dims(std::span<const Dim>()); }
  static Dims Of(std::span<const int64_t> constants);
  // Unknown rank unless `rank` is a constant from 0 to kMaxRank.
  static Dims OfRank(Dim rank, Dim each = Dim());

  bool has_rank() const { return has_rank_; }
  int rank() const { return has_rank_ ? size_ : -1; }
  std::span<const Dim> dims() const { return has_rank_ ? stored() : std::span<const Dim>(); }
  std::span<const Dim>::iterator begin() const { return dims().begin(); }
  std::span<const Dim>::iterator end() const { return dims().end(); }
  // Null unless every one is a constant.
  std::optional<Sizes> constants() const;

  Dim operator[](int64_t index) const {
    if (index < 0) index += rank();
    return index >= 0 && index < rank() ? data()[index] : Dim();
  }
  void Set(int64_t index, Dim dim);
  void Append(Dim dim) {
    if (has_rank_ && size_ < kFew) {
      few_[size_++] = dim;
    } else {
      AppendRarely(dim);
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
  bool operator==(const Dims& other) const {
    return has_rank_ == other.has_rank_ && std::ranges::equal(stored(), other.stored());
  }
  // As internal::DimList holds them.
  std::span<const Dim> stored() const { return {data(), static_cast<size_t>(size_)}; }

 private:
  static constexpr int kFew = 6;
  struct Delete {
    void operator()(std::vector<Dim>* many) const;
  };

  const Dim* data() const { return size_ <= kFew ? few_.data() : many_->data(); }
  void Spill(std::span<const Dim> dims);
  void AppendRarely(Dim dim);

  // Shape functions do little but copy these, which with an InlinedVector takes a call and a loop.
  std::array<Dim, kFew> few_;
  std::unique_ptr<std::vector<Dim>, Delete> many_;  // All of them, if they are more than a few.
  int size_ = 0;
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
