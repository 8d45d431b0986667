#include "io/graph_def/op_def.h"

#include <utility>
#include <vector>

#include "graft/io/graph_def.h"
#include "graft/support/status.h"
#include "io/graph_def/attr_reader.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/formats.h"
#include "io/graph_def/type_proto.h"

namespace graft::io {
namespace {

absl::Status AddArgument(std::string_view encoding, std::vector<ArgSignature>& arguments) {
  ArgDefView def;
  GRAFT_RETURN_IF_ERROR(def.Read(encoding));
  ArgSignature& argument = arguments.emplace_back();
  argument.name = def.name;
  argument.type = WithoutRef(def.type);
  argument.is_ref = def.is_ref || IsRef(def.type);
  if (!def.type_list_attr.empty()) argument.type_attr = def.type_list_attr;
  if (!def.type_attr.empty()) argument.type_attr = def.type_attr;
  if (!def.number_attr.empty()) argument.length_attr = def.number_attr;
  return absl::OkStatus();
}

absl::StatusOr<AttrKind> ParseKind(std::string_view name) {
  for (auto kind = AttrKind::kInt; kind <= AttrKind::kFunctions;
       kind = static_cast<AttrKind>(static_cast<int>(kind) + 1)) {
    if (ToString(kind) == name) return kind;
  }
  return InvalidArgument("no attribute has the type '", name, "'");
}

absl::StatusOr<AttrValue> DecodeMessage(const tf::AttrValue& value) {
  const SharedBytes encoding = SharedBytes::Own(value.SerializeAsString());
  return DecodeAttrValue(encoding.bytes, encoding.owner);
}

absl::StatusOr<AttrSignature> DecodeAttr(const tf::OpDef::AttrDef& attr) {
  AttrSignature signature{.name = attr.name()};
  GRAFT_ASSIGN_OR_RETURN(signature.kind, ParseKind(attr.type()));
  if (attr.has_default_value()) {
    GRAFT_ASSIGN_OR_RETURN(signature.default_value, DecodeMessage(attr.default_value()));
  }
  GRAFT_ASSIGN_OR_RETURN(AttrValue allowed, DecodeMessage(attr.allowed_values()));
  if (allowed.list_size() > 0) signature.allowed = std::move(allowed);
  if (attr.has_minimum()) signature.minimum = attr.minimum();
  return signature;
}

absl::Status ParseOpList(std::string_view bytes, OpRegistry& registry) {
  tf::OpList list;
  GRAFT_RETURN_IF_ERROR(ParseMessage(bytes, list));
  if (list.op_size() == 0) return InvalidArgument("this is not an OpList: it has no `op`");
  OpRegistry extended = registry;
  for (const tf::OpDef& op : list.op()) GRAFT_RETURN_IF_ERROR(RegisterOp(op, extended));
  registry = std::move(extended);
  return absl::OkStatus();
}

}  // namespace

absl::Status ArgDefView::Read(std::string_view encoding) {
  using ArgDef = tf::OpDef::ArgDef;
  int type_number = 0;
  FieldReader fields(encoding);
  while (fields.Next()) {
    const uint32_t tag = fields.tag();
    if (tag == BytesTag(ArgDef::kNameFieldNumber)) name = fields.bytes();
    if (tag == VarintTag(ArgDef::kTypeFieldNumber)) type_number = static_cast<int>(fields.varint());
    if (tag == BytesTag(ArgDef::kTypeAttrFieldNumber)) type_attr = fields.bytes();
    if (tag == BytesTag(ArgDef::kNumberAttrFieldNumber)) number_attr = fields.bytes();
    if (tag == BytesTag(ArgDef::kTypeListAttrFieldNumber)) type_list_attr = fields.bytes();
    if (tag == BytesTag(ArgDef::kHandleDataFieldNumber)) fields.Extend(handle_fields);
    if (tag == VarintTag(ArgDef::kIsRefFieldNumber)) is_ref = fields.varint() != 0;
  }
  GRAFT_RETURN_IF_ERROR(fields.status());
  GRAFT_ASSIGN_OR_RETURN(type, DecodeType(type_number));
  return absl::OkStatus();
}

absl::Status MergeSignature(std::string_view op_def, OpSignature& signature) {
  constexpr uint32_t kInputTag = BytesTag(tf::OpDef::kInputArgFieldNumber);
  constexpr uint32_t kOutputTag = BytesTag(tf::OpDef::kOutputArgFieldNumber);
  signature.inputs.reserve(CountFields(op_def, kInputTag));
  signature.outputs.reserve(CountFields(op_def, kOutputTag));
  FieldReader fields(op_def);
  while (fields.Next()) {
    if (fields.tag() == BytesTag(tf::OpDef::kNameFieldNumber)) {
      signature.name = fields.bytes();
    } else if (fields.tag() == kInputTag) {
      GRAFT_RETURN_IF_ERROR(AddArgument(fields.bytes(), signature.inputs));
    } else if (fields.tag() == kOutputTag) {
      GRAFT_RETURN_IF_ERROR(AddArgument(fields.bytes(), signature.outputs));
    } else if (fields.tag() == BytesTag(tf::OpDef::kAttrFieldNumber)) {
      tf::OpDef::AttrDef attr;
      GRAFT_RETURN_IF_ERROR(MergeBinary(fields.bytes(), attr));
      GRAFT_ASSIGN_OR_RETURN(signature.attrs.emplace_back(),
                             WithContext(DecodeAttr(attr), "attribute '", attr.name(), "'"));
    } else if (fields.tag() == VarintTag(tf::OpDef::kIsStatefulFieldNumber)) {
      signature.is_stateful = fields.varint() != 0;
    } else if (fields.tag() == VarintTag(tf::OpDef::kIsCommutativeFieldNumber)) {
      signature.is_commutative = fields.varint() != 0;
    }
  }
  return fields.status();
}

absl::Status RegisterOp(const tf::OpDef& op, OpRegistry& registry) {
  if (FindBuiltinOp(op.name()) != Op::kUnknown) return absl::OkStatus();
  OpSignature signature;
  GRAFT_RETURN_IF_ERROR(
      WithContext(MergeSignature(op.SerializeAsString(), signature), "op '", op.name(), "'"));
  return registry.Add(std::move(signature));
}

}  // namespace graft::io

namespace graft {

absl::Status LoadOpList(const std::string& path, OpRegistry& registry) {
  GRAFT_ASSIGN_OR_RETURN(const SharedBytes file, io::ReadNonEmptyFile(path));
  return WithContext(io::ParseOpList(file.bytes, registry), path);
}

}  // namespace graft
