// Owns and interns everything symbolic in one analysis, and holds what has been learnt about it.
#pragma once

#include <array>
#include <cstdint>
#include <forward_list>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "graft/ops/dims.h"
#include "ir/fact_table.h"
#include "ir/polynomial.h"
#include "support/arena.h"
#include "support/strings.h"

namespace graft::internal {

enum class SymbolKind : uint8_t {
  kSize,
  kValue,  // An element of a tensor: it may be negative, and arithmetic on it may wrap.
};

// For hashing interned things, which are equal if their bits are.
template <typename T>
absl::string_view BytesOf(std::span<const T> values) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// An Abseil table grows from room for one entry, so this spares it its first few moves.
template <typename Table>
Table& WithRoom(Table& table, size_t usual_size = 14) {
  if (table.capacity() == 0) table.reserve(usual_size);
  return table;
}

class SymbolPool {
 public:
  SymbolPool();
  SymbolPool(const SymbolPool&) = delete;
  SymbolPool& operator=(const SymbolPool&) = delete;

  // Making.

  Dim NewSymbol(SymbolKind kind, Origin origin);
  Dim NamedSize(std::string_view name, Origin origin);  // The same for the same name.
  // Every symbol made from now on has at least this id.
  uint32_t next_id() const { return next_id_; }

  // `operands` are simplified and ordered already.
  Dim Compound(Atom::Kind kind, std::span<const Dim> operands, Interval bounds);
  // `terms` are in order, and some term is not constant.
  Dim Intern(std::span<const Term> terms);
  Shape Intern(std::span<const Dim> dims, bool has_rank) {
    if (dims.size() > 1) return InternInTable(dims);
    if (dims.empty()) return has_rank ? Scalar() : Shape();
    return has_rank || dims[0].is_symbolic() ? InternOne(dims[0], has_rank) : Shape();
  }
  // Most lists are the shape of a short vector or the value of a scalar, and need no hashing.
  Shape InternOne(Dim dim, bool has_rank = true) {
    const uint64_t small = static_cast<uint64_t>(dim.value_or(-2)) + 1;
    if (small >= small_lists_.size() && !dim.is_symbolic()) return InternInTable({&dim, 1});
    const DimList*& list =
        dim.is_symbolic() ? dim.polynomial().lists[has_rank ? 1 : 0] : small_lists_[small];
    if (list == nullptr) list = NewList({&dim, 1}, has_rank);
    return Shape(*list);
  }
  Shape Intern(const Dims& dims) { return dims.has_rank() ? Intern(dims.stored(), true) : Shape(); }
  static Shape Scalar() { return Shape(kEmptyList); }
  const Handle* Intern(const Handle& handle) { return &*WithRoom(handles_).insert(handle).first; }
  const Handle& empty_handle() const { return empty_handle_; }
  const Tensor* Keep(Tensor tensor) { return &tensors_.emplace_front(std::move(tensor)); }
  Arena& arena() { return arena_; }

  // The list with a new symbol for each blank, or for the whole of it if it is blank.
  Shape NameBlanks(Shape list, SymbolKind kind, Origin origin);
  // The list, handle or facts with `replace` applied to each symbolic Dim.
  using Replacement = absl::FunctionRef<Dim(Dim)>;
  Shape Map(Shape list, Replacement replace) {
    return MayHaveSymbols(list) ? MapList(list, replace) : list;
  }
  Facts Map(const Facts& facts, Replacement replace) {
    return {Map(facts.shape, replace), Map(facts.elements, replace), facts.tensor,
            facts.handle != nullptr ? MapHandle(*facts.handle, replace) : nullptr};
  }

  // Learning. What is learnt is never forgotten, so it must hold wherever the symbols appear.
  // Operands must be resolved. An equation that cannot be solved for its newest atom is dropped.

  void LearnEqual(Dim a, Dim b);
  void LearnShape(Shape unranked, Shape equal);
  static void LearnIsSize(Dim dim) {
    if (dim.is_symbolic() && !dim.polynomial().is_size) dim.polynomial().pool->LearnBound(dim);
  }
  // Changes whenever anything is learnt.
  uint32_t num_lessons() const { return epoch_ + num_bounds_; }
  uint32_t num_equalities() const { return epoch_; }
  bool has_learnt() const { return epoch_ != 0; }

  // Rewritten with the equalities learnt so far. Results are cached until the next one.
  Dim Resolve(Dim dim) { return dim.is_symbolic() && has_learnt() ? ResolveSymbolic(dim) : dim; }
  Shape Resolve(Shape list) {
    return has_learnt() && MayHaveSymbols(list) ? ResolveList(list) : list;
  }
  Facts Resolve(const Facts& facts) {
    return has_learnt() && MayHaveSymbols(facts) ? ResolveFacts(facts) : facts;
  }

  static bool MayHaveSymbols(Shape list) { return !list.is_static() && list != Shape(); }
  static bool MayHaveSymbols(const Facts& facts) {
    return MayHaveSymbols(facts.shape) || MayHaveSymbols(facts.elements) || facts.handle != nullptr;
  }

 private:
  struct PooledList : DimList {
    mutable uint32_t resolved_at = 0;
    mutable Shape resolved = {};
    mutable Shape binding = {};  // Of one without a rank.
  };
  // Hashes and compares what the pointers point to.
  struct ByContent {
    size_t operator()(const DimList* list) const;
    size_t operator()(const Polynomial* polynomial) const;
    size_t operator()(const Atom* atom) const;
    size_t operator()(const Handle& handle) const;
    bool operator()(const DimList* a, const DimList* b) const;
    bool operator()(const Polynomial* a, const Polynomial* b) const;
    bool operator()(const Atom* a, const Atom* b) const;
  };
  template <typename T>
  using InternTable = absl::flat_hash_set<const T*, ByContent, ByContent>;

  static constexpr DimList kEmptyList = {.dims = {}, .has_rank = true, .is_static = true};

  Atom& NewAtom(Atom::Kind kind, int weight);
  const DimList* NewList(std::span<const Dim> dims, bool has_rank);
  Shape InternInTable(std::span<const Dim> dims);
  void LearnBound(Dim size);
  Shape MapList(Shape list, Replacement replace);
  const Handle* MapHandle(const Handle& handle, Replacement replace);
  Facts ResolveFacts(const Facts& facts);
  Dim ResolveSymbolic(Dim dim);
  Shape ResolveList(Shape list);

  Arena arena_;
  std::array<const DimList*, 65> small_lists_ = {};  // [-1], [0], [1] and so on.
  InternTable<DimList> lists_;
  InternTable<Polynomial> polynomials_;
  InternTable<Atom> compounds_;
  absl::node_hash_set<Handle, ByContent> handles_;
  Handle empty_handle_;
  TextMap<Dim> named_;
  std::forward_list<Tensor> tensors_;
  uint32_t next_id_ = 1;
  uint32_t epoch_ = 0;  // How many equalities have been learnt.
  uint32_t num_bounds_ = 0;
  int resolution_depth_ = 0;
};

}  // namespace graft::internal
