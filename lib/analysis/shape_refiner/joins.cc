#include "analysis/shape_refiner/joins.h"

#include "ops/shape_functions/context/algebra.h"

namespace graft::internal {

bool IsLikeSize(Dim dim) { return BoundsOf(dim).low >= 0 && IsModest(dim); }

void Assumptions::Add(Shape given, Shape required) {
  if (given == required) return;
  if (!given.has_rank()) shapes.emplace(given, required);
  for (int axis = 0; axis < given.rank(); ++axis) {
    if (given[axis].is_symbolic()) dims.emplace(given[axis], required[axis]);
  }
}

bool Assumptions::Equate(Dim given, Dim other) const {
  const auto found = dims.find(given);
  return found != dims.end() && ProvablyEqual(found->second, other);
}

bool Assumptions::Equate(Shape unranked, Shape other) const {
  const auto found = shapes.find(unranked);
  return found != shapes.end() && ProvablyEqual(found->second, other);
}

Joiner Joiner::ForBranches(SymbolPool& pool, const Node& node) {
  return {pool, {&node, Reason::kBranchesDiffer}, UINT32_MAX, false};
}
Joiner Joiner::ForTurn(SymbolPool& pool, const Node& node, uint32_t first_symbol) {
  return {pool, {&node, Reason::kLoopChangesIt}, first_symbol, false};
}
Joiner Joiner::ForEntry(SymbolPool& pool, const Node& node, uint32_t first_symbol) {
  return {pool, {&node, Reason::kLoopChangesIt}, first_symbol, true};
}

bool Joiner::BelongsToLoop(Dim dim) const {
  return dim.is_symbolic() && dim.polynomial().newest_symbol >= first_symbol_;
}

Dim Joiner::JoinDims(Dim a, Dim b, SymbolKind kind) {
  if (a.is_blank() || b.is_blank()) return {};
  if (in_b_ != nullptr && in_b_->Equate(a, b)) b = a;
  if (BelongsToLoop(a)) {
    if (!is_entry_ && WithRoom(next_values_).try_emplace(a, b).first->second == b) return a;
  } else if (a == b || is_entry_ || (in_a_ != nullptr && in_a_->Equate(b, a))) {
    return b;
  }
  Dim& symbol = WithRoom(symbols_)[{a, b}];
  if (symbol.is_blank()) symbol = pool_.NewSymbol(kind, origin_);
  return symbol;
}

Shape Joiner::JoinShapes(Shape a, Shape b) {
  if (a == b && a.is_static()) return a;
  if (a.has_rank() && a.rank() == b.rank()) {
    Dims joined = a;
    for (int i = 0; i < a.rank(); ++i) joined.Set(i, JoinDims(a[i], b[i], SymbolKind::kSize));
    return pool_.Intern(joined);
  }
  if (a == Shape()) return a;
  if (!a.has_rank() && BelongsToLoop(a.list().dims[0])) {
    if (!is_entry_) return a;
  } else if (a == b || is_entry_ || (in_a_ != nullptr && in_a_->Equate(b, a))) {
    return b;
  } else if (in_b_ != nullptr && in_b_->Equate(a, b)) {
    return a;
  }
  return pool_.NameBlanks(Shape(), SymbolKind::kSize, origin_);
}

Shape Joiner::JoinElements(Shape a, Shape b, DataType dtype) {
  if (!a.has_rank() || a.rank() != b.rank()) return {};
  if (a == b && a.is_static()) return a;
  const bool has_symbols = dtype == DataType::kInt32 || dtype == DataType::kInt64;
  Dims joined = a;
  for (int i = 0; i < a.rank(); ++i) {
    // However it starts, a value that a loop keeps changing may wrap.
    const bool is_size =
        origin_.reason == Reason::kBranchesDiffer && IsLikeSize(a[i]) && IsLikeSize(b[i]);
    if (has_symbols) {
      joined.Set(i, JoinDims(a[i], b[i], is_size ? SymbolKind::kSize : SymbolKind::kValue));
    } else if (a[i] != b[i]) {
      joined.Set(i, Dim());
    }
  }
  return pool_.Intern(joined);
}

// A held shape describes many tensors, so a size that differs between them is blank.
Shape Joiner::CommonPart(Shape a, Shape b) {
  if (!a.has_rank() || a.rank() != b.rank()) return {};
  if (a == b && a.is_static()) return a;
  Dims common = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis] || BelongsToLoop(a[axis])) common.Set(axis, Dim());
  }
  return pool_.Intern(common);
}

const Handle* Joiner::Join(const Handle* a, const Handle* b) {
  if (a == nullptr || b == nullptr || a->tensors.size() != b->tensors.size()) return nullptr;
  // A list without elements says nothing against the other's, unless it requires something else.
  const auto defers_to = [](const Handle& empty, const Handle& other) {
    return empty.is_unwritten && (empty.declared == other.declared || empty.declared == Shape());
  };
  const Handle& left = defers_to(*a, *b) && !b->is_unwritten ? *b : *a;
  const Handle& right = defers_to(*b, *a) && !a->is_unwritten ? *a : *b;

  Handle joined = {.tensors = a->tensors,
                   .length = JoinDims(a->length, b->length, SymbolKind::kSize),
                   .declared = CommonPart(a->declared, b->declared),
                   .is_unwritten = a->is_unwritten && b->is_unwritten,
                   .may_have_gaps = a->may_have_gaps || b->may_have_gaps};
  for (size_t i = 0; i < joined.tensors.size(); ++i) {
    if (a->tensors[i].dtype != b->tensors[i].dtype) return nullptr;
    joined.tensors[i].shape = CommonPart(left.tensors[i].shape, right.tensors[i].shape);
  }
  return pool_.Intern(joined);
}

Facts Joiner::Join(const Facts& a, const Facts& b, DataType dtype) {
  if (a == b && !SymbolPool::MayHaveSymbols(a)) return a;
  Facts joined = {.shape = JoinShapes(a.shape, b.shape),
                  .tensor = a.tensor == b.tensor ? a.tensor : nullptr,
                  .handle = Join(a.handle, b.handle)};
  if (a.shape == b.shape) joined.elements = JoinElements(a.elements, b.elements, dtype);
  return joined;
}

Dim Renewer::Image(const Atom& symbol) {
  if (symbol.alone.newest_symbol < first_symbol_) return symbol.dim();
  if (symbol.id - first_symbol_ < values_.size()) return values_[symbol.id - first_symbol_];
  Dim& image = WithRoom(renewed_)[&symbol];
  if (image.is_blank()) {
    image = pool_->NewSymbol(IsLikeSize(symbol.dim()) ? SymbolKind::kSize : SymbolKind::kValue,
                             symbol.origin);
  }
  return image;
}

void Renewer::Apply(std::span<Facts> all) {
  for (Facts& facts : all) {
    if (SymbolPool::MayHaveSymbols(facts)) facts = Apply(facts);
  }
}

Facts Renewer::Apply(const Facts& facts) {
  return pool_->Map(facts, [this](Dim dim) {
    return ReplaceSymbols(dim, [this](const Atom& symbol) { return Image(symbol); });
  });
}

}  // namespace graft::internal
