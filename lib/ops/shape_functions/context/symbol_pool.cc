#include "ops/shape_functions/context/symbol_pool.h"

#include <algorithm>
#include <memory>
#include <new>

#include "absl/hash/hash.h"

namespace graft::internal {
namespace {

// Most models have fewer than these, so their tables never grow.
constexpr size_t kUsualNumLists = 100;
constexpr size_t kUsualNumPolynomials = 50;

struct TermsKey {
  template <typename H>
  friend H AbslHashValue(H state, TermsKey key) {
    for (const Term& term : key.terms) {
      state = H::combine(std::move(state), term.coefficient, BytesOf(term.atoms()));
    }
    return state;
  }

  std::span<const Term> terms;
};

// What LearnIsSize() would conclude, for a symbol of which nothing is known yet.
void MakeSize(const Atom& symbol) {
  symbol.alone.is_size = true;
  symbol.is_modest = true;
  symbol.bounds.low = 0;
}

}  // namespace

size_t SymbolPool::ByContent::operator()(const DimList* list) const {
  return absl::HashOf(BytesOf(list->dims));
}
size_t SymbolPool::ByContent::operator()(const Polynomial* polynomial) const {
  return absl::HashOf(TermsKey{polynomial->terms});
}
size_t SymbolPool::ByContent::operator()(const Atom* atom) const {
  return absl::HashOf(atom->kind, BytesOf(atom->operands));
}
size_t SymbolPool::ByContent::operator()(const Handle& handle) const {
  size_t hash = absl::HashOf(handle.length, handle.declared);
  for (const HeldTensor& held : handle.tensors) hash = absl::HashOf(hash, held.shape);
  return hash;
}
bool SymbolPool::ByContent::operator()(const DimList* a, const DimList* b) const {
  return std::ranges::equal(a->dims, b->dims);
}
bool SymbolPool::ByContent::operator()(const Polynomial* a, const Polynomial* b) const {
  return std::ranges::equal(a->terms, b->terms);
}
bool SymbolPool::ByContent::operator()(const Atom* a, const Atom* b) const {
  return a->kind == b->kind && std::ranges::equal(a->operands, b->operands);
}

SymbolPool::SymbolPool() { lists_.reserve(kUsualNumLists); }

Atom& SymbolPool::NewAtom(Atom::Kind kind, int weight) {
  Atom& atom = *new (arena_.Allocate<Atom>()) Atom{.kind = kind, .id = next_id_++};
  atom.term = {.coefficient = 1, .factors = {&atom}, .degree = 1};
  atom.alone = {.terms = {&atom.term, 1}, .pool = this, .weight = weight};
  return atom;
}

Dim SymbolPool::NewSymbol(SymbolKind kind, Origin origin) {
  Atom& symbol = NewAtom(Atom::Kind::kSymbol, 1);
  symbol.origin = origin;
  symbol.alone.newest_symbol = symbol.id;
  if (kind == SymbolKind::kSize) MakeSize(symbol);
  return symbol.dim();
}

Dim SymbolPool::NamedSize(std::string_view name, Origin origin) {
  if (const auto found = named_.find(name); found != named_.end()) return found->second;
  // A named size is the same throughout a run, so it counts as older than any loop.
  Atom& symbol = NewAtom(Atom::Kind::kSymbol, 1);
  symbol.origin = origin;
  symbol.name = arena_.Copy(name);
  MakeSize(symbol);
  return named_[symbol.name] = symbol.dim();
}

Dim SymbolPool::Compound(Atom::Kind kind, std::span<const Dim> operands, Interval bounds) {
  const Atom wanted = {.kind = kind, .operands = operands};
  if (const auto found = compounds_.find(&wanted); found != compounds_.end()) {
    return (*found)->dim();
  }
  int weight = 1;
  uint32_t newest_symbol = 0;
  for (const Dim operand : operands) {
    if (operand.is_constant()) continue;
    weight += operand.polynomial().weight;
    newest_symbol = std::max(newest_symbol, operand.polynomial().newest_symbol);
  }
  if (weight > kMaxWeight) return {};

  Atom& atom = NewAtom(kind, weight);
  atom.operands = arena_.Copy(operands);
  atom.alone.newest_symbol = newest_symbol;
  atom.bounds = bounds;
  WithRoom(compounds_).insert(&atom);
  return atom.dim();
}

Dim SymbolPool::Intern(std::span<const Term> terms) {
  if (terms.size() == 1 && terms[0] == terms[0].factors[0]->term) return terms[0].factors[0]->dim();
  Polynomial wanted = {.terms = terms, .pool = this};
  if (const auto found = polynomials_.find(&wanted); found != polynomials_.end()) {
    return Dim(**found);
  }
  for (const Term& term : terms) {
    for (const Atom* atom : term.atoms()) {
      wanted.weight += atom->alone.weight;
      wanted.newest_symbol = std::max(wanted.newest_symbol, atom->alone.newest_symbol);
    }
  }
  if (wanted.weight > kMaxWeight) return {};

  wanted.terms = arena_.Copy(terms);
  const Polynomial* polynomial = new (arena_.Allocate<Polynomial>()) Polynomial(wanted);
  WithRoom(polynomials_, kUsualNumPolynomials).insert(polynomial);
  return Dim(*polynomial);
}

const DimList* SymbolPool::NewList(std::span<const Dim> dims, bool has_rank) {
  Dim* copy = arena_.Allocate<Dim>(dims.size());
  DimList list = {.dims = {copy, dims.size()}, .has_rank = has_rank, .is_static = true};
  for (const Dim dim : dims) {
    std::construct_at(copy++, dim);
    list.is_static &= dim.is_constant();
    list.has_blanks |= dim.is_blank();
  }
  if (list.is_static) return new (arena_.Allocate<DimList>()) DimList(list);
  return new (arena_.Allocate<PooledList>()) PooledList{list};
}

[[gnu::flatten]] Shape SymbolPool::InternInTable(std::span<const Dim> dims) {
  const DimList wanted = {.dims = dims};
  return Shape(**lists_.lazy_emplace(
      &wanted, [&](const auto& construct) { construct(NewList(dims, /*has_rank=*/true)); }));
}

Shape SymbolPool::NameBlanks(Shape list, SymbolKind kind, Origin origin) {
  if (!list.list().has_blanks) return list;
  if (list.rank() <= 1) return InternOne(NewSymbol(kind, origin), list.has_rank());
  Dims dims = Dims::Scalar();
  for (const Dim dim : list.dims()) dims.Append(dim.is_blank() ? NewSymbol(kind, origin) : dim);
  return InternInTable(dims.stored());
}

Shape SymbolPool::MapList(Shape list, Replacement replace) {
  Dims dims = Dims::Scalar();
  bool has_changed = false;
  for (const Dim before : list.list().dims) {
    const Dim after = before.is_symbolic() ? replace(before) : before;
    has_changed |= after != before;
    dims.Append(after);
  }
  return has_changed ? Intern(dims.stored(), list.has_rank()) : list;
}

const Handle* SymbolPool::MapHandle(const Handle& handle, Replacement replace) {
  const auto is_symbolic = [](const HeldTensor& held) { return MayHaveSymbols(held.shape); };
  if (!handle.length.is_symbolic() && !MayHaveSymbols(handle.declared) &&
      std::ranges::none_of(handle.tensors, is_symbolic)) {
    return &handle;
  }
  Handle mapped = handle;
  for (HeldTensor& held : mapped.tensors) held.shape = Map(held.shape, replace);
  mapped.declared = Map(mapped.declared, replace);
  if (mapped.length.is_symbolic()) mapped.length = replace(mapped.length);
  return mapped == handle ? &handle : Intern(mapped);
}

}  // namespace graft::internal
