#include "io/graph_def/op_def.h"

#include <utility>

#include "graft/io/graph_def.h"
#include "graft/support/status.h"
#include "io/graph_def/attr_proto.h"
#include "io/graph_def/formats.h"

namespace graft::io {
namespace {

absl::StatusOr<ArgSignature> DecodeArgument(const tf::OpDef::ArgDef& argument) {
  GRAFT_ASSIGN_OR_RETURN(const DataType type, DecodeType(argument.type()));
  return ArgSignature{
      .name = argument.name(),
      .type = WithoutRef(type),
      .type_attr = argument.type_attr().empty() ? argument.type_list_attr() : argument.type_attr(),
      .length_attr = argument.number_attr(),
      .is_ref = argument.is_ref() || IsRef(type)};
}

absl::StatusOr<AttrKind> ParseKind(std::string_view name) {
  for (auto kind = AttrKind::kInt; kind <= AttrKind::kFunctions;
       kind = static_cast<AttrKind>(static_cast<int>(kind) + 1)) {
    if (ToString(kind) == name) return kind;
  }
  return InvalidArgument("no attribute has the type '", name, "'");
}

absl::StatusOr<AttrSignature> DecodeAttr(const tf::OpDef::AttrDef& attr) {
  AttrSignature signature{.name = attr.name()};
  GRAFT_ASSIGN_OR_RETURN(signature.kind, ParseKind(attr.type()));
  Bindings none;
  if (attr.has_default_value()) {
    GRAFT_ASSIGN_OR_RETURN(signature.default_value, DecodeAttrValue(attr.default_value(), none));
  }
  GRAFT_ASSIGN_OR_RETURN(AttrValue allowed, DecodeAttrValue(attr.allowed_values(), none));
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

absl::StatusOr<OpSignature> DecodeSignature(const tf::OpDef& op) {
  OpSignature signature{
      .name = op.name(), .is_stateful = op.is_stateful(), .is_commutative = op.is_commutative()};
  signature.inputs.reserve(op.input_arg_size());
  for (const tf::OpDef::ArgDef& input : op.input_arg()) {
    GRAFT_ASSIGN_OR_RETURN(signature.inputs.emplace_back(), DecodeArgument(input));
  }
  signature.outputs.reserve(op.output_arg_size());
  for (const tf::OpDef::ArgDef& output : op.output_arg()) {
    GRAFT_ASSIGN_OR_RETURN(signature.outputs.emplace_back(), DecodeArgument(output));
  }
  for (const tf::OpDef::AttrDef& attr : op.attr()) {
    GRAFT_ASSIGN_OR_RETURN(signature.attrs.emplace_back(),
                           WithContext(DecodeAttr(attr), "attribute '", attr.name(), "'"));
  }
  return signature;
}

absl::Status RegisterOp(const tf::OpDef& op, OpRegistry& registry) {
  if (FindBuiltinOp(op.name()) != Op::kUnknown) return absl::OkStatus();
  GRAFT_ASSIGN_OR_RETURN(OpSignature signature,
                         WithContext(DecodeSignature(op), "op '", op.name(), "'"));
  return registry.Add(std::move(signature));
}

}  // namespace graft::io

namespace graft {

absl::Status LoadOpList(const std::string& path, OpRegistry& registry) {
  GRAFT_ASSIGN_OR_RETURN(const SharedBytes file, io::ReadNonEmptyFile(path));
  return WithContext(io::ParseOpList(file.bytes, registry), path);
}

}  // namespace graft
