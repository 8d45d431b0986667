// Typed attribute values, and named lists of them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graft/ir/data_type.h"
#include "graft/ir/shape_spec.h"
#include "graft/ir/tensor.h"

namespace graft {

struct FunctionRef;

namespace internal {

// Spares a call to memcmp: attribute names mostly differ in their size or first letter, or are "T".
constexpr bool IsSameAttrName(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || (a[0] == b[0] && (a.size() == 1 || a == b)));
}

// As `a < b`, with no call to memcmp if the first letters differ.
constexpr bool NamePrecedes(std::string_view a, std::string_view b) {
  if (a.empty() || b.empty() || a[0] == b[0]) return a < b;
  return std::char_traits<char>::lt(a[0], b[0]);
}

}  // namespace internal

enum class AttrKind : uint8_t {
  kNone,
  kInt,
  kFloat,
  kBool,
  kType,
  kString,
  kShape,
  kTensor,
  kFunction,
  kInts,
  kFloats,
  kBools,
  kTypes,
  kStrings,
  kShapes,
  kTensors,
  kFunctions,
  kEmptyList,  // A GraphDef does not say what an empty list is a list of.
  kOpaque,     // Encoded bytes that graft carries but cannot read.
};

// "int", "list(type)".
std::string ToString(AttrKind kind);

// An immutable value. Copies share it, so a copy is cheap at any size.
//
// Reading a value as another kind gives zero, empty or unknown. Attributes that an op's signature
// declares are checked when its Operation is made, so those can be read without a test.
class AttrValue {
 public:
  AttrValue() = default;
  AttrValue(int value) : AttrValue(int64_t{value}) {}
  AttrValue(int64_t value) : scalar_(value), kind_(AttrKind::kInt) {}
  AttrValue(bool value) : scalar_(value ? 1 : 0), kind_(AttrKind::kBool) {}
  AttrValue(DataType value) : scalar_(static_cast<int64_t>(value)), kind_(AttrKind::kType) {}
  AttrValue(float value);
  AttrValue(double value) : AttrValue(static_cast<float>(value)) {}
  AttrValue(const char* value) : AttrValue(std::string(value)) {}
  AttrValue(std::string_view value) : AttrValue(std::string(value)) {}
  AttrValue(std::string value);
  AttrValue(ShapeSpec value);
  AttrValue(Tensor value);
  AttrValue(FunctionRef value);
  AttrValue(std::vector<int64_t> values);
  AttrValue(std::vector<float> values);
  AttrValue(std::vector<bool> values);
  AttrValue(std::vector<DataType> values);
  AttrValue(std::vector<std::string> values);
  AttrValue(std::vector<ShapeSpec> values);
  AttrValue(std::vector<Tensor> values);
  AttrValue(std::vector<FunctionRef> values);
  static AttrValue Ints(std::initializer_list<int64_t> values) { return std::vector(values); }
  static AttrValue EmptyList();
  static AttrValue Opaque(std::string encoding);

  AttrKind kind() const { return kind_; }
  bool has_value() const { return kind_ != AttrKind::kNone; }
  bool is_list() const { return kind_ >= AttrKind::kInts && kind_ <= AttrKind::kEmptyList; }
  int64_t list_size() const { return is_list() ? scalar_ : 0; }

  int64_t integer() const { return kind_ == AttrKind::kInt ? scalar_ : 0; }
  bool boolean() const { return kind_ == AttrKind::kBool && scalar_ != 0; }
  DataType type() const { return static_cast<DataType>(kind_ == AttrKind::kType ? scalar_ : 0); }
  float real() const;
  std::string_view string() const { return Held<std::string>(AttrKind::kString); }
  const ShapeSpec& shape() const { return Held<ShapeSpec>(AttrKind::kShape); }
  const Tensor& tensor() const { return Held<Tensor>(AttrKind::kTensor); }
  const FunctionRef& function() const;

  std::span<const int64_t> integers() const { return Items<int64_t>(AttrKind::kInts); }
  std::span<const float> reals() const { return Items<float>(AttrKind::kFloats); }
  const std::vector<bool>& booleans() const { return Held<std::vector<bool>>(AttrKind::kBools); }
  std::span<const DataType> types() const { return Items<DataType>(AttrKind::kTypes); }
  std::span<const std::string> strings() const { return Items<std::string>(AttrKind::kStrings); }
  std::span<const ShapeSpec> shapes() const { return Items<ShapeSpec>(AttrKind::kShapes); }
  std::span<const Tensor> tensors() const { return Items<Tensor>(AttrKind::kTensors); }
  std::span<const FunctionRef> functions() const;  // Also of a single function.

  // Of an opaque value.
  std::string_view encoding() const { return Held<std::string>(AttrKind::kOpaque); }

  // Floats compare by their bits.
  bool operator==(const AttrValue& other) const;
  // Never reads more than a few bytes of a tensor.
  size_t Hash() const;

 private:
  template <typename T>
  AttrValue(AttrKind kind, T& value);
  template <typename T>
  void HoldList(AttrKind kind, std::vector<T>& values);

  template <typename T>
  [[gnu::noinline]] static const T& Empty() {
    static const T* const kEmpty = new T();
    return *kEmpty;
  }
  template <typename T>
  const T& Held(AttrKind kind) const {
    return kind_ == kind ? *static_cast<const T*>(held_.get()) : Empty<T>();
  }
  template <typename T>
  std::span<const T> Items(AttrKind kind) const {
    if (kind_ != kind) return {};
    return *static_cast<const std::vector<T>*>(held_.get());
  }

  std::shared_ptr<const void> held_;
  int64_t scalar_ = 0;  // The value if it fits, or a list's size.
  AttrKind kind_ = AttrKind::kNone;
};

struct Attr {
  Attr() = default;
  Attr(std::string_view name, AttrValue value) : name(name), value(std::move(value)) {}
  bool operator==(const Attr&) const = default;

  std::string name;
  AttrValue value;
};

// Attributes in the order of their names: {{"padding", "SAME"}, {"T", DataType::kFloat}}.
class AttrList {
 public:
  AttrList() = default;
  AttrList(std::initializer_list<Attr> attrs) : AttrList(std::vector<Attr>(attrs)) {}
  explicit AttrList(std::vector<Attr> attrs);  // Of two with one name, the later stays.

  const AttrValue* Find(std::string_view name) const {
    for (const Attr& attr : attrs_) {
      if (internal::IsSameAttrName(attr.name, name)) return &attr.value;
    }
    return nullptr;
  }
  // A value of kind kNone if there is no such attribute.
  const AttrValue& Get(std::string_view name) const;
  // Cheapest in the order of the names.
  void Set(std::string_view name, AttrValue value) {
    if (attrs_.empty() || internal::NamePrecedes(attrs_.back().name, name)) {
      attrs_.emplace_back(name, std::move(value));
    } else {
      SetBeforeEnd(name, std::move(value));
    }
  }
  void Erase(std::string_view name);
  void Reserve(size_t count) { attrs_.reserve(count); }

  auto begin() const { return attrs_.begin(); }
  auto end() const { return attrs_.end(); }
  size_t size() const { return attrs_.size(); }
  bool empty() const { return attrs_.empty(); }

  bool operator==(const AttrList&) const = default;
  size_t Hash() const;

 private:
  void SetBeforeEnd(std::string_view name, AttrValue value);

  std::vector<Attr> attrs_;
};

// A function of the module's library, with values for its attributes.
struct FunctionRef {
  bool operator==(const FunctionRef&) const = default;

  std::string name;
  AttrList attrs = {};
};

inline const FunctionRef& AttrValue::function() const {
  return Held<FunctionRef>(AttrKind::kFunction);
}
inline std::span<const FunctionRef> AttrValue::functions() const {
  if (kind_ == AttrKind::kFunction) return {&function(), 1};
  return Items<FunctionRef>(AttrKind::kFunctions);
}

// In the syntax of the text form (docs/ir.md).
std::string ToString(const AttrValue& value);
std::string ToString(const AttrList& attrs);
std::string ToString(const FunctionRef& function);

}  // namespace graft
