#include "io/graph_def/graph_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "graft/ir/limits.h"
#include "graft/ir/verifier.h"
#include "graft/support/status.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/function_reader.h"
#include "io/graph_def/node_reader.h"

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

// Connects each input while its producer is still in the processor's cache. It puts off those whose
// producer comes later in the file, or seems to lack the output.
class Wiring {
 public:
  Wiring(Graph& graph, NodeReader& reader) : graph_(graph), unknown_outputs_(graph, reader) {}

  const Node& AddConnected(const NodeDefView& def, const Operation& operation) {
    const NodeId id = graph_.id_limit();
    const size_t num_waiting = waiting_.size();
    sources_.clear();
    for (const std::string_view input : def.data_inputs) {
      const bool may_have_port = !input.empty() && absl::ascii_isdigit(input.back());
      const TensorName source = may_have_port ? ParseTensorName(input) : TensorName{input};
      const Node* producer = FindProducer(graph_, source.node, id);
      const bool is_ready = producer != nullptr && source.port < producer->num_outputs();
      if (!is_ready) waiting_.push_back({id, source, static_cast<int>(sources_.size())});
      sources_.push_back(is_ready ? producer->output(source.port) : Output());
    }
    const Node& node = AddNode(def, operation, sources_, graph_);
    for (const std::string_view name : def.control_inputs) {
      // Once one waits the rest do too, so that they keep their order.
      const Node* producer =
          waiting_.size() == num_waiting ? FindProducer(graph_, name, id) : nullptr;
      if (producer == nullptr) {
        waiting_.push_back({id, {name}, kControl});
      } else {
        graph_.AddControlEdge(*producer, node);
      }
    }
    return node;
  }

  absl::Status ConnectRest() {
    for (const Input& input : waiting_) {
      const Node& consumer = *graph_.node(input.consumer);
      GRAFT_ASSIGN_OR_RETURN(const Node* producer, WithContext(graph_.GetNode(input.source.node),
                                                               "an input of ", consumer));
      GRAFT_RETURN_IF_ERROR(Connect(*producer, consumer, input));
    }
    unknown_outputs_.Finish();
    return absl::OkStatus();
  }

 private:
  static constexpr int kControl = -1;
  struct Input {
    NodeId consumer;
    TensorName source;
    int index;
  };

  absl::Status Connect(const Node& producer, const Node& consumer, const Input& input) {
    if (input.index == kControl) {
      graph_.AddControlEdge(producer, consumer);
      return absl::OkStatus();
    }
    const int port = input.source.port;
    if (producer.op() == Op::kUnknown && port < kMaxOutputs) {
      GRAFT_RETURN_IF_ERROR(unknown_outputs_.Include(producer, port));
    }
    if (port >= producer.num_outputs()) {
      return InvalidArgument(consumer, " reads output ", port, " of ", producer,
                             ", which has only ", producer.num_outputs());
    }
    graph_.SetInput(consumer, input.index, producer.output(port));
    return absl::OkStatus();
  }

  Graph& graph_;
  UnknownOutputs unknown_outputs_;
  std::vector<Input> waiting_;
  std::vector<Output> sources_;
};

absl::Status ReadNodes(const SharedBytes& encoding, NodeReader& reader, Module& module) {
  Wiring wiring(module.main(), reader);
  NodeDefView def;
  Bindings none;
  Wake wake(encoding);
  for (FieldReader fields(encoding.bytes); fields.Next();) {
    wake.Reach(fields.encoding());
    if (fields.tag() != kNodeTag) continue;
    GRAFT_RETURN_IF_ERROR(def.Read(fields.bytes()));
    GRAFT_ASSIGN_OR_RETURN(const Operation* operation, reader.ReadOperation(def, module, none));
    if (operation->input_types().size() != def.data_inputs.size()) [[unlikely]] {
      GRAFT_ASSIGN_OR_RETURN(operation,
                             FitInputs(*operation, def.data_inputs.size(), def.name, module));
    }
    if (wiring.AddConnected(def, *operation).name().size() != def.name.size()) {
      return InvalidArgument("two nodes are named '", def.name, "'");
    }
  }
  return wiring.ConnectRest();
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
  GRAFT_RETURN_IF_ERROR(ReadNodes(encoding, *reader, module));
  GRAFT_RETURN_IF_ERROR(Verify(module.main()));
  return module;
}

}  // namespace graft::io
