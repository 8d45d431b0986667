#include "graft/ir/dim.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "graft/support/text.h"
#include "ir/polynomial.h"
#include "support/strings.h"

namespace graft {
namespace {

using internal::Atom;
using internal::Term;

bool IsIdentifier(std::string_view name) {
  return !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

std::string SymbolText(const Atom& symbol) {
  if (symbol.name.empty()) return Cat('?', symbol.id);
  if (IsIdentifier(symbol.name)) return std::string(symbol.name);
  return Cat('\'', absl::CEscape(ToAbsl(symbol.name)), '\'');
}

std::string Grouped(Dim dim) {
  return dim.is_constant() || internal::AsAtom(dim) != nullptr ? ToString(dim) : Cat('(', dim, ')');
}

std::string AtomText(const Atom& atom) {
  const std::span<const Dim> operands = atom.operands;
  switch (atom.kind) {
    case Atom::Kind::kSymbol:
      return SymbolText(atom);
    case Atom::Kind::kFloorDiv:
      return Cat("floor(", Grouped(operands[0]), '/', Grouped(operands[1]), ')');
    case Atom::Kind::kQuotient:
      return Cat('(', Grouped(operands[0]), '/', Grouped(operands[1]), ')');
    case Atom::Kind::kMin:
      return Cat("min(", Join(operands, ","), ')');
    case Atom::Kind::kMax:
      return Cat("max(", Join(operands, ","), ')');
    case Atom::Kind::kBroadcast:
      return Cat("broadcast(", Join(operands, ","), ')');
  }
  return {};
}

void AppendTerm(std::string& out, const Term& term) {
  if (term.coefficient > 0 && !out.empty()) out += '+';
  std::string_view times;
  if (term.degree == 0 || (term.coefficient != 1 && term.coefficient != -1)) {
    Append(out, term.coefficient);
    times = "*";
  } else if (term.coefficient < 0) {
    out += '-';
  }
  for (const Atom* atom : term.atoms()) Append(out, std::exchange(times, "*"), AtomText(*atom));
}

}  // namespace

std::string ToString(Dim dim) {
  if (dim.is_constant()) return Cat(dim.value());
  if (dim.is_blank()) return "?";
  std::string out;
  for (const Term& term : dim.polynomial().terms) AppendTerm(out, term);
  return out;
}

}  // namespace graft
