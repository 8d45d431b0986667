// What functionalization refuses.
#pragma once

#include "absl/status/status.h"
#include "passes/functionalize/nesting.h"

namespace graft::functionalize {

// Fails, naming a node, unless every live loop and conditional has a functional form.
absl::Status CheckConvertible(const Graph& graph, const Nesting& nesting);

}  // namespace graft::functionalize
