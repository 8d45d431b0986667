#include "graft/ir/attributes.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/strings.h"

namespace graft {
namespace {

using internal::NamePrecedes;

size_t HashOf(const ShapeSpec& shape) {
  size_t hash = shape.rank();
  for (const DimSpec& dim : shape.dims()) hash = absl::HashOf(hash, dim.size);
  return hash;
}

size_t HashOf(const Tensor& tensor) {
  size_t hash = absl::HashOf(static_cast<size_t>(tensor.dtype()), tensor.num_elements());
  // By element rather than by storage, since equal tensors may be stored differently.
  const int64_t sampled = std::min<int64_t>(tensor.num_elements(), 8);
  const DataType dtype = tensor.dtype();
  for (int64_t i = 0; i < sampled; ++i) {
    if (dtype == DataType::kString) {
      hash = absl::HashOf(hash, TextHash()(tensor.GetString(i).substr(0, 64)));
    } else if (IsInteger(dtype) || IsFloating(dtype)) {
      hash = absl::HashOf(hash, std::bit_cast<uint64_t>(tensor.GetReal(i)));
    }
  }
  return hash;
}

auto PlaceOf(std::vector<Attr>& attrs, std::string_view name) {
  return std::ranges::lower_bound(attrs, name, NamePrecedes, &Attr::name);
}

}  // namespace

template <typename T>
AttrValue::AttrValue(AttrKind kind, T& value)
    : held_(std::make_shared<const T>(std::move(value))), kind_(kind) {}

template <typename T>
void AttrValue::HoldList(AttrKind kind, std::vector<T>& values) {
  kind_ = values.empty() ? AttrKind::kEmptyList : kind;
  scalar_ = std::ssize(values);
  if (!values.empty()) held_ = std::make_shared<const std::vector<T>>(std::move(values));
}

AttrValue::AttrValue(float value)
    : scalar_(std::bit_cast<uint32_t>(value)), kind_(AttrKind::kFloat) {}
AttrValue::AttrValue(std::string value) : AttrValue(AttrKind::kString, value) {}
AttrValue::AttrValue(ShapeSpec value) : AttrValue(AttrKind::kShape, value) {}
AttrValue::AttrValue(Tensor value) : AttrValue(AttrKind::kTensor, value) {}
AttrValue::AttrValue(FunctionRef value) : AttrValue(AttrKind::kFunction, value) {}
AttrValue::AttrValue(std::vector<int64_t> values) { HoldList(AttrKind::kInts, values); }
AttrValue::AttrValue(std::vector<float> values) { HoldList(AttrKind::kFloats, values); }
AttrValue::AttrValue(std::vector<bool> values) { HoldList(AttrKind::kBools, values); }
AttrValue::AttrValue(std::vector<DataType> values) { HoldList(AttrKind::kTypes, values); }
AttrValue::AttrValue(std::vector<std::string> values) { HoldList(AttrKind::kStrings, values); }
AttrValue::AttrValue(std::vector<ShapeSpec> values) { HoldList(AttrKind::kShapes, values); }
AttrValue::AttrValue(std::vector<Tensor> values) { HoldList(AttrKind::kTensors, values); }
AttrValue::AttrValue(std::vector<FunctionRef> values) { HoldList(AttrKind::kFunctions, values); }

AttrValue AttrValue::EmptyList() { return std::vector<int64_t>(); }

AttrValue AttrValue::Opaque(std::string encoding) { return {AttrKind::kOpaque, encoding}; }

float AttrValue::real() const {
  return kind_ == AttrKind::kFloat ? std::bit_cast<float>(static_cast<uint32_t>(scalar_)) : 0;
}

bool AttrValue::operator==(const AttrValue& other) const {
  if (kind_ != other.kind_ || scalar_ != other.scalar_) return false;
  if (held_ == other.held_) return true;
  switch (kind_) {
    case AttrKind::kString:
      return string() == other.string();
    case AttrKind::kShape:
      return shape() == other.shape();
    case AttrKind::kTensor:
      return tensor() == other.tensor();
    case AttrKind::kInts:
      return std::ranges::equal(integers(), other.integers());
    case AttrKind::kFloats:
      return std::ranges::equal(std::as_bytes(reals()), std::as_bytes(other.reals()));
    case AttrKind::kBools:
      return booleans() == other.booleans();
    case AttrKind::kTypes:
      return std::ranges::equal(types(), other.types());
    case AttrKind::kStrings:
      return std::ranges::equal(strings(), other.strings());
    case AttrKind::kShapes:
      return std::ranges::equal(shapes(), other.shapes());
    case AttrKind::kTensors:
      return std::ranges::equal(tensors(), other.tensors());
    case AttrKind::kFunction:
    case AttrKind::kFunctions:
      return std::ranges::equal(functions(), other.functions());
    default:
      return encoding() == other.encoding();
  }
}

size_t AttrValue::Hash() const {
  size_t hash = absl::HashOf((static_cast<size_t>(scalar_) << 8) + static_cast<size_t>(kind_));
  switch (kind_) {
    case AttrKind::kString:
      return TextHash()(string());
    case AttrKind::kOpaque:
      return TextHash()(encoding());
    case AttrKind::kShape:
      return HashOf(shape());
    case AttrKind::kTensor:
      return HashOf(tensor());
    case AttrKind::kInts:
      for (const int64_t value : integers()) hash = absl::HashOf(hash, value);
      return hash;
    case AttrKind::kFloats:
      for (const float value : reals()) hash = absl::HashOf(hash, std::bit_cast<uint32_t>(value));
      return hash;
    case AttrKind::kTypes:
      for (const DataType value : types()) hash = absl::HashOf(hash, static_cast<size_t>(value));
      return hash;
    case AttrKind::kStrings:
      for (const std::string& value : strings()) hash = absl::HashOf(hash, TextHash()(value));
      return hash;
    case AttrKind::kShapes:
      for (const ShapeSpec& value : shapes()) hash = absl::HashOf(hash, HashOf(value));
      return hash;
    case AttrKind::kFunction:
    case AttrKind::kFunctions:
      for (const FunctionRef& value : functions()) {
        hash = absl::HashOf(absl::HashOf(hash, TextHash()(value.name)), value.attrs.Hash());
      }
      return hash;
    default:
      return hash;
  }
}

AttrList::AttrList(std::vector<Attr> attrs) : attrs_(std::move(attrs)) {
  const auto out_of_order = [](const Attr& a, const Attr& b) {
    return !NamePrecedes(a.name, b.name);
  };
  if (std::ranges::adjacent_find(attrs_, out_of_order) == attrs_.end()) return;
  // Reversed, so that the stable sort puts the last of a name first, where unique() keeps it.
  std::ranges::reverse(attrs_);
  std::ranges::stable_sort(attrs_, {}, &Attr::name);
  attrs_.erase(std::ranges::unique(attrs_, {}, &Attr::name).begin(), attrs_.end());
}

const AttrValue& AttrList::Get(std::string_view name) const {
  static const AttrValue* const kNone = new AttrValue();
  const AttrValue* value = Find(name);
  return value != nullptr ? *value : *kNone;
}

void AttrList::SetBeforeEnd(std::string_view name, AttrValue value) {
  const auto place = PlaceOf(attrs_, name);
  if (place->name == name) {
    place->value = std::move(value);
  } else {
    attrs_.emplace(place, name, std::move(value));
  }
}

void AttrList::Erase(std::string_view name) {
  const auto place = PlaceOf(attrs_, name);
  if (place != attrs_.end() && place->name == name) attrs_.erase(place);
}

size_t AttrList::Hash() const {
  size_t hash = attrs_.size();
  for (const Attr& attr : attrs_) hash = absl::HashOf(hash + attr.name.size() + attr.value.Hash());
  return hash;
}

}  // namespace graft
