// What an edge of the graph stands for while the graph is lowered.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compile/program/builder.h"
#include "graft/ir/shape_spec.h"

namespace graft::compile::lowering {

// A variable before its first assignment.
struct Unset {
  bool operator==(const Unset&) const = default;
};

// What a branch gives in the place of a value that only another branch makes. Nothing reads it.
struct Absent {
  bool operator==(const Absent&) const = default;
};

// A value that could not be lowered. It is an error only if a result or an effect needs it.
struct Blocked {
  bool operator==(const Blocked&) const = default;

  int cause = 0;  // Known to Obstacles.
};

// A tensor list or the contents of a TensorArray. Its length is known at compile time.
struct List {
  bool operator==(const List&) const = default;

  int64_t length = 0;
  // [length, element...]. Null until the shape of an element is known: then all items are zeros.
  Value items = nullptr;
  ShapeSpec element_shape = {};  // What has been declared of it.
  bool grows = false;            // Whether a TensorArray may be written past its end.
  int64_t written_end = 0;       // No item from this one on has been written.
};

// A variable or a TensorArray.
struct Handle {
  bool operator==(const Handle&) const = default;

  int cell = 0;
};

// A Tensor is known at compile time and may have any type. A Value is computed at run time.
using Datum = std::variant<Unset, Absent, Blocked, Tensor, Value, List, Handle>;
using Data = std::vector<Datum>;

// The mutable state of the graph, at the point that lowering has reached.
class Cells {
 public:
  // Holds nothing, but is blocked once an effect, such as an assertion, cannot be lowered.
  static constexpr Handle kEffects = {0};

  Handle Add(Datum contents);
  // The same cell for the same name; unset at first.
  Handle Named(const std::string& name);
  Datum& operator[](Handle handle) { return contents_[handle.cell]; }

  const Data& contents() const { return contents_; }
  // Cells that are newer than `contents` become unset.
  void Restore(Data contents);

 private:
  Data contents_ = {Tensor()};
  std::map<std::string, Handle> named_;
};

// Whether compiled code can hold elements of this type.
bool IsRunTimeType(DataType dtype);

// -1 for each that is unknown.
Sizes SizesOf(const ShapeSpec& shape);

// A Tensor if the builder found `value` to be constant.
Datum ToDatum(Value value);

// The type of the one value that carries a tensor or a list through a loop or out of a branch.
struct Form {
  bool operator==(const Form&) const = default;

  DataType dtype = DataType::kUnknown;
  Sizes sizes;
};

// None unless `datum` is a tensor or a list with items.
std::optional<Form> FormOf(const Datum& datum);
// `form` is that of `datum`, if it has one.
Value Carrier(Builder& builder, const Datum& datum, const Form& form);
// What `carrier` stands for in the place of `like`.
Datum Carried(const Datum& like, Value carrier);

// For messages: "float[2, 3]", "a list of 4".
std::string Describe(const Datum& datum);

}  // namespace graft::compile::lowering
