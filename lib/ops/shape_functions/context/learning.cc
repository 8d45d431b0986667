// Equalities are kept solved: an atom is bound only to an expression of atoms that precede it, so
// substituting ends, and the names that users chose, which precede all others, are what remains.
#include <algorithm>
#include <utility>

#include "ops/shape_functions/context/algebra.h"
#include "ops/shape_functions/context/symbol_pool.h"

namespace graft::internal {
namespace {

// A longer chain of bindings is left unfinished, which is only less exact.
constexpr int kMaxResolutionDepth = 100;

}  // namespace

void SymbolPool::LearnEqual(Dim a, Dim b) {
  const Dim zero = a - b;
  if (!zero.is_symbolic()) return;
  const Atom& unknown = LastAtom(zero);
  int64_t coefficient = 0;
  for (const Term& term : zero.polynomial().terms) {
    if (std::ranges::find(term.atoms(), &unknown) == term.atoms().end()) continue;
    if (term.degree > 1) return;
    coefficient = term.coefficient;
  }
  const Dim solution = DividePolynomials((unknown.dim() * coefficient) - zero, coefficient);
  if (solution.is_blank()) return;
  if (unknown.bounds.low >= 0 && unknown.is_modest) LearnIsSize(solution);
  unknown.binding = solution;
  ++epoch_;
}

void SymbolPool::LearnShape(Shape unranked, Shape equal) {
  if (unranked == Shape() || equal == Shape() || unranked == equal) return;
  if (!equal.has_rank() && Precedes(unranked.list().dims[0], equal.list().dims[0])) {
    std::swap(unranked, equal);
  }
  static_cast<const PooledList&>(unranked.list()).binding = equal;
  ++epoch_;
}

void SymbolPool::LearnBound(Dim size) {
  const Polynomial& polynomial = size.polynomial();
  polynomial.is_size = true;
  ++num_bounds_;

  // A bound on the atom itself also says something about h - 1 once h - 2 is known to be a size.
  const std::span<const Term> terms = polynomial.terms;
  if (terms[0].degree != 1 || (terms.size() > 1 && terms[1].degree != 0)) return;
  const Atom& atom = *terms[0].factors[0];
  const Dim offset = terms.size() > 1 ? terms[1].coefficient : 0;
  const Dim scale = terms[0].coefficient;
  if (terms[0].coefficient > 0) {
    atom.bounds.low = std::max(atom.bounds.low, CeilDiv(-offset, scale).value_or(INT64_MIN));
  } else {
    atom.bounds.high = std::min(atom.bounds.high, FloorDiv(offset, -scale).value_or(INT64_MAX));
  }
  if (size == atom.dim()) atom.is_modest = true;
}

Dim SymbolPool::ResolveSymbolic(Dim dim) {
  const Polynomial& polynomial = dim.polynomial();
  if (polynomial.resolved_at == epoch_) return polynomial.resolved;
  if (resolution_depth_ == kMaxResolutionDepth) return dim;
  // Set first, since rebuilding a compound can lead back here.
  polynomial.resolved_at = epoch_;
  polynomial.resolved = dim;

  ++resolution_depth_;
  const auto resolve = [this](Dim part) { return Resolve(part); };
  const Atom* atom = AsAtom(dim);
  const Dim step = atom == nullptr            ? ReplaceAtoms(dim, resolve)
                   : atom->binding.is_blank() ? ReplaceOperands(*atom, resolve)
                                              : atom->binding;
  const Dim result = step.is_blank() ? dim : Resolve(step);
  --resolution_depth_;

  if (atom != nullptr && !atom->binding.is_blank()) atom->binding = result;
  if (polynomial.is_size && result != dim) LearnIsSize(result);
  return polynomial.resolved = result;
}

Shape SymbolPool::ResolveList(Shape list) {
  const auto pooled = [](Shape shape) { return &static_cast<const PooledList&>(shape.list()); };
  if (pooled(list)->resolved_at == epoch_) return pooled(list)->resolved;

  Shape result = list;
  while (!result.has_rank() && pooled(result)->binding != Shape()) result = pooled(result)->binding;
  if (result != list) pooled(list)->binding = result;
  if (result.has_rank()) result = Map(result, [this](Dim dim) { return Resolve(dim); });
  pooled(list)->resolved_at = epoch_;
  return pooled(list)->resolved = result;
}

Facts SymbolPool::ResolveFacts(const Facts& facts) {
  Shape shape = Resolve(facts.shape);
  // Only requirements that no run can meet lead to a negative size.
  if (shape != facts.shape &&
      std::ranges::any_of(shape.dims(), [](Dim dim) { return dim.value_or(0) < 0; })) {
    shape = facts.shape;
  }
  const auto resolve = [this](Dim dim) { return Resolve(dim); };
  return {shape, Resolve(facts.elements), facts.tensor,
          facts.handle != nullptr ? MapHandle(*facts.handle, resolve) : nullptr};
}

}  // namespace graft::internal
