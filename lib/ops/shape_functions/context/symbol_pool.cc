#include "ops/shape_functions/context/symbol_pool.h"

#include <algorithm>
#include <new>

#include "absl/hash/hash.h"
#include "absl/types/span.h"

namespace graft::internal {
namespace {

constexpr uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;

using DimBuffer = absl::InlinedVector<Dim, 8>;

absl::Span<const Dim> Hashable(std::span<const Dim> dims) { return {dims.data(), dims.size()}; }

}  // namespace

size_t SymbolPool::ByContent::operator()(const DimList* list) const {
  return absl::HashOf(Hashable(list->dims));
}
size_t SymbolPool::ByContent::operator()(const Polynomial* polynomial) const {
  size_t hash = 0;
  for (const Term& term : polynomial->terms) {
    uint64_t mixed = term.coefficient;
    for (const Atom* atom : term.atoms()) mixed = (mixed * kOddMultiplier) + atom->id;
    hash = absl::HashOf(hash, mixed);
  }
  return hash;
}
size_t SymbolPool::ByContent::operator()(const Atom* atom) const {
  return absl::HashOf(atom->kind, Hashable(atom->operands));
}
size_t SymbolPool::ByContent::operator()(const Handle& handle) const {
  size_t hash = absl::HashOf(handle.length, handle.declared);
  for (const HeldTensor& held : handle.tensors) hash = absl::HashOf(hash, held.shape);
  return hash;
}
bool SymbolPool::ByContent::operator()(const DimList* a, const DimList* b) const {
  return a->has_rank == b->has_rank && std::ranges::equal(a->dims, b->dims);
}
bool SymbolPool::ByContent::operator()(const Polynomial* a, const Polynomial* b) const {
  return std::ranges::equal(a->terms, b->terms);
}
bool SymbolPool::ByContent::operator()(const Atom* a, const Atom* b) const {
  return a->kind == b->kind && std::ranges::equal(a->operands, b->operands);
}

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
  if (kind == SymbolKind::kSize) LearnIsSize(symbol.dim());
  return symbol.dim();
}

Dim SymbolPool::NamedSize(std::string_view name, Origin origin) {
  if (const auto found = named_.find(name); found != named_.end()) return found->second;
  // A named size is the same throughout a run, so it counts as older than any loop.
  Atom& symbol = NewAtom(Atom::Kind::kSymbol, 1);
  symbol.origin = origin;
  symbol.name = arena_.Copy(name);
  LearnIsSize(symbol.dim());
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
  compounds_.insert(&atom);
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
  polynomials_.insert(polynomial);
  return Dim(*polynomial);
}

Shape SymbolPool::Intern(std::span<const Dim> dims, bool has_rank) {
  if (!has_rank && (dims.empty() || !dims[0].is_symbolic())) return {};
  const DimList wanted = {.dims = dims, .has_rank = has_rank};
  return Shape(**lists_.lazy_emplace(&wanted, [&](const auto& construct) {
    construct(new (arena_.Allocate<PooledList>()) PooledList{{
        .dims = arena_.Copy(dims),
        .has_rank = has_rank,
        .is_static = std::ranges::all_of(dims, &Dim::is_constant),
        .has_blanks = std::ranges::any_of(dims, &Dim::is_blank),
    }});
  }));
}

Shape SymbolPool::NameBlanks(Shape list, SymbolKind kind, Origin origin) {
  if (!list.list().has_blanks) return list;
  DimBuffer dims(list.dims().begin(), list.dims().end());
  if (!list.has_rank()) dims.emplace_back();
  for (Dim& dim : dims) {
    if (dim.is_blank()) dim = NewSymbol(kind, origin);
  }
  return Intern(dims, list.has_rank());
}

Shape SymbolPool::Map(Shape list, Replacement replace) {
  if (list.is_static()) return list;
  const std::span<const Dim> before = list.list().dims;
  DimBuffer dims(before.begin(), before.end());
  for (Dim& dim : dims) {
    if (dim.is_symbolic()) dim = replace(dim);
  }
  return std::ranges::equal(dims, before) ? list : Intern(dims, list.has_rank());
}

const Handle* SymbolPool::Map(const Handle* handle, Replacement replace) {
  if (handle == nullptr) return nullptr;
  Handle mapped = *handle;
  for (HeldTensor& held : mapped.tensors) held.shape = Map(held.shape, replace);
  mapped.declared = Map(mapped.declared, replace);
  if (mapped.length.is_symbolic()) mapped.length = replace(mapped.length);
  return mapped == *handle ? handle : Intern(mapped);
}

Facts SymbolPool::Map(const Facts& facts, Replacement replace) {
  return {Map(facts.shape, replace), Map(facts.elements, replace), facts.tensor,
          Map(facts.handle, replace)};
}

}  // namespace graft::internal
