#include "io/graph_def/attr_reader.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "graft/io/file.h"
#include "graft/ir/limits.h"
#include "graft/proto/graph.pb.h"
#include "graft/support/status.h"
#include "io/graph_def/tensor_proto.h"
#include "io/graph_def/type_proto.h"

namespace graft::io {
namespace {

using internal::NamePrecedes;
using ValueProto = tf::AttrValue;
using ListProto = tf::AttrValue::ListValue;

// No value unless this field of an AttrValue is an int, a float, a bool or a known type.
[[gnu::always_inline]] inline AttrValue AsNumber(const FieldReader& field) {
  switch (field.tag()) {
    case VarintTag(ValueProto::kIFieldNumber):
      return static_cast<int64_t>(field.varint());
    case Fixed32Tag(ValueProto::kFFieldNumber): {
      float value = 0;
      std::memcpy(&value, field.bytes().data(), sizeof(value));
      return value;
    }
    case VarintTag(ValueProto::kBFieldNumber):
      return field.varint() != 0;
    case VarintTag(ValueProto::kTypeFieldNumber):
      if (const auto type = DataTypeFromNumber(static_cast<int>(field.varint()))) return *type;
      return {};
    default:
      return {};
  }
}

// The field of a ListValue that a tag adds items to, or 0. Numbers may come packed or one by one.
int ItemField(uint32_t tag) {
  switch (tag) {
    case VarintTag(ListProto::kIFieldNumber):
    case Fixed32Tag(ListProto::kFFieldNumber):
    case VarintTag(ListProto::kBFieldNumber):
    case VarintTag(ListProto::kTypeFieldNumber):
      return FieldNumber(tag);
    default:
      const bool is_known =
          tag >= BytesTag(ListProto::kSFieldNumber) && tag <= BytesTag(ListProto::kFuncFieldNumber);
      return is_known && tag == BytesTag(FieldNumber(tag)) ? FieldNumber(tag) : 0;
  }
}

bool IsEmptyPack(const FieldReader& field) {
  const int number = FieldNumber(field.tag());
  return field.bytes().empty() && number >= ListProto::kIFieldNumber &&
         number <= ListProto::kTypeFieldNumber;
}

// The fields of a list, each of which holds one item or a pack of numbers.
using Parts = absl::InlinedVector<std::string_view, 16>;

template <typename T, typename Convert>
absl::StatusOr<AttrValue> DecodeVarints(const Parts& parts, Convert convert) {
  std::vector<T> items;
  items.reserve(std::max(parts.size(), parts[0].size()));
  for (std::string_view part : parts) {
    while (!part.empty()) {
      const std::optional<uint64_t> varint = TakeVarint(part);
      if (!varint) return CorruptData();
      const std::optional<T> item = convert(*varint);
      if (!item) return AttrValue();
      items.push_back(*item);
    }
  }
  return AttrValue(std::move(items));
}

absl::StatusOr<AttrValue> DecodeFloats(const Parts& parts) {
  std::vector<float> items;
  for (const std::string_view part : parts) {
    if (part.size() % sizeof(float) != 0) return CorruptData();
    const size_t start = items.size();
    items.resize(start + (part.size() / sizeof(float)));
    std::memcpy(&items[start], part.data(), part.size());
  }
  return AttrValue(std::move(items));
}

template <typename T, typename Decode>
absl::StatusOr<AttrValue> DecodeEach(const Parts& parts, Decode decode) {
  std::vector<T> items;
  items.reserve(parts.size());
  for (const std::string_view part : parts) {
    GRAFT_ASSIGN_OR_RETURN(items.emplace_back(), decode(part));
  }
  return AttrValue(std::move(items));
}

// Its private functions, like those above, give no value for what graft cannot read.
class ValueDecoder {
 public:
  ValueDecoder(const std::shared_ptr<const void>& owner, Bindings& bindings, int depth)
      : owner_(owner), bindings_(bindings), depth_(depth) {}

  absl::StatusOr<AttrValue> Decode(std::string_view encoding) {
    FieldReader field(encoding);
    if (!field.Next() || !field.at_end()) return DecodeIrregular(encoding);
    absl::StatusOr<AttrValue> value = DecodeField(field);
    if (value.ok() && !value->has_value()) value = DecodeIrregular(encoding);
    return value;
  }

 private:
  // Protobuf settles which of several fields counts, and writes that one first.
  absl::StatusOr<AttrValue> DecodeIrregular(std::string_view encoding) {
    ValueProto message;
    GRAFT_RETURN_IF_ERROR(MergeBinary(encoding, message));
    const SharedBytes regular = SharedBytes::Own(message.SerializeAsString());
    if (FieldReader field(regular.bytes); field.Next()) {
      GRAFT_ASSIGN_OR_RETURN(AttrValue value,
                             ValueDecoder(regular.owner, bindings_, depth_).DecodeField(field));
      if (value.has_value()) return value;
    }
    return AttrValue::Opaque(std::string(regular.bytes));
  }

  absl::StatusOr<AttrValue> DecodeField(const FieldReader& field) {
    switch (field.tag()) {
      case BytesTag(ValueProto::kListFieldNumber):
        return DecodeList(field.bytes());
      case BytesTag(ValueProto::kSFieldNumber):
        return AttrValue(field.bytes());
      case BytesTag(ValueProto::kShapeFieldNumber):
        return DecodeShape(field.bytes());
      case BytesTag(ValueProto::kTensorFieldNumber):
        return DecodeTensor(field.bytes(), owner_);
      case BytesTag(ValueProto::kPlaceholderFieldNumber):
        return Substitute(field.bytes());
      case BytesTag(ValueProto::kFuncFieldNumber):
        return DecodeFunction(field.bytes());
      default:
        return AsNumber(field);
    }
  }

  absl::StatusOr<AttrValue> Substitute(std::string_view placeholder) {
    const AttrValue* value =
        bindings_.values != nullptr ? bindings_.values->Find(placeholder) : nullptr;
    if (value == nullptr)
      return InvalidArgument("nothing binds the placeholder '", placeholder, "'");
    ++bindings_.uses;
    return *value;
  }

  absl::StatusOr<FunctionRef> DecodeFunction(std::string_view encoding) {
    if (depth_ >= kMaxAttrDepth) {
      return LimitExceeded("function attributes are nested more than ", kMaxAttrDepth, " deep");
    }
    std::string_view name;
    std::vector<Attr> attrs;
    FieldReader fields(encoding);
    while (fields.Next()) {
      if (fields.tag() == BytesTag(tf::NameAttrList::kNameFieldNumber)) name = fields.bytes();
      if (fields.tag() != BytesTag(tf::NameAttrList::kAttrFieldNumber)) continue;
      MapEntry entry;
      if (!entry.Read(fields.bytes())) return CorruptData();
      GRAFT_ASSIGN_OR_RETURN(AttrValue value,
                             ValueDecoder(owner_, bindings_, depth_ + 1).Decode(entry.value));
      attrs.emplace_back(entry.key, std::move(value));
    }
    GRAFT_RETURN_IF_ERROR(fields.status());
    return FunctionRef{std::string(name), AttrList(std::move(attrs))};
  }

  absl::StatusOr<AttrValue> DecodeList(std::string_view encoding) {
    int number = 0;
    Parts parts;
    FieldReader fields(encoding);
    while (fields.Next()) {
      const int field = ItemField(fields.tag());
      if (field == 0 || IsEmptyPack(fields)) continue;
      if (std::exchange(number, field) != field && !parts.empty())
        return AttrValue();  // It mixes kinds.
      parts.push_back(fields.bytes());
    }
    GRAFT_RETURN_IF_ERROR(fields.status());
    switch (number) {
      case ListProto::kSFieldNumber:
        return AttrValue(std::vector<std::string>(parts.begin(), parts.end()));
      case ListProto::kIFieldNumber:
        return DecodeVarints<int64_t>(parts,
                                      [](uint64_t value) { return std::optional<int64_t>(value); });
      case ListProto::kFFieldNumber:
        return DecodeFloats(parts);
      case ListProto::kBFieldNumber:
        return DecodeVarints<bool>(parts, [](uint64_t value) { return std::optional(value != 0); });
      case ListProto::kTypeFieldNumber:
        return DecodeVarints<DataType>(
            parts, [](uint64_t value) { return DataTypeFromNumber(static_cast<int>(value)); });
      case ListProto::kShapeFieldNumber:
        return DecodeEach<ShapeSpec>(parts,
                                     [](std::string_view part) { return DecodeShape(part); });
      case ListProto::kTensorFieldNumber:
        return DecodeEach<Tensor>(
            parts, [&](std::string_view part) { return DecodeTensor(part, owner_); });
      case ListProto::kFuncFieldNumber:
        return DecodeEach<FunctionRef>(parts,
                                       [&](std::string_view part) { return DecodeFunction(part); });
      default:
        return AttrValue::EmptyList();
    }
  }

  const std::shared_ptr<const void>& owner_;
  Bindings& bindings_;
  int depth_;
};

}  // namespace

absl::StatusOr<AttrValue> DecodeAttrValue(std::string_view encoding,
                                          const std::shared_ptr<const void>& owner) {
  Bindings none;
  return ValueDecoder(owner, none, 0).Decode(encoding);
}

AttrReader::AttrReader(std::shared_ptr<const void> owner, size_t expected_values)
    : owner_(std::move(owner)) {
  values_.reserve(expected_values);
  entries_.reserve(16);
}

absl::Status AttrReader::Read(std::string_view message, uint32_t tag, Bindings& bindings,
                              AttrList& attrs) {
  // Views are cheaper to sort than the attributes are, which then reach the list in order.
  const auto precedes = [](const MapEntry& a, const MapEntry& b) {
    return NamePrecedes(a.key, b.key) || (a.key == b.key && a.key.data() < b.key.data());
  };
  bool is_sorted = true;
  entries_.clear();
  FieldReader fields(message);
  while (fields.Next()) {
    if (fields.tag() != tag) continue;
    MapEntry entry;
    if (!entry.Read(fields.bytes())) return CorruptData();
    is_sorted = is_sorted && (entries_.empty() || NamePrecedes(entries_.back().key, entry.key));
    entries_.push_back(entry);
  }
  GRAFT_RETURN_IF_ERROR(fields.status());
  if (!is_sorted) std::ranges::sort(entries_, precedes);
  attrs.Reserve(entries_.size());
  for (const MapEntry& entry : entries_) {
    AttrValue value;
    GRAFT_RETURN_IF_ERROR(
        WithContext(ReadValue(entry.value, bindings, value), "attribute '", entry.key, "'"));
    attrs.Set(entry.key, std::move(value));
  }
  return absl::OkStatus();
}

[[gnu::always_inline]] inline absl::Status AttrReader::ReadValue(std::string_view encoding,
                                                                 Bindings& bindings,
                                                                 AttrValue& value) {
  // A number is not worth a lookup, and hashing a tensor would read weights.
  if (FieldReader only(encoding); only.Next() && only.at_end()) {
    if (only.tag() == BytesTag(ValueProto::kTensorFieldNumber)) {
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
  const int uses = bindings.uses;
  GRAFT_ASSIGN_OR_RETURN(value, ValueDecoder(owner_, bindings, 0).Decode(encoding));
  if (bindings.uses == uses) cached = value;
  return absl::OkStatus();
}

}  // namespace graft::io
