// Reads a GraphDef in either form. Text is first turned into binary, so there is one reader.
#include <string>

#include "graft/io/graph_def.h"
#include "graft/proto/graph.pb.h"
#include "graft/support/status.h"
#include "io/graph_def/formats.h"
#include "io/graph_def/graph_reader.h"

namespace graft {
namespace {

absl::StatusOr<Module> Parse(const SharedBytes& contents, const LoadOptions& options) {
  switch (io::DetectModelFormat(contents.bytes)) {
    case io::ModelFormat::kSavedModel:
      return InvalidArgument("this is a SavedModel, not a GraphDef; LoadModel() reads it");
    case io::ModelFormat::kMetaGraphDef:
      return InvalidArgument("this is a MetaGraphDef, not a GraphDef; LoadModel() reads it");
    case io::ModelFormat::kGraphDef:
      break;
  }
  GRAFT_ASSIGN_OR_RETURN(const SharedBytes binary,
                         io::AsBinary(contents, tf::GraphDef::default_instance()));
  return io::ReadGraphDef(binary, options.custom_ops);
}

}  // namespace

absl::StatusOr<Module> ParseGraphDef(const SharedBytes& contents, const LoadOptions& options) {
  absl::StatusOr<Module> module = Parse(contents, options);
  if (!module.ok()) return io::ExplainFailure(module.status(), contents.bytes);
  return module;
}

absl::StatusOr<Module> ParseGraphDef(std::string_view bytes, const LoadOptions& options) {
  return ParseGraphDef(SharedBytes::Own(std::string(bytes)), options);
}

absl::StatusOr<Module> LoadGraphDef(const std::string& path, const LoadOptions& options) {
  GRAFT_ASSIGN_OR_RETURN(const SharedBytes contents, io::ReadNonEmptyFile(path));
  return WithContext(ParseGraphDef(contents, options), path);
}

}  // namespace graft
