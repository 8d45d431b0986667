// The parts of Dim arithmetic that only the machinery needs. The rest is in graft/ops/dims.h.
#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "graft/ops/dims.h"
#include "ir/polynomial.h"

namespace graft::internal {

// The polynomial that gives `dividend` when multiplied by `divisor`, or a blank if there is none.
Dim DividePolynomials(Dim dividend, Dim divisor);
// The result of a division that is known to leave no remainder.
Dim Quotient(Dim dividend, Dim divisor);
// The result of broadcasting two sizes that are known to be compatible.
Dim BroadcastOf(Dim a, Dim b);

Dim TermOf(const Term& term);
// `dim` with `replace(atom.dim())` for each of its factors. It does not look inside them.
Dim ReplaceAtoms(Dim dim, absl::FunctionRef<Dim(Dim)> replace);
// The same function of `replace(operand)`, simplified afresh. A symbol is itself.
Dim ReplaceOperands(const Atom& atom, absl::FunctionRef<Dim(Dim)> replace);
// `dim` with every symbol replaced, within compounds too.
Dim ReplaceSymbols(Dim dim, absl::FunctionRef<Dim(const Atom&)> replace);

// Atoms are ordered with named symbols first, and then by age.
const Atom& LastAtom(Dim symbolic);
// A total order of Dims that are not blank, with the better description first: constants, then by
// last atom. It does not depend on addresses.
bool Precedes(Dim a, Dim b);

Interval BoundsOf(Dim dim);
// Whether it is built from sizes and small coefficients, and so is taken to fit in an int32.
bool IsModest(Dim dim);

}  // namespace graft::internal
