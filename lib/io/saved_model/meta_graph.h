// Builds a Model, but for its saved state, from a binary MetaGraphDef or SavedModel.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graft/io/file.h"
#include "graft/io/saved_model.h"

namespace graft::io {

// The MetaGraphDef within `saved_model` that `tags` means, as ModelOptions says.
absl::StatusOr<std::string_view> ChooseMetaGraph(std::string_view saved_model,
                                                 std::span<const std::string> tags);

// Assets lie in `folder`/assets. With an empty `folder`, their nodes stay as they are.
absl::StatusOr<Model> ReadMetaGraph(const SharedBytes& meta_graph, const std::string& folder,
                                    OpRegistry custom_ops);

}  // namespace graft::io
