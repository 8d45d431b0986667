#include "io/graph_def/attr_writer.h"

#include <string>

#include "io/graph_def/tensor_proto.h"
#include "io/graph_def/type_proto.h"

namespace graft::io {
namespace {

using List = tf::AttrValue::ListValue;

FieldWriter EncodeFunction(const FunctionRef& function) {
  FieldWriter out;
  out.AddBytes(tf::NameAttrList::kNameFieldNumber, function.name);
  AddAttrs(tf::NameAttrList::kAttrFieldNumber, function.attrs, out);
  return out;
}

// Reading a list as another kind gives an empty one, so at most one of these loops runs.
FieldWriter EncodeList(const AttrValue& value) {
  List list;
  for (const std::string& item : value.strings()) list.add_s(item);
  for (const int64_t item : value.integers()) list.add_i(item);
  for (const float item : value.reals()) list.add_f(item);
  for (const bool item : value.booleans()) list.add_b(item);
  for (const DataType item : value.types()) list.add_type(static_cast<tf::DataType>(item));
  for (const ShapeSpec& item : value.shapes()) EncodeShape(item, *list.add_shape());
  FieldWriter out;
  out.Append(list.SerializeAsString());
  for (const Tensor& item : value.tensors()) {
    out.AddMessage(List::kTensorFieldNumber, EncodeTensor(item));
  }
  for (const FunctionRef& item : value.functions()) {
    out.AddMessage(List::kFuncFieldNumber, EncodeFunction(item));
  }
  return out;
}

void EncodeValue(const AttrValue& value, FieldWriter& out) {
  tf::AttrValue message;
  switch (value.kind()) {
    case AttrKind::kNone:
      return;
    case AttrKind::kOpaque:
      return out.Append(value.encoding());
    case AttrKind::kInt:
      return out.AddVarint(tf::AttrValue::kIFieldNumber, value.integer());
    case AttrKind::kBool:
      return out.AddVarint(tf::AttrValue::kBFieldNumber, value.boolean() ? 1 : 0);
    case AttrKind::kType:
      return out.AddVarint(tf::AttrValue::kTypeFieldNumber, static_cast<int>(value.type()));
    case AttrKind::kString:
      return out.AddBytes(tf::AttrValue::kSFieldNumber, value.string());
    case AttrKind::kTensor:
      return out.AddMessage(tf::AttrValue::kTensorFieldNumber, EncodeTensor(value.tensor()));
    case AttrKind::kFunction:
      return out.AddMessage(tf::AttrValue::kFuncFieldNumber, EncodeFunction(value.function()));
    case AttrKind::kFloat:
      message.set_f(value.real());
      return out.Append(message.SerializeAsString());
    case AttrKind::kShape:
      EncodeShape(value.shape(), *message.mutable_shape());
      return out.Append(message.SerializeAsString());
    default:
      return out.AddMessage(tf::AttrValue::kListFieldNumber, EncodeList(value));
  }
}

}  // namespace

void AddAttrs(int number, const AttrList& attrs, FieldWriter& out) {
  FieldWriter entry;
  FieldWriter value;
  for (const Attr& attr : attrs) {
    value.Clear();
    EncodeValue(attr.value, value);
    entry.Clear();
    entry.AddBytes(tf::AttrEntry::kKeyFieldNumber, attr.name);
    entry.AddMessage(tf::AttrEntry::kValueFieldNumber, value);
    out.AddMessage(number, entry);
  }
}

}  // namespace graft::io
