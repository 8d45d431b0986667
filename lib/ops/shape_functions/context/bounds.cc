// Proving inequalities: by interval arithmetic, and then by replacing a compound atom with what
// bounds it.
#include <algorithm>

#include "ops/shape_functions/context/algebra.h"

namespace graft {
namespace internal {
namespace {

// With this at most, a size would have to be in the hundreds before an int32 could wrap.
constexpr int64_t kMaxModestCoefficient = int64_t{1} << 24;
constexpr int kMaxReplacements = 3;

bool IsInfinite(int64_t bound) { return bound == INT64_MIN || bound == INT64_MAX; }

// Each gives `unbounded` if an operand is infinite or the result overflows.
int64_t AddBounds(int64_t a, int64_t b, int64_t unbounded) {
  int64_t sum = 0;
  return IsInfinite(a) || IsInfinite(b) || __builtin_add_overflow(a, b, &sum) ? unbounded : sum;
}
int64_t MultiplyBounds(int64_t a, int64_t b, int64_t unbounded) {
  int64_t product = 0;
  return IsInfinite(a) || IsInfinite(b) || __builtin_mul_overflow(a, b, &product) ? unbounded
                                                                                  : product;
}

Interval TermBounds(const Term& term) {
  Interval product = term.degree == 0 ? Interval{1, 1} : term.factors[0]->bounds;
  for (size_t i = 1; i < term.degree; ++i) {
    const Interval factor = term.factors[i]->bounds;
    if (product.low < 0 || factor.low < 0) return {};
    product = {MultiplyBounds(product.low, factor.low, 0),
               MultiplyBounds(product.high, factor.high, INT64_MAX)};
  }
  if (term.coefficient < 0) std::swap(product.low, product.high);
  return {MultiplyBounds(product.low, term.coefficient, INT64_MIN),
          MultiplyBounds(product.high, term.coefficient, INT64_MAX)};
}

bool IsNonNegative(Dim dim, int replacements);

// Whether `rest + scale * atom` is shown not to be negative by the meaning of the atom.
bool IsNonNegativeByAtom(Dim rest, int64_t scale, const Atom& atom, int replacements) {
  const auto holds_with = [&](Dim stand_in) {
    return IsNonNegative(rest + (stand_in * scale), replacements);
  };
  switch (atom.kind) {
    case Atom::Kind::kMin:
    case Atom::Kind::kMax:
      return (scale > 0) == (atom.kind == Atom::Kind::kMax)
                 ? std::ranges::any_of(atom.operands, holds_with)
                 : std::ranges::all_of(atom.operands, holds_with);
    case Atom::Kind::kBroadcast:
      return std::ranges::all_of(atom.operands, holds_with);
    case Atom::Kind::kFloorDiv:
    case Atom::Kind::kQuotient: {
      // For d > 0, d * floor(n / d) lies in [n - d + 1, n].
      const Dim n = atom.operands[0];
      const int64_t d = atom.operands[1].value_or(0);
      if (d <= 0) return false;
      const bool rounds_against = scale > 0 && atom.kind == Atom::Kind::kFloorDiv;
      const Dim least = (rest * d) + ((rounds_against ? n - (d - 1) : n) * scale);
      return IsNonNegative(least + (d - 1), replacements);
    }
    case Atom::Kind::kSymbol:
      break;
  }
  return false;
}

bool IsNonNegative(Dim dim, int replacements) {
  const Interval bounds = BoundsOf(dim);
  if (bounds.low >= 0) return true;
  if (!dim.is_symbolic() || bounds.high < 0 || replacements == 0) return false;
  // The newest compound may be made of the others, so it goes first.
  const Term* newest = nullptr;
  for (const Term& term : dim.polynomial().terms) {
    if (term.degree == 1 && term.factors[0]->kind != Atom::Kind::kSymbol) newest = &term;
  }
  return newest != nullptr && IsNonNegativeByAtom(dim - TermOf(*newest), newest->coefficient,
                                                  *newest->factors[0], replacements - 1);
}

bool IsModestAtom(const Atom& atom) {
  if (atom.is_modest || atom.kind == Atom::Kind::kSymbol) return atom.is_modest;
  return std::ranges::all_of(atom.operands, IsModest);
}

}  // namespace

Interval BoundsOf(Dim dim) {
  if (dim.is_constant()) return {dim.value(), dim.value()};
  if (dim.is_blank()) return {};
  if (const Atom* atom = AsAtom(dim);
      atom != nullptr && (atom->bounds.low >= 0 || !atom->alone.is_size))
    return atom->bounds;
  Interval sum = {0, 0};
  for (const Term& term : dim.polynomial().terms) {
    const Interval part = TermBounds(term);
    sum = {AddBounds(sum.low, part.low, INT64_MIN), AddBounds(sum.high, part.high, INT64_MAX)};
  }
  if (dim.polynomial().is_size) sum.low = std::max<int64_t>(sum.low, 0);
  return sum;
}

bool IsModest(Dim dim) {
  const auto is_small = [](int64_t value) {
    return value >= -kMaxModestCoefficient && value <= kMaxModestCoefficient;
  };
  if (!dim.is_symbolic()) return dim.is_constant() && is_small(dim.value());
  if (const Atom* atom = AsAtom(dim)) return IsModestAtom(*atom);
  return std::ranges::all_of(dim.polynomial().terms, [&](const Term& term) {
    return is_small(term.coefficient) &&
           std::ranges::all_of(term.atoms(), [](const Atom* atom) { return IsModestAtom(*atom); });
  });
}

}  // namespace internal

bool ProvablyAtLeast(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return a.value() >= b.value();
  if (a.is_blank() || b.is_blank()) return false;
  if (a == b || internal::BoundsOf(a).low >= internal::BoundsOf(b).high) return true;
  // All that is known of a symbol and a constant is in the symbol's bounds.
  const internal::Atom* atom = internal::AsAtom(a.is_constant() ? b : a);
  const bool is_symbol = atom != nullptr && atom->kind == internal::Atom::Kind::kSymbol;
  if (is_symbol && (a.is_constant() || b.is_constant())) return false;
  return internal::IsNonNegative(a - b, internal::kMaxReplacements);
}

// Adding to a constant costs no interning.
bool ProvablyLess(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return a.value() < b.value();
  if (a == b) return false;
  return b.is_constant() ? ProvablyAtLeast(b - 1, a) : ProvablyAtLeast(b, a + 1);
}

bool ProvablyDifferent(Dim a, Dim b) { return ProvablyLess(a, b) || ProvablyLess(b, a); }

}  // namespace graft
