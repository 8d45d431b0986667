// Instantiates the body of a FunctionDef.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "graft/ir/graph.h"
#include "io/graph_def/node_reader.h"

namespace graft::io {

// Fills the empty `body`. `attrs` has a value for each attribute of the FunctionDef's signature. An
// argument that has the name of a node gets another.
absl::Status ReadBody(std::string_view function, const AttrList& attrs, NodeReader& reader,
                      Graph& body);

}  // namespace graft::io
