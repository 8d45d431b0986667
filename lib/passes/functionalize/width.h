// Whether an If or a While could get more results than a node may have.
#pragma once

#include "passes/functionalize/nesting.h"

namespace graft::functionalize {

// The exact number depends on how inner and earlier constructs turn out, so this errs towards true.
// It is false for any number of small constructs. Nearly linear.
bool MayHaveTooManyResults(const Graph& graph, const Nesting& nesting);

}  // namespace graft::functionalize
