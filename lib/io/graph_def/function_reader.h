// Reads a FunctionDef: its signature at once, and a body each time one is needed.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "graft/ir/module.h"
#include "io/graph_def/node_reader.h"

namespace graft::io {

// Adds the function to the library. `encoding` must live as long as the module.
absl::Status ReadFunction(std::string_view encoding, const std::shared_ptr<NodeReader>& reader,
                          Module& module);

}  // namespace graft::io
