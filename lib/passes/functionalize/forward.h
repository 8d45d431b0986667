// Keeping a node's name and readers while its work goes elsewhere.
#pragma once

#include "absl/status/status.h"
#include "graft/ir/builder.h"

namespace graft::functionalize {

// Turns `node` into an Identity of one value, or an IdentityN of several, which have the types of
// its first outputs. Its other outputs must be unused.
absl::Status Forward(Graph& graph, const Node& node, Operands values);

// Whether a Merge's second output has to be computed.
bool NeedsValueIndex(const Node& merge);

}  // namespace graft::functionalize
