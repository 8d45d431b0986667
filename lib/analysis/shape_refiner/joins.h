// What two sets of facts have in common, where branches meet and where a loop comes round.
#pragma once

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ops/shape_functions/context/symbol_pool.h"

namespace graft::internal {

// What a branch or loop body found its operands must be, which holds only when it runs.
struct Assumptions {
  void Add(Shape given, Shape required);
  // Whether `given` is `other` when these hold.
  bool Equate(Dim given, Dim other) const;
  bool Equate(Shape unranked, Shape other) const;

  absl::flat_hash_map<Dim, Dim> dims;
  absl::flat_hash_map<Shape, Shape> shapes;
};

// Joins any number of values at one meeting point. Where two sizes differ the result is a new
// symbol, the same one for the same pair, so results that are equal on both sides stay equal.
class Joiner {
 public:
  // Branches `a` and `b` meet.
  static Joiner ForBranches(SymbolPool& pool, const Node& node);
  // `a` began a turn and `b` ended it. Symbols from `first_symbol` on belong to the loop: in `a`
  // they are its variables, which stay as they are if `b` fits them. The result is `a` only if
  // that describes every turn.
  static Joiner ForTurn(SymbolPool& pool, const Node& node, uint32_t first_symbol);
  // `a` is such a result from an earlier pass over the loop, and `b` enters it now. The result is
  // `b` with a new variable wherever `a` has one.
  static Joiner ForEntry(SymbolPool& pool, const Node& node, uint32_t first_symbol);

  // Neither is owned; null is none.
  void Assume(const Assumptions* in_a, const Assumptions* in_b) {
    in_a_ = in_a;
    in_b_ = in_b;
  }
  void set_node(const Node& node) { origin_.node = &node; }

  Facts Join(const Facts& a, const Facts& b, DataType dtype);
  const Handle* Join(const Handle* a, const Handle* b);

 private:
  Joiner(SymbolPool& pool, Origin origin, uint32_t first_symbol, bool is_entry)
      : pool_(pool), origin_(origin), first_symbol_(first_symbol), is_entry_(is_entry) {}

  bool BelongsToLoop(Dim dim) const;
  Dim JoinDims(Dim a, Dim b, SymbolKind kind);
  Shape JoinShapes(Shape a, Shape b);
  Shape JoinElements(Shape a, Shape b, DataType dtype);
  Shape CommonPart(Shape a, Shape b);

  SymbolPool& pool_;
  Origin origin_;
  uint32_t first_symbol_;
  bool is_entry_;
  const Assumptions* in_a_ = nullptr;
  const Assumptions* in_b_ = nullptr;
  absl::flat_hash_map<std::pair<Dim, Dim>, Dim> symbols_;
  absl::flat_hash_map<Dim, Dim> next_values_;  // Of the loop's variables.
};

// Gives each symbol from `first_symbol` on a new one, as it leaves the call or loop it was born in.
class Renewer {
 public:
  Renewer(SymbolPool& pool, uint32_t first_symbol) : pool_(&pool), first_symbol_(first_symbol) {}

  // The first symbols are not renewed but stand for these.
  void Bind(std::span<const Dim> values) { values_ = values; }
  Facts Apply(const Facts& facts);
  void Apply(std::span<Facts> all);

 private:
  Dim Image(const Atom& symbol);

  SymbolPool* pool_;
  uint32_t first_symbol_;
  std::span<const Dim> values_;
  absl::flat_hash_map<const Atom*, Dim> renewed_;
};

// Whether arithmetic may treat it as it does the size of an axis.
bool IsLikeSize(Dim dim);

}  // namespace graft::internal
