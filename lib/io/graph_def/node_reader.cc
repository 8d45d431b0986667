#include "io/graph_def/node_reader.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "graft/io/file.h"
#include "graft/ir/limits.h"
#include "graft/support/status.h"
#include "io/graph_def/conventions.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/tensor_proto.h"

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

// No value unless this field of an AttrValue is an int, a float, a bool or a known type.
AttrValue AsNumber(const FieldReader& field) {
  constexpr uint32_t kFixed32 = 5;
  switch (field.tag()) {
    case VarintTag(tf::AttrValue::kIFieldNumber):
      return static_cast<int64_t>(field.varint());
    case VarintTag(tf::AttrValue::kFFieldNumber) | kFixed32: {
      float value = 0;
      std::memcpy(&value, field.bytes().data(), sizeof(value));
      return value;
    }
    case VarintTag(tf::AttrValue::kBFieldNumber):
      return field.varint() != 0;
    case VarintTag(tf::AttrValue::kTypeFieldNumber):
      if (const auto type = DataTypeFromNumber(static_cast<int>(field.varint()))) return *type;
      return {};
    default:
      return {};
  }
}

// Such a port would pass for an unknown op's, and so fit every type.
bool LacksType(const Operation& operation) {
  return operation.op() != Op::kUnknown &&
         (std::ranges::count(operation.input_types(), DataType::kUnknown) > 0 ||
          std::ranges::count(operation.output_types(), DataType::kUnknown) > 0);
}

// By name, and then by place in the file. Most names differ in their first letter.
bool Precedes(const MapEntry& a, const MapEntry& b) {
  if (!a.key.empty() && !b.key.empty() && a.key[0] != b.key[0]) {
    return std::char_traits<char>::lt(a.key[0], b.key[0]);
  }
  return a.key != b.key ? a.key < b.key : a.key.data() < b.key.data();
}

absl::Status AddHandleData(std::string_view handle_fields, std::vector<Attr>& attrs) {
  if (handle_fields.empty()) return absl::OkStatus();
  tf::OpDef::ArgDef argument;
  GRAFT_RETURN_IF_ERROR(MergeBinary(handle_fields, argument));
  std::vector<DataType> types;
  std::vector<ShapeSpec> shapes;
  for (const tf::DtypeAndShape& held : argument.handle_data()) {
    GRAFT_ASSIGN_OR_RETURN(types.emplace_back(), DecodeType(held.dtype()));
    GRAFT_ASSIGN_OR_RETURN(shapes.emplace_back(), DecodeShape(held.shape()));
  }
  attrs.push_back({std::string(kHandleTypesAttr), std::move(types)});
  attrs.push_back({std::string(kHandleShapesAttr), std::move(shapes)});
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
  name = op = device = attr_fields = extra_fields = {};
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
          control_inputs.push_back(fields.bytes().substr(1));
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

size_t NodeReader::Hash::operator()(const BoundaryDef& def) const {
  return absl::HashOf(def.op, def.type, def.index, def.resource_id.value_or(0),
                      ToAbsl(def.attr_fields), ToAbsl(def.handle_fields));
}

NodeReader::NodeReader(std::shared_ptr<const void> owner, int producer_version, size_t num_nodes,
                       size_t file_size)
    : owner_(std::move(owner)),
      producer_version_(producer_version),
      parts_left_(kMaxExpansion + static_cast<int64_t>(file_size)) {
  // Growing a table hashes its keys again. These are the shares in real models.
  operations_.reserve(std::min<size_t>(num_nodes / 2 + 20, 1 << 14));
  values_.reserve(std::min<size_t>(num_nodes / 8 + 20, 1 << 12));
  first_of_op_.reserve(std::min<size_t>(num_nodes, 100));
}

absl::Status NodeReader::Count(int64_t parts) {
  if (parts > parts_left_) {
    return LimitExceeded("the file stands for over ", kMaxExpansion,
                         " more nodes, inputs and outputs than it has bytes");
  }
  parts_left_ -= parts;
  return absl::OkStatus();
}

absl::StatusOr<const Node*> NodeReader::Add(const NodeDefView& def, Graph& graph,
                                            Bindings& bindings) {
  const Operation* uncached = nullptr;
  const Operation*& cached =
      IsWorthCaching(def) ? operations_[OperationKey{def.op, def.attr_fields}] : uncached;
  const Operation* operation = cached;
  if (operation == nullptr) {
    const int uses = bindings.uses;
    absl::StatusOr<const Operation*> read = ReadOperation(def, graph.module(), bindings);
    if (read.ok() && LacksType(**read)) read = InvalidArgument("DT_INVALID is not a tensor's type");
    if (!read.ok()) return WithContext(read.status(), "node '", def.name, "' (", def.op, ")");
    operation = *read;
    if (bindings.uses == uses) cached = operation;
  }
  const int64_t ports =
      std::ssize(operation->input_types()) + std::ssize(operation->output_types());
  GRAFT_RETURN_IF_ERROR(WithContext(Count(1 + ports), "node '", def.name, "' (", def.op, ")"));
  const Node* node = &graph.AddNode(def.name, *operation);
  if (!def.device.empty()) graph.SetDevice(*node, def.device);
  if (!def.extra_fields.empty()) {
    graph.SetExtraFields(*node, OnlyExtraFields(def.extra_fields, graph.module()));
  }
  return node;
}

absl::StatusOr<const Operation*> NodeReader::ReadOperation(const NodeDefView& def, Module& module,
                                                           Bindings& bindings) {
  std::vector<Attr> read;
  GRAFT_RETURN_IF_ERROR(ReadAttrs(def.attr_fields, kAttrTag, bindings, read));
  AttrList attrs(std::move(read));
  if (producer_version_ <= kLastVersionWithoutScalarPlaceholders && def.op == "Placeholder") {
    ModernizePlaceholder(attrs);
  }
  const Operation*& first = first_of_op_[def.op];
  if (first != nullptr) return module.MakeOperation(*first, std::move(attrs));
  if (module.FindSignature(def.op) == nullptr) {
    return first = &module.MakeUnknownOperation(def.op, std::move(attrs), 0, 1);
  }
  GRAFT_ASSIGN_OR_RETURN(first, module.MakeOperation(def.op, std::move(attrs)));
  return first;
}

absl::StatusOr<const Operation*> NodeReader::ReadBoundary(const BoundaryDef& def, Module& module,
                                                          Bindings& bindings) {
  const Operation*& cached = boundaries_[def];
  if (cached != nullptr) return cached;
  const int uses = bindings.uses;
  std::vector<Attr> read;
  read.reserve(4);
  GRAFT_RETURN_IF_ERROR(ReadAttrs(
      def.attr_fields, BytesTag(tf::FunctionDef::ArgAttrs::kAttrFieldNumber), bindings, read));
  GRAFT_RETURN_IF_ERROR(AddHandleData(def.handle_fields, read));
  AttrList attrs(std::move(read));
  if (def.resource_id) attrs.Set(kResourceIdAttr, int64_t{*def.resource_id});
  attrs.Set("T", def.type);
  attrs.Set("index", def.index);
  GRAFT_ASSIGN_OR_RETURN(const Operation* operation,
                         module.MakeOperation(def.op, std::move(attrs)));
  if (bindings.uses == uses) cached = operation;
  return operation;
}

absl::Status NodeReader::ReadAttrs(std::string_view message, uint32_t tag, Bindings& bindings,
                                   std::vector<Attr>& attrs) {
  entries_.clear();
  FieldReader fields(message);
  while (fields.Next()) {
    if (fields.tag() == tag && !entries_.emplace_back().Read(fields.bytes())) return CorruptData();
  }
  GRAFT_RETURN_IF_ERROR(fields.status());
  // Views are cheaper to sort than the attributes are, which AttrList then finds in order.
  std::ranges::sort(entries_, [](const MapEntry& a, const MapEntry& b) { return Precedes(a, b); });
  attrs.reserve(attrs.size() + entries_.size());
  for (const MapEntry& entry : entries_) {
    Attr& attr = attrs.emplace_back();
    attr.name.append(entry.key);
    if (const absl::Status status = ReadValue(entry.value, bindings, attr.value); !status.ok()) {
      return WithContext(status, "attribute '", entry.key, "'");
    }
  }
  return absl::OkStatus();
}

absl::Status NodeReader::ReadValue(std::string_view encoding, Bindings& bindings,
                                   AttrValue& value) {
  FieldReader only(encoding);
  const bool has_one_field = only.Next() && only.at_end();
  if (has_one_field) {
    // A tensor must be viewed in place, and a number is not worth a lookup.
    if (only.tag() == BytesTag(tf::AttrValue::kTensorFieldNumber)) {
      GRAFT_ASSIGN_OR_RETURN(value, DecodeTensor(only.bytes(), owner_));
    } else {
      value = AsNumber(only);
    }
    if (value.has_value()) return absl::OkStatus();
  }
  AttrValue& cached = values_[encoding];
  if (cached.has_value()) {
    value = cached;
    return absl::OkStatus();
  }
  if (has_one_field && only.tag() == BytesTag(tf::AttrValue::kSFieldNumber)) {
    value = cached = only.bytes();
    return absl::OkStatus();
  }
  scratch_.Clear();
  GRAFT_RETURN_IF_ERROR(MergeBinary(encoding, scratch_));
  const int uses = bindings.uses;
  GRAFT_ASSIGN_OR_RETURN(value, DecodeAttrValue(scratch_, bindings));
  if (bindings.uses == uses) cached = value;
  return absl::OkStatus();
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

absl::Status FitInputs(Graph& graph, const Node& node, size_t count) {
  if (count == static_cast<size_t>(node.num_inputs())) return absl::OkStatus();
  if (node.op() != Op::kUnknown) {
    return InvalidArgument("node '", node.name(), "' (", node.op_name(), ") takes ",
                           node.num_inputs(), node.num_inputs() == 1 ? " input" : " inputs",
                           ", but is given ", count);
  }
  if (count > kMaxInputs) {
    return LimitExceeded("node '", node.name(), "' has more than ", kMaxInputs, " inputs");
  }
  graph.SetOperation(node, graph.module().MakeUnknownOperation(node.op_name(), node.attrs(), count,
                                                               node.num_outputs()));
  return absl::OkStatus();
}

}  // namespace graft::io
