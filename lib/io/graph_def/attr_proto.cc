#include "io/graph_def/attr_proto.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "graft/io/file.h"
#include "graft/ir/limits.h"
#include "graft/support/status.h"
#include "io/graph_def/tensor_proto.h"

namespace graft::io {
namespace {

using List = tf::AttrValue::ListValue;

bool IsKnownType(int number) { return number == 0 || DataTypeFromNumber(number).has_value(); }

absl::StatusOr<Tensor> DecodeTensorMessage(const tf::TensorProto& tensor) {
  const SharedBytes encoding = SharedBytes::Own(tensor.SerializeAsString());
  return DecodeTensor(encoding.bytes, encoding.owner);
}

absl::StatusOr<AttrValue> DecodeValue(const tf::AttrValue& value, Bindings& bindings, int depth);

absl::StatusOr<FunctionRef> DecodeFunction(const tf::NameAttrList& function, Bindings& bindings,
                                           int depth) {
  if (depth >= kMaxAttrDepth) {
    return LimitExceeded("function attributes are nested more than ", kMaxAttrDepth, " deep");
  }
  std::vector<Attr> attrs;
  for (const tf::AttrEntry& entry : function.attr()) {
    GRAFT_ASSIGN_OR_RETURN(AttrValue value, DecodeValue(entry.value(), bindings, depth + 1));
    attrs.push_back({entry.key(), std::move(value)});
  }
  return FunctionRef{function.name(), AttrList(std::move(attrs))};
}

template <typename T, typename Items, typename Decode>
absl::StatusOr<AttrValue> DecodeEach(const Items& items, Decode decode) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const auto& item : items) {
    GRAFT_ASSIGN_OR_RETURN(values.emplace_back(), decode(item));
  }
  return AttrValue(std::move(values));
}

template <typename T, typename Items>
AttrValue CopyEach(const Items& items) {
  return std::vector<T>(items.begin(), items.end());
}

// False if it mixes kinds or names a type that graft does not know.
bool IsReadable(const List& list) {
  const int sizes[] = {list.s_size(),    list.i_size(),     list.f_size(),      list.b_size(),
                       list.type_size(), list.shape_size(), list.tensor_size(), list.func_size()};
  return std::ranges::count(sizes, 0) >= std::ssize(sizes) - 1 &&
         std::all_of(list.type().begin(), list.type().end(), IsKnownType);
}

absl::StatusOr<AttrValue> DecodeList(const List& list, Bindings& bindings, int depth) {
  if (list.s_size() > 0) return CopyEach<std::string>(list.s());
  if (list.i_size() > 0) return CopyEach<int64_t>(list.i());
  if (list.f_size() > 0) return CopyEach<float>(list.f());
  if (list.b_size() > 0) return CopyEach<bool>(list.b());
  if (list.type_size() > 0) return DecodeEach<DataType>(list.type(), DecodeType);
  if (list.shape_size() > 0) return DecodeEach<ShapeSpec>(list.shape(), DecodeShape);
  if (list.tensor_size() > 0) return DecodeEach<Tensor>(list.tensor(), DecodeTensorMessage);
  if (list.func_size() == 0) return AttrValue::EmptyList();
  return DecodeEach<FunctionRef>(list.func(), [&](const tf::NameAttrList& function) {
    return DecodeFunction(function, bindings, depth);
  });
}

absl::StatusOr<AttrValue> Substitute(std::string_view placeholder, Bindings& bindings) {
  const AttrValue* value =
      bindings.values != nullptr ? bindings.values->Find(placeholder) : nullptr;
  if (value == nullptr) return InvalidArgument("nothing binds the placeholder '", placeholder, "'");
  ++bindings.uses;
  return *value;
}

absl::StatusOr<AttrValue> DecodeValue(const tf::AttrValue& value, Bindings& bindings, int depth) {
  switch (value.value_case()) {
    case tf::AttrValue::kS:
      return AttrValue(value.s());
    case tf::AttrValue::kI:
      return AttrValue(int64_t{value.i()});
    case tf::AttrValue::kF:
      return AttrValue(value.f());
    case tf::AttrValue::kB:
      return AttrValue(value.b());
    case tf::AttrValue::kType:
      if (!IsKnownType(value.type())) break;
      return AttrValue(static_cast<DataType>(value.type()));
    case tf::AttrValue::kShape:
      return DecodeShape(value.shape());
    case tf::AttrValue::kTensor:
      return DecodeTensorMessage(value.tensor());
    case tf::AttrValue::kFunc:
      return DecodeFunction(value.func(), bindings, depth);
    case tf::AttrValue::kList:
      if (!IsReadable(value.list())) break;
      return DecodeList(value.list(), bindings, depth);
    case tf::AttrValue::kPlaceholder:
      return Substitute(value.placeholder(), bindings);
    case tf::AttrValue::VALUE_NOT_SET:
      break;
  }
  return AttrValue::Opaque(value.SerializeAsString());
}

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

absl::StatusOr<DataType> DecodeType(int number) {
  if (!IsKnownType(number)) return InvalidArgument("no dtype has the number ", number);
  return static_cast<DataType>(number);
}

absl::StatusOr<ShapeSpec> DecodeShape(const tf::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return ShapeSpec();
  if (shape.dim_size() > kMaxRank) {
    return LimitExceeded("a shape has rank ", shape.dim_size(), ", and the limit is ", kMaxRank);
  }
  std::vector<DimSpec> dims;
  dims.reserve(shape.dim_size());
  for (const tf::TensorShapeProto::Dim& dim : shape.dim()) {
    // Grappler leaves other negative sizes behind, as its names for unknown ones.
    dims.emplace_back(std::max<int64_t>(dim.size(), -1), dim.name());
  }
  return ShapeSpec(std::move(dims));
}

void EncodeShape(const ShapeSpec& shape, tf::TensorShapeProto& out) {
  out.set_unknown_rank(!shape.has_rank());
  for (const DimSpec& dim : shape.dims()) {
    tf::TensorShapeProto::Dim* added = out.add_dim();
    added->set_size(dim.size);
    if (!dim.name.empty()) added->set_name(dim.name);
  }
}

absl::StatusOr<AttrValue> DecodeAttrValue(const tf::AttrValue& value, Bindings& bindings) {
  return DecodeValue(value, bindings, 0);
}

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
