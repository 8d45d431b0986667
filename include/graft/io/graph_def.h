// GraphDefs in and out, and the files that go with them. Binary and text are told apart by content.
// Errors name the file, and the line or the node.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graft/io/file.h"
#include "graft/ir/config.h"
#include "graft/ir/module.h"

namespace graft {

struct LoadOptions {
  OpRegistry custom_ops = {};  // Ops that are neither here nor built in load as opaque.
};

// The top-level graph is verified; a function's body is read and verified on first use. Linear in
// the nodes and edges: weights stay in the mapped file, which may be larger than 2 GiB.
absl::StatusOr<Module> LoadGraphDef(const std::string& path, const LoadOptions& options = {});
// Copies `bytes`.
absl::StatusOr<Module> ParseGraphDef(std::string_view bytes, const LoadOptions& options = {});
// Views the bytes, and keeps their owner as long as the module or any of its tensors lives.
absl::StatusOr<Module> ParseGraphDef(const SharedBytes& contents, const LoadOptions& options = {});

enum class GraphDefFormat { kBinary, kText };

// Fails on a graph that TensorFlow could not read back, such as one over 2 GiB.
absl::StatusOr<std::string> SerializeGraphDef(const Module& module,
                                              GraphDefFormat format = GraphDefFormat::kBinary);
// Writes text if `path` ends in ".pbtxt". Atomic, so `path` may be the file that was loaded.
absl::Status SaveGraphDef(const Module& module, const std::string& path);

// A tf2xla.Config. A `node_name` may carry its port, as in "x:1".
absl::StatusOr<Config> LoadConfig(const std::string& path);
absl::StatusOr<Config> ParseConfig(std::string_view text);

// Adds the ops of an OpList file that are not built in. On failure `registry` is unchanged.
absl::Status LoadOpList(const std::string& path, OpRegistry& registry);

}  // namespace graft
