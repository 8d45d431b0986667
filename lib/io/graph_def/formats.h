// Tells from its first bytes what a file holds, and reads protobuf's text form.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "graft/io/file.h"

namespace graft::io {

enum class ModelFormat { kGraphDef, kMetaGraphDef, kSavedModel };

// Refuses an empty file, which protobuf would take for an empty message.
absl::StatusOr<SharedBytes> ReadNonEmptyFile(const std::string& path);

// What the bytes are if they are a model at all, binary or text.
ModelFormat DetectModelFormat(std::string_view bytes);

// Replaces a failure to parse `bytes` with a better message if they are a well-known other thing.
absl::Status ExplainFailure(const absl::Status& status, std::string_view bytes);

enum class UnknownFields { kRefuse, kSkip };
// `contents` if they are binary, and otherwise the encoding of the message of type `prototype` that
// their text describes. Errors give the line and the column.
absl::StatusOr<SharedBytes> AsBinary(const SharedBytes& contents,
                                     const google::protobuf::Message& prototype,
                                     UnknownFields unknown_fields = UnknownFields::kRefuse);
// Binary or text, with failures explained.
absl::Status ParseMessage(std::string_view bytes, google::protobuf::Message& message);

}  // namespace graft::io
