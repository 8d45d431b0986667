// What a symbolic Dim points to. A SymbolPool makes and owns all of these.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "graft/ir/dim.h"

namespace graft {

class Node;

namespace internal {

class SymbolPool;
struct Atom;
struct DimList;

// Past these an expression is blank, which bounds the cost of arithmetic, rewriting and printing.
inline constexpr int kMaxDegree = 6;
inline constexpr int kMaxWeight = 64;  // Atoms written out in full, those within others included.

// Why inference had to make up a symbol.
enum class Reason : uint8_t {
  kShapeFunction,
  kValue,
  kNoShapeFunction,
  kArgument,
  kBranchesDiffer,
  kLoopChangesIt,
  kBodyNotAnalysed,
};

struct Origin {
  const Node* node = nullptr;
  Reason reason = Reason::kShapeFunction;
};

// Inclusive. The extreme values stand for no bound.
struct Interval {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;
};

struct Term {
  std::span<const Atom* const> atoms() const { return {factors.data(), degree}; }
  bool operator==(const Term& other) const {
    return coefficient == other.coefficient &&
           std::ranges::equal(atoms(), other.atoms(), std::equal_to());
  }

  int64_t coefficient = 0;
  std::array<const Atom*, kMaxDegree> factors = {};  // By id; null past `degree`.
  size_t degree = 0;
};

// Terms are in graded lexicographic order, so a constant one is last. Members that are mutable
// belong to inference and are not read afterwards.
struct Polynomial {
  std::span<const Term> terms;
  SymbolPool* pool = nullptr;
  int weight = 0;
  uint32_t newest_symbol = 0;  // The greatest id of a symbol anywhere within.

  mutable bool is_size = false;  // Learnt not to be negative.
  mutable uint32_t resolved_at = 0;
  mutable Dim resolved = {};
  mutable std::array<const DimList*, 2> lists = {};  // Of it alone: without a rank, and with one.
};

// A factor: a symbol, or a function of Dims that a polynomial cannot express.
struct Atom {
  enum class Kind : uint8_t {
    kSymbol,
    kFloorDiv,
    kQuotient,  // A division that is known to be exact.
    kMin,
    kMax,
    kBroadcast,  // Of a set of sizes, each of which is 1 or the result.
  };

  Dim dim() const { return Dim(alone); }

  Kind kind = Kind::kSymbol;
  uint32_t id = 0;  // In the order of creation, so greater than those of its operands.
  std::span<const Dim> operands = {};
  std::string_view name = {};  // Of a symbol, if the user gave it one.
  Origin origin = {};          // Of a symbol.
  Term term = {};              // The only one of `alone`.
  Polynomial alone = {};

  // Made of sizes alone, and so far from overflowing, unlike an arbitrary element of a tensor.
  mutable bool is_modest = false;
  mutable Interval bounds = {};
  mutable Dim binding = {};  // What it was learnt to equal.
};

// Null unless `dim` is exactly one atom.
inline const Atom* AsAtom(Dim dim) {
  if (!dim.is_symbolic()) return nullptr;
  const Atom* first = dim.polynomial().terms[0].factors[0];
  return first->dim() == dim ? first : nullptr;
}

}  // namespace internal
}  // namespace graft
