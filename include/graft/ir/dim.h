// An integer that shape inference reasons about: the size of an axis, or an element of a tensor.
#pragma once

#include <cassert>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace graft {
namespace internal {
struct Polynomial;
}  // namespace internal

// Eight bytes that hold one of:
//   a constant    Dim(3). Dim(-1) is the number -1, not "unknown".
//   a symbolic    a polynomial over symbols, such as batch*seq. It is interned, so equal ones
//                 compare equal, and lives as long as the Shapes that it came from.
//   a blank       Dim(). Nothing is known, not even that it equals another blank.
class Dim {
 public:
  constexpr Dim() = default;
  // The constants from -3 * 2^61 up to -2^62 make room for the other kinds, and give a blank.
  constexpr Dim(int64_t value) : bits_(IsTagged(value) ? kTag : value) {}
  explicit Dim(const internal::Polynomial& polynomial)
      : bits_(kTag | static_cast<int64_t>(reinterpret_cast<uintptr_t>(&polynomial) >> kTagBits)) {}

  constexpr bool is_constant() const { return !IsTagged(bits_); }
  constexpr bool is_blank() const { return bits_ == kTag; }
  constexpr bool is_symbolic() const { return !is_constant() && !is_blank(); }

  constexpr int64_t value() const {
    assert(is_constant());
    return bits_;
  }
  constexpr int64_t value_or(int64_t otherwise) const { return is_constant() ? bits_ : otherwise; }
  constexpr std::optional<int64_t> constant() const {
    return is_constant() ? std::optional(bits_) : std::nullopt;
  }
  const internal::Polynomial& polynomial() const {
    assert(is_symbolic());
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return *reinterpret_cast<internal::Polynomial*>(static_cast<uintptr_t>(bits_) << kTagBits);
  }

  // Compares the representation, so `dim == 1` asks whether it is known to be 1. Two Dims that
  // differ here may still be equal in a run, and two blanks need not be.
  constexpr bool operator==(const Dim&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, Dim dim) {
    return H::combine(std::move(state), dim.bits_);
  }

 private:
  static constexpr int kTagBits = 3;
  static constexpr int kTagShift = 64 - kTagBits;
  static constexpr int64_t kTag = -(int64_t{3} << kTagShift);
  static constexpr bool IsTagged(int64_t bits) { return bits >> kTagShift == kTag >> kTagShift; }

  int64_t bits_ = kTag;
};

// Whether they are equal in every run.
constexpr bool ProvablyEqual(Dim a, Dim b) { return a == b && !a.is_blank(); }

// "3", "batch*seq", "past+1", "floor((height+1)/2)"; "?7" for a symbol that has no name, and "?"
// for a blank. A name that is not an identifier is quoted. Within one Shapes, and blanks aside,
// equal text means equal in every run.
std::string ToString(Dim dim);

}  // namespace graft
