#include "io/graph_def/attr_writer.h"

#include <span>
#include <string>

#include "io/graph_def/tensor_proto.h"
#include "io/graph_def/type_proto.h"

namespace graft::io {
namespace {

void AddFunction(int number, const FunctionRef& function, FieldWriter& out) {
  const FieldWriter::Mark start = out.Open(number);
  out.AddBytes(tf::NameAttrList::kNameFieldNumber, function.name);
  AddAttrs(tf::NameAttrList::kAttrFieldNumber, function.attrs, out);
  out.Close(start);
}

template <typename Numbers>
void AddPacked(int number, const Numbers& items, FieldWriter& out) {
  if (items.empty()) return;
  const FieldWriter::Mark start = out.Open(number);
  for (const auto item : items) out.AppendVarint(static_cast<uint64_t>(item));
  out.Close(start);
}

// Reading a list as another kind gives an empty one, so at most one of these adds anything.
void AddList(const AttrValue& value, FieldWriter& out) {
  using List = tf::AttrValue::ListValue;
  const FieldWriter::Mark start = out.Open(tf::AttrValue::kListFieldNumber);
  for (const std::string& item : value.strings()) out.AddBytes(List::kSFieldNumber, item);
  AddPacked(List::kIFieldNumber, value.integers(), out);
  if (const std::span<const float> reals = value.reals(); !reals.empty()) {
    out.AddBytes(List::kFFieldNumber,
                 {reinterpret_cast<const char*>(reals.data()), reals.size_bytes()});
  }
  AddPacked(List::kBFieldNumber, value.booleans(), out);
  AddPacked(List::kTypeFieldNumber, value.types(), out);
  for (const ShapeSpec& item : value.shapes()) AddShape(List::kShapeFieldNumber, item, out);
  for (const Tensor& item : value.tensors()) AddTensor(List::kTensorFieldNumber, item, out);
  for (const FunctionRef& item : value.functions()) AddFunction(List::kFuncFieldNumber, item, out);
  out.Close(start);
}

void AddValue(const AttrValue& value, FieldWriter& out) {
  switch (value.kind()) {
    case AttrKind::kNone:
      return;
    case AttrKind::kOpaque:
      return out.Append(value.encoding());
    case AttrKind::kInt:
      return out.AddVarint(tf::AttrValue::kIFieldNumber, value.integer());
    case AttrKind::kFloat:
      return out.AddFloat(tf::AttrValue::kFFieldNumber, value.real());
    case AttrKind::kBool:
      return out.AddVarint(tf::AttrValue::kBFieldNumber, value.boolean() ? 1 : 0);
    case AttrKind::kType:
      return out.AddVarint(tf::AttrValue::kTypeFieldNumber, static_cast<int>(value.type()));
    case AttrKind::kString:
      return out.AddBytes(tf::AttrValue::kSFieldNumber, value.string());
    case AttrKind::kShape:
      return AddShape(tf::AttrValue::kShapeFieldNumber, value.shape(), out);
    case AttrKind::kTensor:
      return AddTensor(tf::AttrValue::kTensorFieldNumber, value.tensor(), out);
    case AttrKind::kFunction:
      return AddFunction(tf::AttrValue::kFuncFieldNumber, value.function(), out);
    default:
      return AddList(value, out);
  }
}

}  // namespace

void AddAttrs(int number, const AttrList& attrs, FieldWriter& out) {
  for (const Attr& attr : attrs) {
    const FieldWriter::Mark entry = out.Open(number);
    out.AddBytes(tf::AttrEntry::kKeyFieldNumber, attr.name);
    const FieldWriter::Mark value = out.Open(tf::AttrEntry::kValueFieldNumber);
    AddValue(attr.value, out);
    out.Close(value);
    out.Close(entry);
  }
}

}  // namespace graft::io
