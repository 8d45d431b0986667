// The functions that a polynomial cannot express. Each is simplified to one form before it becomes
// an atom, so that two ways of reaching a size agree.
#include <algorithm>
#include <array>
#include <numeric>

#include "absl/container/inlined_vector.h"
#include "ops/shape_functions/context/algebra.h"
#include "ops/shape_functions/context/symbol_pool.h"

namespace graft {
namespace internal {
namespace {

using Kind = Atom::Kind;
using Operands = absl::InlinedVector<Dim, 4>;

// Some operand is symbolic, and none is blank.
Dim MakeCompound(Kind kind, std::span<const Dim> operands, Interval bounds) {
  const Dim symbolic = *std::ranges::find_if(operands, &Dim::is_symbolic);
  return symbolic.polynomial().pool->Compound(kind, operands, bounds);
}

int64_t FloorDivide(int64_t a, int64_t positive) {
  return (a / positive) - (a % positive < 0 ? 1 : 0);
}

Dim MakeDivision(Kind kind, Dim dividend, Dim divisor) {
  if (dividend.is_blank() || divisor.is_blank()) return {};
  if (dividend.is_constant() && divisor.is_constant()) return {};
  Interval bounds = BoundsOf(dividend);
  if (const int64_t by = divisor.value_or(0); by > 0) {
    if (bounds.low != INT64_MIN) bounds.low = FloorDivide(bounds.low, by);
    if (bounds.high != INT64_MAX) bounds.high = FloorDivide(bounds.high, by);
  } else {
    bounds = bounds.low >= 0 && BoundsOf(divisor).low >= 0 ? Interval{0, bounds.high} : Interval();
  }
  if (bounds.low == bounds.high) return bounds.low;
  return MakeCompound(kind, std::array{dividend, divisor}, bounds);
}

// A common divisor of the coefficients, which is the greatest unless one is extreme.
int64_t ContentOf(Dim dim) {
  if (dim.is_constant()) return dim.value() == INT64_MIN ? 1 : dim.value();
  int64_t common = 0;
  for (const Term& term : dim.polynomial().terms) {
    common = std::gcd(common, term.coefficient == INT64_MIN ? 1 : term.coefficient);
  }
  return common;
}

// None unless `dim` is a single term.
std::span<const Atom* const> FactorsOf(Dim dim) {
  if (!dim.is_symbolic() || dim.polynomial().terms.size() != 1) return {};
  return dim.polynomial().terms[0].atoms();
}

// floor(dividend / divisor), where no term of the dividend is a multiple of the divisor.
Dim FloorDivRemainder(Dim dividend, int64_t divisor) {
  if (!dividend.is_symbolic()) return FloorDiv(dividend, divisor);
  if (dividend.polynomial().terms[0].coefficient < 0) return -CeilDiv(-dividend, divisor);
  int64_t common = divisor;
  int64_t offset = 0;
  for (const Term& term : dividend.polynomial().terms) {
    if (term.degree == 0) offset = term.coefficient;
    if (term.degree > 0) common = std::gcd(common, term.coefficient % divisor);

    // floor((floor(n / d) + rest) / divisor) is floor((n + d * rest) / (d * divisor)).
    const Atom* inner = term.degree == 1 && term.coefficient == 1 ? term.factors[0] : nullptr;
    if (inner != nullptr && inner->kind == Kind::kFloorDiv && inner->operands[1].value_or(0) > 0) {
      const Dim d = inner->operands[1];
      return FloorDiv(inner->operands[0] + (d * (dividend - inner->dim())), d * divisor);
    }
  }
  return MakeDivision(Kind::kFloorDiv,
                      DividePolynomials(dividend - offset, common) + FloorDivide(offset, common),
                      divisor / common);
}

Dim FloorDivSymbolic(Dim dividend, int64_t divisor) {
  Dim whole = 0;
  Dim remainder = 0;
  for (const Term& term : dividend.polynomial().terms) {
    Term part = term;
    const bool splits = term.degree == 0 || term.coefficient % divisor == 0;
    part.coefficient = splits ? FloorDivide(term.coefficient, divisor) : 0;
    whole = whole + TermOf(part);
    part.coefficient = splits ? term.coefficient % divisor : term.coefficient;
    if (splits && part.coefficient < 0) part.coefficient += divisor;
    remainder = remainder + TermOf(part);
  }
  return whole + FloorDivRemainder(remainder, divisor);
}

// The operands of `dim` if it is a compound of this kind, and otherwise itself.
void AppendFlattened(Operands& operands, Kind kind, Dim dim) {
  const Atom* atom = AsAtom(dim);
  if (atom != nullptr && atom->kind == kind) {
    operands.insert(operands.end(), atom->operands.begin(), atom->operands.end());
  } else {
    operands.push_back(dim);
  }
}

// The operands of a set-like compound of `a` and `b`, less those that another makes redundant.
Operands Essential(Kind kind, Dim a, Dim b, bool (*absorbs)(Dim kept, Dim dropped)) {
  Operands all;
  AppendFlattened(all, kind, a);
  AppendFlattened(all, kind, b);
  std::ranges::sort(all, Precedes);
  Operands kept;
  for (const Dim dim : all) {
    if (std::ranges::any_of(kept, [&](Dim k) { return k == dim || absorbs(k, dim); })) continue;
    kept.erase(std::remove_if(kept.begin(), kept.end(), [&](Dim k) { return absorbs(dim, k); }),
               kept.end());
    kept.push_back(dim);
  }
  return kept;
}

bool ProvablyAtMost(Dim a, Dim b) { return ProvablyAtLeast(b, a); }

Dim Extreme(Kind kind, Dim a, Dim b) {
  if (a.is_blank() || b.is_blank()) return {};
  const auto wins = kind == Kind::kMax ? ProvablyAtLeast : ProvablyAtMost;
  if (wins(a, b)) return a;
  if (wins(b, a)) return b;
  const Operands operands = Essential(kind, a, b, wins);
  if (operands.size() == 1) return operands[0];
  const Interval x = BoundsOf(a);
  const Interval y = BoundsOf(b);
  return MakeCompound(kind, operands,
                      kind == Kind::kMax
                          ? Interval{std::max(x.low, y.low), std::max(x.high, y.high)}
                          : Interval{std::min(x.low, y.low), std::min(x.high, y.high)});
}

// Whether `other` is 1 whenever `size` is, so that their broadcast is `size`.
bool BroadcastsTo(Dim size, Dim other) {
  const Interval bounds = BoundsOf(size);
  if (bounds.low > 1 || bounds.high < 1) return true;
  if (!other.is_symbolic()) return false;
  // Two sizes whose product is 1 are both 1.
  if (!DividePolynomials(size, other).is_blank()) return true;
  return ReplaceSymbols(other, [&](const Atom& symbol) {
           return symbol.dim() == size ? 1 : symbol.dim();
         }) == 1;
}

}  // namespace

Dim Quotient(Dim dividend, Dim divisor) {
  if (const Dim exact = DividePolynomials(dividend, divisor); !exact.is_blank()) return exact;
  if (dividend.is_blank() || divisor.is_blank() || divisor.value_or(1) <= 0) return {};
  if (const int64_t common = std::gcd(ContentOf(dividend), ContentOf(divisor)); common > 1) {
    return Quotient(DividePolynomials(dividend, common), DividePolynomials(divisor, common));
  }
  for (const Atom* atom : FactorsOf(divisor)) {
    const Dim rest = DividePolynomials(dividend, atom->dim());
    if (!rest.is_blank()) return Quotient(rest, DividePolynomials(divisor, atom->dim()));
  }
  // A broadcast is a multiple of each of its operands, so the other factors stay outside.
  for (const Atom* atom : FactorsOf(dividend)) {
    if (atom->kind == Kind::kBroadcast && std::ranges::count(atom->operands, divisor) > 0) {
      return DividePolynomials(dividend, atom->dim()) *
             MakeDivision(Kind::kQuotient, atom->dim(), divisor);
    }
  }
  return MakeDivision(Kind::kQuotient, dividend, divisor);
}

Dim BroadcastOf(Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1 || b.is_constant()) return b;
  if (a.is_constant()) return a;
  if (a.is_blank() || b.is_blank()) return {};
  const Operands operands = Essential(Kind::kBroadcast, a, b, BroadcastsTo);
  if (operands.size() == 1) return operands[0];
  const Interval x = BoundsOf(a);
  const Interval y = BoundsOf(b);
  return MakeCompound(Kind::kBroadcast, operands,
                      {std::max<int64_t>(0, std::min(x.low, y.low)), std::max(x.high, y.high)});
}

Dim ReplaceOperands(const Atom& atom, absl::FunctionRef<Dim(Dim)> replace) {
  Operands operands;
  for (const Dim operand : atom.operands) operands.push_back(replace(operand));
  if (std::ranges::equal(operands, atom.operands)) return atom.dim();
  Dim (*const combine)(Dim, Dim) = atom.kind == Kind::kFloorDiv   ? FloorDiv
                                   : atom.kind == Kind::kQuotient ? Quotient
                                   : atom.kind == Kind::kMin      ? Min
                                   : atom.kind == Kind::kMax      ? Max
                                                                  : BroadcastOf;
  return std::accumulate(operands.begin() + 1, operands.end(), operands[0], combine);
}

Dim ReplaceSymbols(Dim dim, absl::FunctionRef<Dim(const Atom&)> replace) {
  return ReplaceAtoms(dim, [&](Dim factor) {
    const Atom& atom = *AsAtom(factor);
    if (atom.kind == Kind::kSymbol) return replace(atom);
    return ReplaceOperands(atom, [&](Dim operand) { return ReplaceSymbols(operand, replace); });
  });
}

}  // namespace internal

Dim FloorDiv(Dim a, Dim b) {
  if (a.is_blank() || b.is_blank() || b == 0) return {};
  if (b == 1) return a;
  if (b.is_symbolic()) {
    // How the gradient of a reduction counts its repeats.
    if (ProvablyAtLeast(a, 0) && b == Max(a, 1)) return Min(a, 1);
    const Dim exact = internal::DividePolynomials(a, b);
    return exact.is_blank() ? internal::MakeDivision(internal::Kind::kFloorDiv, a, b) : exact;
  }
  if (b.value() < 0) return FloorDiv(-a, -b);
  return a.is_constant() ? internal::FloorDivide(a.value(), b.value())
                         : internal::FloorDivSymbolic(a, b.value());
}

Dim CeilDiv(Dim a, Dim b) {
  return a.is_symbolic() && b.value_or(0) > 0 ? FloorDiv(a + (b - 1), b) : -FloorDiv(-a, b);
}

Dim FloorMod(Dim a, Dim b) { return b == 0 ? Dim() : a - (b * FloorDiv(a, b)); }
Dim Min(Dim a, Dim b) { return internal::Extreme(internal::Kind::kMin, a, b); }
Dim Max(Dim a, Dim b) { return internal::Extreme(internal::Kind::kMax, a, b); }

}  // namespace graft
