// Sums, products and exact division. Each costs at most the product of its operands' lengths, which
// kMaxWeight bounds.
#include <algorithm>
#include <array>
#include <compare>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "ops/shape_functions/context/algebra.h"
#include "ops/shape_functions/context/symbol_pool.h"

namespace graft {
namespace internal {
namespace {

std::strong_ordering CompareFactors(const Term& a, const Term& b) {
  if (a.degree != b.degree) return b.degree <=> a.degree;
  for (size_t i = 0; i < a.degree; ++i) {
    if (a.factors[i] != b.factors[i]) return a.factors[i]->id <=> b.factors[i]->id;
  }
  return std::strong_ordering::equal;
}

std::optional<Term> Times(const Term& a, const Term& b) {
  Term product = {.factors = a.factors, .degree = a.degree + b.degree};
  if (product.degree > kMaxDegree ||
      __builtin_mul_overflow(a.coefficient, b.coefficient, &product.coefficient)) {
    return std::nullopt;
  }
  if (b.degree == 0) return product;
  std::ranges::merge(a.atoms(), b.atoms(), product.factors.begin(), {}, &Atom::id, &Atom::id);
  return product;
}

std::optional<Term> Over(const Term& a, const Term& b) {
  if (a.coefficient == INT64_MIN || a.coefficient % b.coefficient != 0 ||
      !std::ranges::includes(a.atoms(), b.atoms(), {}, &Atom::id, &Atom::id)) {
    return std::nullopt;
  }
  Term quotient = {.coefficient = a.coefficient / b.coefficient, .degree = a.degree - b.degree};
  std::ranges::set_difference(a.atoms(), b.atoms(), quotient.factors.begin(), {}, &Atom::id,
                              &Atom::id);
  return quotient;
}

// Null unless `dim` is a constant or a single term, as most sizes are.
std::optional<Term> AsTerm(Dim dim) {
  if (dim.is_constant()) return Term{.coefficient = dim.value()};
  if (dim.is_blank() || dim.polynomial().terms.size() > 1) return std::nullopt;
  return dim.polynomial().terms[0];
}

bool HasQuotient(const Term& term) {
  return std::ranges::count(term.atoms(), Atom::Kind::kQuotient, &Atom::kind) > 0;
}

// A polynomial under construction, always in order. An overflow makes the result blank.
class TermSum {
 public:
  TermSum() = default;
  explicit TermSum(Dim dim) : ok_(!dim.is_blank()) {
    if (dim.is_symbolic()) {
      for (const Term& term : dim.polynomial().terms) terms_.push_back(term);
    } else if (dim.value_or(0) != 0) {
      terms_.push_back({.coefficient = dim.value()});
    }
  }

  bool ok() const { return ok_; }
  std::span<const Term> terms() const { return {terms_.data(), terms_.size()}; }

  void Add(const std::optional<Term>& term) {
    if (!term) ok_ = false;
    if (!term || term->coefficient == 0) return;
    auto* at = terms_.begin();
    while (at != terms_.end() && std::is_lt(CompareFactors(*at, *term))) ++at;
    if (at == terms_.end()) {
      terms_.push_back(*term);
    } else if (std::is_gt(CompareFactors(*at, *term))) {
      terms_.insert(at, *term);
    } else if (__builtin_add_overflow(at->coefficient, term->coefficient, &at->coefficient)) {
      ok_ = false;
    } else if (at->coefficient == 0) {
      terms_.erase(at);
    }
  }

  void AddTimes(Dim dim, const Term& factor) {
    if (dim.is_symbolic()) {
      for (const Term& term : dim.polynomial().terms) Add(Times(term, factor));
    } else {
      Add(dim.is_blank() ? std::nullopt : Times({.coefficient = dim.value()}, factor));
    }
  }

  Dim Finish() const {
    if (!ok_) return {};
    if (terms_.empty()) return 0;
    if (terms_[0].degree == 0) return terms_[0].coefficient;
    return terms_[0].factors[0]->alone.pool->Intern(terms());
  }

 private:
  absl::InlinedVector<Term, 4> terms_;
  bool ok_ = true;
};

// Adds `term`, in which an exact quotient times its divisor becomes the dividend again.
void AddCancelling(TermSum& sum, const std::optional<Term>& term) {
  for (const Atom* atom : term ? term->atoms() : std::span<const Atom* const>()) {
    if (atom->kind != Atom::Kind::kQuotient) continue;
    const TermSum divisor(atom->operands[1]);
    if (divisor.terms().size() != 1) continue;
    const std::optional<Term> whole = Times(divisor.terms()[0], atom->term);
    if (const std::optional<Term> rest = whole ? Over(*term, *whole) : std::nullopt) {
      sum.AddTimes(atom->operands[0], *rest);
      return;
    }
  }
  sum.Add(term);
}

// Whether `factor` is min(1, size), which leaves that size as it is.
bool IsSignOf(Dim factor, Dim size) {
  const Atom* atom = AsAtom(factor);
  return atom != nullptr && atom->kind == Atom::Kind::kMin &&
         std::ranges::equal(atom->operands, std::array{Dim(1), size}) && ProvablyAtLeast(size, 0);
}

std::pair<bool, uint32_t> Seniority(const Atom& atom) { return {atom.name.empty(), atom.id}; }

}  // namespace

Dim DividePolynomials(Dim dividend, Dim divisor) {
  if (divisor == 1) return dividend;
  if (divisor == 0) return {};
  if (const std::optional<Term> a = AsTerm(dividend), b = AsTerm(divisor);
      a && b && dividend != 0) {
    const std::optional<Term> quotient = Over(*a, *b);
    return quotient ? TermOf(*quotient) : Dim();
  }
  const TermSum by(divisor);
  if (by.terms().empty()) return {};
  TermSum remainder(dividend);
  TermSum quotient;
  while (remainder.ok() && !remainder.terms().empty()) {
    std::optional<Term> step = Over(remainder.terms()[0], by.terms()[0]);
    if (!step || quotient.terms().size() > kMaxWeight) return {};
    quotient.Add(step);
    step->coefficient = -step->coefficient;
    remainder.AddTimes(divisor, *step);
  }
  return remainder.ok() ? quotient.Finish() : Dim();
}

Dim TermOf(const Term& term) {
  if (term.degree == 0 || term.coefficient == 0) return term.coefficient;
  return term.factors[0]->alone.pool->Intern(std::span(&term, 1));
}

Dim ReplaceAtoms(Dim dim, absl::FunctionRef<Dim(Dim)> replace) {
  if (!dim.is_symbolic()) return dim;
  if (AsAtom(dim) != nullptr) return replace(dim);
  TermSum sum;
  for (const Term& term : dim.polynomial().terms) {
    Dim product = term.coefficient;
    for (const Atom* atom : term.atoms()) product = product * replace(atom->dim());
    sum.AddTimes(product, {.coefficient = 1});
  }
  return sum.Finish();
}

const Atom& LastAtom(Dim symbolic) {
  const Atom* last = symbolic.polynomial().terms[0].factors[0];
  for (const Term& term : symbolic.polynomial().terms) {
    for (const Atom* atom : term.atoms()) {
      if (Seniority(*last) < Seniority(*atom)) last = atom;
    }
  }
  return *last;
}

bool Precedes(Dim a, Dim b) {
  if (b.is_constant()) return a.is_constant() && a.value() < b.value();
  if (a.is_constant()) return true;
  if (&LastAtom(a) != &LastAtom(b)) return Seniority(LastAtom(a)) < Seniority(LastAtom(b));
  return std::ranges::lexicographical_compare(
      a.polynomial().terms, b.polynomial().terms, [](const Term& x, const Term& y) {
        const std::strong_ordering order = CompareFactors(x, y);
        return std::is_eq(order) ? x.coefficient < y.coefficient : std::is_gt(order);
      });
}

namespace {

// Apart from the operators, so that arithmetic on constants sets up no room for terms.
[[gnu::noinline]] Dim AddMultiple(Dim a, Dim b, int64_t times) {
  if (a.is_blank() || b.is_blank()) return {};
  TermSum sum(a);
  sum.AddTimes(b, {.coefficient = times});
  return sum.Finish();
}

[[gnu::noinline]] Dim Multiply(Dim a, Dim b) {
  if (a == 0 || b == 1 || IsSignOf(b, a)) return a;
  if (b == 0 || a == 1 || IsSignOf(a, b)) return b;
  if (a.is_blank() || b.is_blank()) return {};
  if (const auto x = AsTerm(a), y = AsTerm(b); x && y) {
    const std::optional<Term> term = Times(*x, *y);
    if (!term || !HasQuotient(*term)) return term ? TermOf(*term) : Dim();
  }
  const TermSum left(a);
  const TermSum right(b);
  TermSum product;
  for (const Term& x : left.terms()) {
    for (const Term& y : right.terms()) AddCancelling(product, Times(x, y));
  }
  return product.Finish();
}

}  // namespace
}  // namespace internal

Dim operator+(Dim a, Dim b) {
  if (int64_t sum = 0; a.is_constant() && b.is_constant()) {
    return __builtin_add_overflow(a.value(), b.value(), &sum) ? Dim() : sum;
  }
  if (a == 0 || b == 0) return a == 0 ? b : a;
  return internal::AddMultiple(a, b, 1);
}

Dim operator-(Dim a, Dim b) {
  if (int64_t difference = 0; a.is_constant() && b.is_constant()) {
    return __builtin_sub_overflow(a.value(), b.value(), &difference) ? Dim() : difference;
  }
  return b == 0 ? a : internal::AddMultiple(a, b, -1);
}

Dim operator*(Dim a, Dim b) {
  if (int64_t product = 0; a.is_constant() && b.is_constant()) {
    return __builtin_mul_overflow(a.value(), b.value(), &product) ? Dim() : product;
  }
  return internal::Multiply(a, b);
}

}  // namespace graft
