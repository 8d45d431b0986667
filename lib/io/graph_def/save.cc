// Writes a module as a GraphDef.
#include <algorithm>
#include <climits>
#include <string>
#include <utility>

#include "google/protobuf/arena.h"
#include "google/protobuf/text_format.h"
#include "graft/io/graph_def.h"
#include "graft/proto/graph.pb.h"
#include "graft/support/status.h"
#include "io/graph_def/conventions.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/function_writer.h"
#include "io/graph_def/node_writer.h"

namespace graft {
namespace {

using io::FieldWriter;

absl::Status CheckReadable(size_t size) {
  if (size <= INT_MAX) return absl::OkStatus();
  return LimitExceeded("the GraphDef would take at least ", size,
                       " bytes, and TensorFlow cannot read one over 2 GiB");
}

absl::Status AddNodes(const Graph& graph, io::NodeWriter& nodes) {
  const io::SavedNames names(graph);
  std::string port;
  for (const Node& node : graph.nodes()) {
    nodes.Begin(tf::GraphDef::kNodeFieldNumber, names[node], node.operation());
    for (const Edge& edge : node.input_edges()) {
      const Output source = edge.source();
      if (!source) return InvalidArgument(node, " has an unconnected input");
      if (source.node->op() == Op::kUnknown && source.node->attr(io::kOutputNamesAttr).is_list()) {
        return FailedPrecondition(*source.node, " cannot be saved outside its function, which ",
                                  "does not number its outputs: declare its op as a custom one");
      }
      port.clear();
      if (source.port != 0) Append(port, ':', source.port);
      nodes.AddInput(names[*source.node], port);
    }
    nodes.Finish(node, names);
    GRAFT_RETURN_IF_ERROR(CheckReadable(nodes.out().size()));
  }
  return absl::OkStatus();
}

absl::Status AddLibrary(const Module& module, io::NodeWriter& nodes) {
  using Library = tf::FunctionDefLibrary;
  FieldWriter& out = nodes.out();
  const ModuleInfo& info = module.info();
  if (module.functions().empty() && info.gradients.empty() && info.extra_library_fields.empty()) {
    return absl::OkStatus();
  }
  const FieldWriter::Mark start = out.Open(tf::GraphDef::kLibraryFieldNumber);
  for (const Function* function : module.functions()) {
    if (function->is_as_loaded()) {
      out.AddBorrowed(Library::kFunctionFieldNumber, function->source()->encoding());
    } else {
      GRAFT_RETURN_IF_ERROR(io::AddFunctionDef(Library::kFunctionFieldNumber, *function, nodes));
    }
  }
  for (const ModuleInfo::Gradient& gradient : info.gradients) {
    Library::Gradient entry;
    entry.set_function_name(gradient.function);
    entry.set_gradient_func(gradient.gradient);
    out.AddBytes(Library::kGradientFieldNumber, entry.SerializeAsString());
  }
  out.Append(info.extra_library_fields);
  out.Close(start);
  return absl::OkStatus();
}

void AddVersions(const ModuleInfo& info, FieldWriter& out) {
  tf::VersionDef versions;
  versions.set_producer(info.producer_version);
  versions.set_min_consumer(info.min_consumer_version);
  for (const int version : info.bad_consumer_versions) versions.add_bad_consumers(version);
  out.AddBytes(tf::GraphDef::kVersionsFieldNumber, versions.SerializeAsString());
}

// Generous, since pages that stay untouched are free, while growing touches all of them twice.
size_t GuessSize(const Graph& graph) {
  constexpr size_t kAttrBytes = 160;
  size_t size = 0;
  for (const Node& node : graph.nodes()) {
    size += (node.name().size() * (2 + node.num_inputs())) + kAttrBytes;
  }
  return std::min<size_t>(size, INT_MAX);
}

absl::StatusOr<FieldWriter> Encode(const Module& module) {
  FieldWriter out;
  out.Reserve(GuessSize(module.main()));
  io::NodeWriter nodes(module.info().producer_version, out);
  GRAFT_RETURN_IF_ERROR(AddNodes(module.main(), nodes));
  GRAFT_RETURN_IF_ERROR(AddLibrary(module, nodes));
  AddVersions(module.info(), out);
  out.Append(module.info().extra_fields);
  GRAFT_RETURN_IF_ERROR(CheckReadable(out.size()));
  return out;
}

absl::StatusOr<std::string> AsText(std::string_view binary) {
  google::protobuf::Arena arena;
  google::protobuf::Message& message = *tf::GraphDef::default_instance().New(&arena);
  GRAFT_RETURN_IF_ERROR(io::MergeBinary(binary, message));
  google::protobuf::TextFormat::Printer printer;
  printer.SetHideUnknownFields(true);  // They would be printed by number, which no parser reads.
  std::string text;
  printer.PrintToString(message, &text);
  GRAFT_RETURN_IF_ERROR(CheckReadable(text.size()));
  return text;
}

}  // namespace

absl::StatusOr<std::string> SerializeGraphDef(const Module& module, GraphDefFormat format) {
  GRAFT_ASSIGN_OR_RETURN(FieldWriter encoded, Encode(module));
  std::string binary = std::move(encoded).Flatten();
  if (format == GraphDefFormat::kText) return AsText(binary);
  return binary;
}

absl::Status SaveGraphDef(const Module& module, const std::string& path) {
  GRAFT_ASSIGN_OR_RETURN(FieldWriter encoded, WithContext(Encode(module), "cannot write ", path));
  if (!path.ends_with(".pbtxt")) return WriteFileAtomically(path, encoded.Pieces());
  GRAFT_ASSIGN_OR_RETURN(const std::string text,
                         WithContext(AsText(std::move(encoded).Flatten()), "cannot write ", path));
  return WriteFileAtomically(path, text);
}

}  // namespace graft
