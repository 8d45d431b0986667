// Reads a tf2xla.Config.
#include <climits>
#include <string>

#include "google/protobuf/arena.h"
#include "graft/io/graph_def.h"
#include "graft/proto/config.pb.h"
#include "graft/support/status.h"
#include "io/graph_def/formats.h"
#include "io/graph_def/type_proto.h"

namespace graft {
namespace {

absl::StatusOr<std::string> DecodeTensorId(const tf::Config::TensorId& id) {
  if (id.node_name().empty()) return InvalidArgument("it has no `id { node_name: ... }`");
  if (id.output_index() < 0 || id.output_index() > INT_MAX) {
    return InvalidArgument("'", id.node_name(), "' cannot have output_index ", id.output_index());
  }
  const TensorName name = ParseTensorName(id.node_name());
  if (name.node == id.node_name()) return Cat(name.node, ":", id.output_index());
  if (id.output_index() != 0 && id.output_index() != name.port) {
    return InvalidArgument("'", id.node_name(), "' contradicts output_index ", id.output_index());
  }
  return id.node_name();
}

// `shape {}` is a scalar, but no `shape` at all leaves it to the model.
template <typename Entry>
absl::StatusOr<ShapeSpec> DeclaredShape(const Entry& entry) {
  if (!entry.has_shape()) return ShapeSpec();
  for (const tf::TensorShapeProto::Dim& dim : entry.shape().dim()) {
    if (dim.size() < -1) return InvalidArgument("a dimension cannot have size ", dim.size());
  }
  return io::DecodeShape(entry.shape());
}

absl::Status AddFeed(const tf::Config::Feed& entry, Config& config) {
  Feed& feed = config.feeds.emplace_back(Feed{.name = entry.name()});
  GRAFT_ASSIGN_OR_RETURN(feed.tensor, DecodeTensorId(entry.id()));
  GRAFT_ASSIGN_OR_RETURN(feed.shape, DeclaredShape(entry));
  GRAFT_ASSIGN_OR_RETURN(feed.type, io::DecodeType(entry.type()));
  return absl::OkStatus();
}

absl::Status AddFetch(const tf::Config::Fetch& entry, Config& config) {
  Fetch& fetch = config.fetches.emplace_back(Fetch{.name = entry.name()});
  GRAFT_ASSIGN_OR_RETURN(fetch.tensor, DecodeTensorId(entry.id()));
  return absl::OkStatus();
}

absl::Status AddVariable(const tf::Config::Variable& entry, Config& config) {
  if (entry.node_name().empty()) return InvalidArgument("it has no `node_name`");
  VariableArgument& variable = config.variables.emplace_back(VariableArgument{
      .node = entry.node_name(), .name = entry.name(), .is_read_only = entry.readonly()});
  GRAFT_ASSIGN_OR_RETURN(variable.shape, DeclaredShape(entry));
  GRAFT_ASSIGN_OR_RETURN(variable.type, io::DecodeType(entry.type()));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Config> ParseConfig(std::string_view text) {
  google::protobuf::Arena arena;
  auto& message = *tf::Config::default_instance().New(&arena);
  GRAFT_RETURN_IF_ERROR(io::ParseMessage(text, message));
  Config config;
  for (int i = 0; i < message.feed_size(); ++i) {
    GRAFT_RETURN_IF_ERROR(WithContext(AddFeed(message.feed(i), config), "feed ", i));
  }
  for (int i = 0; i < message.fetch_size(); ++i) {
    GRAFT_RETURN_IF_ERROR(WithContext(AddFetch(message.fetch(i), config), "fetch ", i));
  }
  for (int i = 0; i < message.variable_size(); ++i) {
    GRAFT_RETURN_IF_ERROR(WithContext(AddVariable(message.variable(i), config), "variable ", i));
  }
  return config;
}

absl::StatusOr<Config> LoadConfig(const std::string& path) {
  GRAFT_ASSIGN_OR_RETURN(const SharedBytes file, io::ReadNonEmptyFile(path));
  return WithContext(ParseConfig(file.bytes), path);
}

}  // namespace graft
