#include "io/graph_def/graph_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graft/ir/limits.h"
#include "graft/ir/verifier.h"
#include "graft/support/status.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/function_reader.h"
#include "io/graph_def/node_reader.h"
#include "io/graph_def/wiring.h"

namespace graft::io {
namespace {

constexpr uint32_t kNodeTag = BytesTag(tf::GraphDef::kNodeFieldNumber);

// The system maps many pages around each one that is touched, so stepping over weights would make
// a share of them resident. This gives back what a walk has left behind.
class Wake {
 public:
  explicit Wake(const SharedBytes& file) : file_(file), start_(file.bytes.data()) {}

  void Reach(std::string_view field) {
    constexpr ptrdiff_t kMaxLength = 16 << 20;
    const ptrdiff_t length = field.data() - start_;
    if (length < kMaxLength) return;
    file_.Release(std::string_view(start_, length));
    start_ += length;
  }

 private:
  const SharedBytes& file_;
  const char* start_;
};

// Once the index of names outgrows the cache, adding a node mostly waits for it. This walks a few
// nodes ahead of the reader and has their entries fetched in the meantime.
class Scout {
 public:
  Scout(std::string_view encoding, int64_t num_nodes, const Graph& graph)
      : ahead_(num_nodes > kNamesThatFitInCache ? encoding : std::string_view()), graph_(graph) {
    for (int i = 0; i < kLead; ++i) ahead_.Next();
  }

  void Step() {
    if (!ahead_.Next() || ahead_.tag() != kNodeTag) return;
    graph_.Prefetch(LeadingField(ahead_.bytes(), tf::NodeDef::kNameFieldNumber));
  }

 private:
  static constexpr int64_t kNamesThatFitInCache = 1 << 16;
  static constexpr int kLead = 8;

  FieldReader ahead_;
  const Graph& graph_;
};

// What must be known before the first node is read, though it comes after the last.
struct Outline {
  int64_t num_nodes = 0;
  std::vector<std::string_view> libraries;  // Concatenated GraphDefs have several.
  tf::VersionDef versions;
  std::string extra_fields;
};

absl::Status ReadOutline(const SharedBytes& encoding, Outline& outline) {
  Wake wake(encoding);
  FieldReader fields(encoding.bytes);
  while (fields.Next()) {
    wake.Reach(fields.encoding());
    if (fields.tag() == kNodeTag) {
      ++outline.num_nodes;
    } else if (fields.tag() == BytesTag(tf::GraphDef::kLibraryFieldNumber)) {
      outline.libraries.push_back(fields.bytes());
    } else if (fields.tag() == BytesTag(tf::GraphDef::kVersionsFieldNumber)) {
      GRAFT_RETURN_IF_ERROR(MergeBinary(fields.bytes(), outline.versions));
    } else if (FieldNumber(fields.tag()) <= tf::GraphDef::kLibraryFieldNumber) {
      return InvalidArgument("this is another kind of protobuf than a GraphDef, such as ONNX");
    } else {
      outline.extra_fields += fields.encoding();
    }
  }
  if (!fields.ok()) return WithContext(fields.status(), "after ", outline.num_nodes, " nodes");
  if (outline.num_nodes > kMaxNodes) {
    return LimitExceeded("the graph has ", outline.num_nodes, " nodes; the limit is ", kMaxNodes);
  }
  return absl::OkStatus();
}

absl::Status ReadVersions(const tf::VersionDef& versions, ModuleInfo& info) {
  info.producer_version = versions.producer();
  info.min_consumer_version = versions.min_consumer();
  info.bad_consumer_versions.assign(versions.bad_consumers().begin(),
                                    versions.bad_consumers().end());
  if (info.producer_version < 0) {
    return InvalidArgument("the graph has the invalid producer version ", info.producer_version);
  }
  if (info.min_consumer_version > kGraphVersion) {
    return InvalidArgument("the graph needs a reader of version ", info.min_consumer_version,
                           " or later, and graft reads version ", kGraphVersion);
  }
  if (std::ranges::count(info.bad_consumer_versions, kGraphVersion) > 0) {
    return InvalidArgument("the graph bans readers of graft's version, ", kGraphVersion);
  }
  return absl::OkStatus();
}

absl::Status ReadLibrary(std::string_view library, const std::shared_ptr<NodeReader>& reader,
                         Module& module) {
  FieldReader fields(library);
  while (fields.Next()) {
    if (fields.tag() == BytesTag(tf::FunctionDefLibrary::kFunctionFieldNumber)) {
      GRAFT_RETURN_IF_ERROR(ReadFunction(fields.bytes(), reader, module));
    } else if (fields.tag() == BytesTag(tf::FunctionDefLibrary::kGradientFieldNumber)) {
      tf::FunctionDefLibrary::Gradient entry;
      GRAFT_RETURN_IF_ERROR(MergeBinary(fields.bytes(), entry));
      module.info().gradients.push_back({entry.function_name(), entry.gradient_func()});
    } else {
      module.info().extra_library_fields += fields.encoding();
    }
  }
  return fields.status();
}

absl::Status ReadNodes(const SharedBytes& encoding, int64_t num_nodes, NodeReader& reader,
                       Module& module) {
  Wiring wiring(module.main(), reader);
  NodeDefView def;
  Bindings none;
  Wake wake(encoding);
  Scout scout(encoding.bytes, num_nodes, module.main());
  for (FieldReader fields(encoding.bytes); fields.Next();) {
    wake.Reach(fields.encoding());
    scout.Step();
    if (fields.tag() != kNodeTag) continue;
    GRAFT_RETURN_IF_ERROR(def.Read(fields.bytes()));
    GRAFT_ASSIGN_OR_RETURN(const Operation* operation, reader.ReadOperation(def, module, none));
    if (operation->input_types().size() != def.data_inputs.size()) [[unlikely]] {
      GRAFT_ASSIGN_OR_RETURN(operation,
                             RefitInputs(*operation, def.data_inputs.size(), def.name, module));
    }
    GRAFT_RETURN_IF_ERROR(wiring.Add(def, *operation));
  }
  return wiring.Finish();
}

}  // namespace

absl::StatusOr<Module> ReadGraphDef(const SharedBytes& encoding, OpRegistry custom_ops) {
  Outline outline;
  GRAFT_RETURN_IF_ERROR(ReadOutline(encoding, outline));
  Module module(std::move(custom_ops));
  module.KeepAlive(encoding.owner);
  module.info().extra_fields = std::move(outline.extra_fields);
  GRAFT_RETURN_IF_ERROR(ReadVersions(outline.versions, module.info()));

  const auto reader = std::make_shared<NodeReader>(encoding.owner, outline.versions.producer(),
                                                   outline.num_nodes, encoding.bytes.size());
  for (const std::string_view library : outline.libraries) {
    GRAFT_RETURN_IF_ERROR(ReadLibrary(library, reader, module));
  }
  module.main().Reserve(outline.num_nodes);
  GRAFT_RETURN_IF_ERROR(ReadNodes(encoding, outline.num_nodes, *reader, module));
  GRAFT_RETURN_IF_ERROR(Verify(module.main()));
  return module;
}

}  // namespace graft::io
