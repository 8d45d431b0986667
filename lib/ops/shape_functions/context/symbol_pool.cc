#include "ops/shape_functions/context/symbol_pool.h"

#include <algorithm>
#include <new>

#include "absl/hash/hash.h"
#include "ops/shape_functions/context/digest.h"

namespace graft::internal {
namespace {

using DimBuffer = absl::InlinedVector<Dim, 8>;

// Most models have fewer lists than this, so their table never grows.
constexpr size_t kUsualNumLists = 200;

uint64_t DigestOf(std::span<const Dim> dims) {
  uint64_t digest = dims.size();
  for (const Dim dim : dims) digest = Digest(digest, dim);
  return digest;
}

// What LearnIsSize() would conclude, for a symbol of which nothing is known yet.
void MakeSize(const Atom& symbol) {
  symbol.alone.is_size = true;
  symbol.is_modest = true;
  symbol.bounds.low = 0;
}

}  // namespace

size_t SymbolPool::ByContent::operator()(const DimList* list) const {
  return absl::HashOf(DigestOf(list->dims));
}
size_t SymbolPool::ByContent::operator()(const Polynomial* polynomial) const {
  uint64_t digest = 0;
  for (const Term& term : polynomial->terms) {
    digest = Digest(digest, term.coefficient);
    for (const Atom* atom : term.atoms()) digest = Digest(digest, atom);
  }
  return absl::HashOf(digest);
}
size_t SymbolPool::ByContent::operator()(const Atom* atom) const {
  return absl::HashOf(atom->kind, DigestOf(atom->operands));
}
size_t SymbolPool::ByContent::operator()(const Handle& handle) const {
  uint64_t digest = Digest(0, handle.length, handle.declared);
  for (const HeldTensor& held : handle.tensors) digest = Digest(digest, held.shape);
  return absl::HashOf(digest);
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
  if (dims.empty()) return has_rank ? Scalar() : Shape();
  if (!has_rank && !dims[0].is_symbolic()) return {};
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

Shape SymbolPool::MapList(Shape list, Replacement replace) {
  const std::span<const Dim> before = list.list().dims;
  DimBuffer dims;  // Empty until one changes.
  for (size_t i = 0; i < before.size(); ++i) {
    const Dim dim = before[i].is_symbolic() ? replace(before[i]) : before[i];
    if (dim == before[i]) continue;
    if (dims.empty()) dims = DimBuffer(before.begin(), before.end());
    dims[i] = dim;
  }
  return dims.empty() ? list : Intern(dims, list.has_rank());
}

const Handle* SymbolPool::MapHandle(const Handle& handle, Replacement replace) {
  Handle mapped = handle;
  for (HeldTensor& held : mapped.tensors) held.shape = Map(held.shape, replace);
  mapped.declared = Map(mapped.declared, replace);
  if (mapped.length.is_symbolic()) mapped.length = replace(mapped.length);
  return mapped == handle ? &handle : Intern(mapped);
}

}  // namespace graft::internal
