#include "io/graph_def/node_reader.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "graft/io/file.h"
#include "graft/ir/limits.h"
#include "graft/support/status.h"
#include "io/graph_def/conventions.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/type_proto.h"
#include "support/plural.h"

namespace graft::io {
namespace {

// Longer encodings are mostly weights: they rarely repeat, and hashing would read them.
bool IsWorthCaching(const NodeDefView& def) {
  return def.attr_fields.size() <= (def.op == "Const" ? 128 : 1024);
}

constexpr uint32_t kAttrTag = BytesTag(tf::NodeDef::kAttrFieldNumber);

bool IsExtra(uint32_t tag) { return tag > kAttrTag || tag != BytesTag(FieldNumber(tag)); }

// The extra fields alone, copied only if others lie among them.
std::string_view OnlyExtraFields(std::string_view span, Module& module) {
  size_t size = 0;
  for (FieldReader fields(span); fields.Next() && IsExtra(fields.tag());) {
    size += fields.encoding().size();
  }
  if (size == span.size()) return span;

  std::string gathered;
  for (FieldReader fields(span); fields.Next();) {
    if (IsExtra(fields.tag())) gathered += fields.encoding();
  }
  const SharedBytes copy = SharedBytes::Own(std::move(gathered));
  module.KeepAlive(copy.owner);
  return copy.bytes;
}

// Such a port would pass for an unknown op's, and so fit every type.
bool LacksType(const Operation& operation) {
  bool lacks_type = false;
  for (const DataType type : operation.input_types()) lacks_type |= type == DataType::kUnknown;
  for (const DataType type : operation.output_types()) lacks_type |= type == DataType::kUnknown;
  return lacks_type;
}

absl::Status AddHandleData(std::string_view handle_fields, AttrList& attrs) {
  if (handle_fields.empty()) return absl::OkStatus();
  tf::OpDef::ArgDef argument;
  GRAFT_RETURN_IF_ERROR(MergeBinary(handle_fields, argument));
  std::vector<DataType> types;
  std::vector<ShapeSpec> shapes;
  for (const tf::DtypeAndShape& held : argument.handle_data()) {
    GRAFT_ASSIGN_OR_RETURN(types.emplace_back(), DecodeType(held.dtype()));
    GRAFT_ASSIGN_OR_RETURN(shapes.emplace_back(), DecodeShape(held.shape()));
  }
  attrs.Set(kHandleTypesAttr, std::move(types));
  attrs.Set(kHandleShapesAttr, std::move(shapes));
  return absl::OkStatus();
}

// Afterwards an old Placeholder has an unknown `shape` exactly if the file said [], which lets
// saving restore that.
void ModernizePlaceholder(AttrList& attrs) {
  const AttrValue& shape = attrs.Get("shape");
  if (shape.kind() != AttrKind::kShape) return;
  if (shape.shape().rank() == 0) {
    attrs.Set("shape", ShapeSpec());
  } else if (!shape.shape().has_rank()) {
    attrs.Erase("shape");
  }
}

}  // namespace

absl::Status NodeDefView::Read(std::string_view encoding) {
  name = {};
  op = {};
  device = {};
  attr_fields = {};
  extra_fields = {};
  data_inputs.clear();
  control_inputs.clear();
  bool has_late_data_input = false;
  FieldReader fields(encoding);
  while (fields.Next()) {
    switch (fields.tag()) {
      case BytesTag(tf::NodeDef::kNameFieldNumber):
        name = fields.bytes();
        break;
      case BytesTag(tf::NodeDef::kOpFieldNumber):
        op = fields.bytes();
        break;
      case BytesTag(tf::NodeDef::kInputFieldNumber):
        if (fields.bytes().starts_with('^')) {
          control_inputs.emplace_back(fields.bytes().begin() + 1, fields.bytes().end());
        } else {
          has_late_data_input |= !control_inputs.empty();
          data_inputs.push_back(fields.bytes());
        }
        break;
      case BytesTag(tf::NodeDef::kDeviceFieldNumber):
        device = fields.bytes();
        break;
      case kAttrTag:
        fields.Extend(attr_fields);
        break;
      default:
        fields.Extend(extra_fields);
    }
  }
  if (!fields.ok()) return fields.status();
  if (!IsValidNodeName(name)) {
    return InvalidArgument("'", absl::CHexEscape(ToAbsl(name.substr(0, 200))),
                           "' is not a node name, which has letters, digits and any of _ . / - >");
  }
  if (op.empty()) return InvalidArgument("node '", name, "' has no op");
  if (has_late_data_input) {
    return InvalidArgument("node '", name, "' has a data input after a control input");
  }
  return absl::OkStatus();
}

size_t NodeReader::Hash::operator()(const OperationKey& key) const {
  return absl::HashOf(ToAbsl(key.op), ToAbsl(key.attr_fields));
}

// Growing a table hashes its keys again, so they start with room for the shares in real models.
NodeReader::NodeReader(std::shared_ptr<const void> owner, int producer_version, size_t num_nodes,
                       size_t file_size)
    : attrs_(std::move(owner), std::min<size_t>(num_nodes / 8 + 20, 1 << 12)),
      producer_version_(producer_version),
      parts_left_(kMaxExpansion + static_cast<int64_t>(file_size)) {
  operations_.reserve(std::min<size_t>(num_nodes / 2 + 20, 1 << 14));
}

absl::Status NodeReader::TooManyParts() {
  return LimitExceeded("the file stands for over ", kMaxExpansion,
                       " more nodes, inputs and outputs than it has bytes");
}

[[gnu::flatten]] absl::StatusOr<const Operation*> NodeReader::ReadOperation(const NodeDefView& def,
                                                                            Module& module,
                                                                            Bindings& bindings) {
  const Operation* uncached = nullptr;
  const Operation*& cached =
      IsWorthCaching(def) ? operations_[OperationKey{def.op, def.attr_fields}] : uncached;
  const Operation* operation = cached;
  if (operation == nullptr) {
    const int uses = bindings.uses;
    GRAFT_ASSIGN_OR_RETURN(operation, WithContext(DecodeOperation(def, module, bindings), "node '",
                                                  def.name, "' (", def.op, ")"));
    if (bindings.uses == uses) cached = operation;
  }
  const int64_t ports =
      std::ssize(operation->input_types()) + std::ssize(operation->output_types());
  GRAFT_RETURN_IF_ERROR(WithContext(Count(1 + ports), "node '", def.name, "' (", def.op, ")"));
  return operation;
}

[[gnu::noinline]] absl::StatusOr<const Operation*> NodeReader::DecodeOperation(
    const NodeDefView& def, Module& module, Bindings& bindings) {
  AttrList attrs;
  GRAFT_RETURN_IF_ERROR(attrs_.Read(def.attr_fields, kAttrTag, bindings, attrs));
  if (producer_version_ <= kLastVersionWithoutScalarPlaceholders && def.op == "Placeholder") {
    ModernizePlaceholder(attrs);
  }
  // A function may hide a built-in op.
  const Op builtin = module.FindFunction(def.op) == nullptr ? FindBuiltinOp(def.op) : Op::kUnknown;
  if (builtin == Op::kUnknown && module.FindSignature(def.op) == nullptr) {
    return &module.MakeUnknownOperation(def.op, std::move(attrs), 0, 1);
  }
  GRAFT_ASSIGN_OR_RETURN(const Operation* operation,
                         builtin != Op::kUnknown ? module.MakeOperation(builtin, std::move(attrs))
                                                 : module.MakeOperation(def.op, std::move(attrs)));
  if (LacksType(*operation)) return InvalidArgument("DT_INVALID is not a tensor's type");
  return operation;
}

absl::StatusOr<const Operation*> NodeReader::ReadBoundary(const BoundaryDef& def, Module& module,
                                                          Bindings& bindings) {
  if (def.attr_fields.empty() && def.handle_fields.empty() && !def.resource_id) {
    return &module.MakeBoundaryOperation(def.op, def.type, def.index);
  }
  AttrList attrs;
  attrs.Reserve(4);
  GRAFT_RETURN_IF_ERROR(attrs_.Read(
      def.attr_fields, BytesTag(tf::FunctionDef::ArgAttrs::kAttrFieldNumber), bindings, attrs));
  GRAFT_RETURN_IF_ERROR(AddHandleData(def.handle_fields, attrs));
  if (def.resource_id) attrs.Set(kResourceIdAttr, int64_t{*def.resource_id});
  attrs.Set("T", def.type);
  attrs.Set("index", def.index);
  return module.MakeOperation(def.op, std::move(attrs));
}

const Node& AddNode(const NodeDefView& def, const Operation& operation,
                    std::span<const Output> inputs, Graph& graph) {
  const Node& node = graph.AddNode(def.name, operation, inputs);
  if (!def.device.empty()) graph.SetDevice(node, def.device);
  if (!def.extra_fields.empty()) {
    graph.SetExtraFields(node, OnlyExtraFields(def.extra_fields, graph.module()));
  }
  return node;
}

absl::Status UnknownOutputs::Include(const Node& node, int port) {
  if (port == 0) return absl::OkStatus();
  int& last_port = last_ports_[node.id()];
  GRAFT_RETURN_IF_ERROR(WithContext(reader_.Count(std::max(port - last_port, 0)), node));
  last_port = std::max(last_port, port);
  if (port >= node.num_outputs()) graph_.WidenUnknownOp(node, std::min(2 * port, kMaxOutputs));
  return absl::OkStatus();
}

void UnknownOutputs::Finish() {
  for (const auto& [id, last_port] : last_ports_) {
    const Node& node = *graph_.node(id);
    const std::string_view extra_fields = node.extra_fields();
    graph_.SetOperation(node, graph_.module().MakeUnknownOperation(
                                  node.op_name(), node.attrs(), node.num_inputs(), last_port + 1));
    graph_.SetExtraFields(node, extra_fields);
  }
}

absl::StatusOr<const Operation*> RefitInputs(const Operation& operation, size_t count,
                                             std::string_view node_name, Module& module) {
  if (operation.op() != Op::kUnknown) {
    return InvalidArgument("node '", node_name, "' (", operation.name(), ") takes ",
                           Count(operation.input_types().size(), "input"), ", but is given ",
                           count);
  }
  if (count > kMaxInputs) {
    return LimitExceeded("node '", node_name, "' has more than ", kMaxInputs, " inputs");
  }
  return &module.MakeUnknownOperation(operation.name(), operation.attrs(), static_cast<int>(count),
                                      static_cast<int>(operation.output_types().size()));
}

}  // namespace graft::io
