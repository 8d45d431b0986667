#include "ir/literals.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/escaping.h"
#include "graft/ir/attributes.h"
#include "graft/support/text.h"
#include "ir/text_reader.h"
#include "support/strings.h"

namespace graft {
namespace {

constexpr int64_t kMostElementsShown = 16;

// The shortest text that reads back as the same number.
template <typename Real>
std::string Shortest(Real value) {
  char buffer[32];
  return {buffer, std::to_chars(std::begin(buffer), std::end(buffer), value).ptr};
}

std::string ElementLiteral(const Tensor& tensor, int64_t index) {
  const DataType dtype = tensor.dtype();
  if (dtype == DataType::kString) return Quoted(tensor.GetString(index));
  if (dtype == DataType::kBool) return tensor.GetInteger(index) != 0 ? "true" : "false";
  if (dtype == DataType::kDouble) return Shortest(tensor.GetReal(index));
  if (IsFloating(dtype)) return Shortest(static_cast<float>(tensor.GetReal(index)));
  if (dtype == DataType::kComplex64) {
    const auto parts = tensor.Get<std::array<float, 2>>(index);
    return Cat(Shortest(parts[0]), ", ", Shortest(parts[1]));
  }
  if (dtype == DataType::kComplex128) {
    const auto parts = tensor.Get<std::array<double, 2>>(index);
    return Cat(Shortest(parts[0]), ", ", Shortest(parts[1]));
  }
  return Cat(tensor.GetInteger(index));
}

std::string ShapeLiteral(const ShapeSpec& shape) {
  std::string text = ToString(shape);
  text.front() = '<';
  text.back() = '>';
  return text;
}

template <typename Range>
std::string ListLiteral(const Range& values) {
  std::vector<AttrValue> items(values.begin(), values.end());
  return Cat('[', Join(items), ']');
}

}  // namespace

std::string Quoted(std::string_view text) {
  return Cat('\'', absl::Utf8SafeCEscape(ToAbsl(text)), '\'');
}

std::string NameLiteral(std::string_view name) {
  const bool is_plain = !name.empty() && std::ranges::all_of(name, IsNameCharacter);
  return is_plain ? std::string(name) : Quoted(name);
}

std::string ToString(const Tensor& tensor) {
  std::vector<std::string> elements;
  for (int64_t i = 0; i < std::min(tensor.num_stored(), kMostElementsShown); ++i) {
    elements.push_back(ElementLiteral(tensor, i));
  }
  if (tensor.num_stored() > kMostElementsShown) elements.emplace_back("...");
  return Cat(tensor.dtype(), '<', Join(tensor.sizes()), ">[", Join(elements), ']');
}

std::string ToString(AttrKind kind) {
  constexpr std::string_view kNames[] = {"nothing",
                                         "int",
                                         "float",
                                         "bool",
                                         "type",
                                         "string",
                                         "shape",
                                         "tensor",
                                         "func",
                                         "list(int)",
                                         "list(float)",
                                         "list(bool)",
                                         "list(type)",
                                         "list(string)",
                                         "list(shape)",
                                         "list(tensor)",
                                         "list(func)",
                                         "an empty list",
                                         "a value that graft cannot read"};
  return std::string(kNames[static_cast<int>(kind)]);
}

std::string ToString(const AttrValue& value) {
  switch (value.kind()) {
    case AttrKind::kNone:
      return "none";
    case AttrKind::kInt:
      return Cat(value.integer());
    case AttrKind::kFloat: {
      const std::string text = Shortest(value.real());
      const bool looks_integral = text.find_first_not_of("-0123456789") == std::string::npos;
      return looks_integral ? text + ".0" : text;
    }
    case AttrKind::kBool:
      return value.boolean() ? "true" : "false";
    case AttrKind::kType:
      return ToString(value.type());
    case AttrKind::kString:
      return Quoted(value.string());
    case AttrKind::kShape:
      return ShapeLiteral(value.shape());
    case AttrKind::kTensor:
      return ToString(value.tensor());
    case AttrKind::kFunction:
      return ToString(value.function());
    case AttrKind::kInts:
      return ListLiteral(value.integers());
    case AttrKind::kFloats:
      return ListLiteral(value.reals());
    case AttrKind::kBools:
      return ListLiteral(value.booleans());
    case AttrKind::kTypes:
      return ListLiteral(value.types());
    case AttrKind::kStrings:
      return ListLiteral(value.strings());
    case AttrKind::kShapes:
      return ListLiteral(value.shapes());
    case AttrKind::kTensors:
      return ListLiteral(value.tensors());
    case AttrKind::kFunctions:
      return ListLiteral(value.functions());
    case AttrKind::kEmptyList:
      return "[]";
    case AttrKind::kOpaque:
      break;
  }
  return Cat("opaque(", value.encoding().size(), " bytes)");
}

std::string ToString(const AttrList& attrs) {
  std::vector<std::string> items;
  for (const Attr& attr : attrs) items.push_back(Cat(NameLiteral(attr.name), '=', attr.value));
  return Cat('{', Join(items), '}');
}

std::string ToString(const FunctionRef& function) {
  return Cat('@', NameLiteral(function.name),
             function.attrs.empty() ? "" : ToString(function.attrs));
}

}  // namespace graft
