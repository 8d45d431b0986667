#include "ir/text_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "graft/ir/float16.h"
#include "graft/ir/limits.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft {
namespace {

bool IsSpace(char c) { return absl::ascii_isspace(c); }
bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }
bool IsNumberCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '+';
}

template <typename T>
void AppendBits(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

void AppendReal(std::string& bytes, DataType dtype, double value) {
  const auto narrow = static_cast<float>(value);
  switch (dtype) {
    case DataType::kHalf:
      return AppendBits(bytes, FloatToHalf(narrow));
    case DataType::kBFloat16:
      return AppendBits(bytes, FloatToBFloat16(narrow));
    case DataType::kDouble:
    case DataType::kComplex128:
      return AppendBits(bytes, value);
    default:
      return AppendBits(bytes, narrow);
  }
}

template <typename T, typename Read>
AttrValue Collect(const std::vector<AttrValue>& items, Read read) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const AttrValue& item : items) values.emplace_back((item.*read)());
  return values;
}

}  // namespace

bool IsNameCharacter(char c) { return IsWordCharacter(c) || c == '.' || c == '/' || c == '-'; }

void TextReader::Fail(std::string_view expected) {
  if (!status_.ok()) return;
  status_ = AtEnd() ? InvalidArgument("expected ", expected, " at the end")
                    : InvalidArgument("expected ", expected, " at '", rest_.substr(0, 24), "'");
  rest_ = {};
}

std::string_view TextReader::TakeWhile(bool (*belongs)(char)) {
  const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
  rest_.remove_prefix(taken.size());
  return taken;
}

bool TextReader::AtEnd() { return Peek("#") || rest_.empty(); }

bool TextReader::Peek(std::string_view token) {
  TakeWhile(IsSpace);
  return rest_.starts_with(token);
}

bool TextReader::Take(std::string_view token) {
  if (!Peek(token)) return false;
  rest_.remove_prefix(token.size());
  return true;
}

void TextReader::Expect(std::string_view token) {
  if (!Take(token)) Fail(Cat("'", token, "'"));
}

bool TextReader::TakeWord(std::string_view word) {
  if (!Peek(word)) return false;
  // A word that goes on, or that is declared or assigned to, is a name that only looks alike.
  TextReader after(rest_.substr(word.size()));
  if (!after.TakeWhile(IsNameCharacter).empty() || after.Peek(":") || after.Peek("=")) return false;
  return Take(word);
}

std::string_view TextReader::Word() {
  TakeWhile(IsSpace);
  const std::string_view word = TakeWhile(IsWordCharacter);
  if (word.empty()) Fail("a word");
  return word;
}

std::string TextReader::Name() {
  if (Peek("'")) return String();
  const std::string_view name = TakeWhile(IsNameCharacter);
  if (name.empty()) Fail("a name");
  return std::string(name);
}

std::string TextReader::String() {
  Expect("'");
  size_t end = 0;
  while (end < rest_.size() && rest_[end] != '\'') end += rest_[end] == '\\' ? 2 : 1;
  std::string text;
  if (end >= rest_.size() || !absl::CUnescape(ToAbsl(rest_.substr(0, end)), &text)) {
    Fail("a well-formed string");
    return {};
  }
  rest_.remove_prefix(end + 1);
  return text;
}

int64_t TextReader::Integer() {
  const AttrValue number = Number();
  if (number.kind() != AttrKind::kInt) Fail("an integer");
  return number.integer();
}

double TextReader::Real() {
  TakeWhile(IsSpace);
  double value = 0;
  if (!absl::SimpleAtod(ToAbsl(TakeWhile(IsNumberCharacter)), &value)) Fail("a number");
  return value;
}

AttrValue TextReader::Number() {
  TakeWhile(IsSpace);
  const absl::string_view text = ToAbsl(TakeWhile(IsNumberCharacter));
  if (int64_t integer = 0; absl::SimpleAtoi(text, &integer)) return integer;
  if (float real = 0; absl::SimpleAtof(text, &real)) return real;
  Fail(Cat("a value in place of '", ToStd(text), "'"));
  return {};
}

DataType TextReader::Type() {
  const std::string_view word = Word();
  const std::optional<DataType> type = ParseDataType(word);
  if (!type) Fail(Cat("a type in place of '", word, "'"));
  return type.value_or(DataType::kUnknown);
}

void TextReader::List(std::string_view open, std::string_view close,
                      absl::FunctionRef<void()> read_item) {
  Expect(open);
  if (Take(close)) return;
  if (++depth_ > 2 * kMaxAttrDepth) return Fail("less nesting");
  do {
    read_item();
  } while (Take(","));
  --depth_;
  Expect(close);
}

ShapeSpec TextReader::Shape(std::string_view open, std::string_view close) {
  if (Take(Cat(open, '*', close))) return {};
  std::vector<DimSpec> dims;
  List(open, close, [&] {
    if (Take("?") || TakeWord("None")) {
      dims.emplace_back();
    } else if (!AtEnd() && (absl::ascii_isdigit(rest_[0]) || rest_[0] == '-')) {
      dims.emplace_back(Integer());
    } else {
      dims.emplace_back(-1, Name());
    }
  });
  return ShapeSpec(std::move(dims));
}

Tensor TextReader::TensorOf(DataType dtype) {
  Sizes sizes;
  List("<", ">", [&] { sizes.push_back(Integer()); });
  std::string bytes;
  std::vector<std::string> strings;
  List("[", "]", [&] {
    if (dtype == DataType::kString) {
      strings.push_back(String());
    } else if (IsFloating(dtype) || IsComplex(dtype)) {
      AppendReal(bytes, dtype, Real());
    } else {
      const int64_t value = dtype == DataType::kBool ? (Value().boolean() ? 1 : 0) : Integer();
      bytes.append(reinterpret_cast<const char*>(&value), ElementSize(dtype));
    }
  });
  absl::StatusOr<Tensor> tensor = dtype == DataType::kString
                                      ? Tensor::FromStrings(sizes, std::move(strings))
                                      : Tensor::FromBytes(dtype, sizes, std::move(bytes));
  if (!tensor.ok()) Fail(Cat("a valid tensor (", ToStd(tensor.status().message()), ")"));
  return std::move(tensor).value_or(Tensor());
}

AttrValue TextReader::ListValue() {
  std::vector<AttrValue> items;
  List("[", "]", [&] {
    items.push_back(Value());
    if (items.back().is_list() || items.back().kind() != items[0].kind()) Fail("items of one kind");
  });
  switch (items.empty() ? AttrKind::kNone : items[0].kind()) {
    case AttrKind::kInt:
      return Collect<int64_t>(items, &AttrValue::integer);
    case AttrKind::kFloat:
      return Collect<float>(items, &AttrValue::real);
    case AttrKind::kBool:
      return Collect<bool>(items, &AttrValue::boolean);
    case AttrKind::kType:
      return Collect<DataType>(items, &AttrValue::type);
    case AttrKind::kString:
      return Collect<std::string>(items, &AttrValue::string);
    case AttrKind::kShape:
      return Collect<ShapeSpec>(items, &AttrValue::shape);
    case AttrKind::kTensor:
      return Collect<Tensor>(items, &AttrValue::tensor);
    case AttrKind::kFunction:
      return Collect<FunctionRef>(items, &AttrValue::function);
    default:
      return AttrValue::EmptyList();
  }
}

AttrValue TextReader::Value() {
  if (Peek("'")) return String();
  if (Peek("<")) return Shape();
  if (Peek("[")) return ListValue();
  if (TakeWord("true")) return true;
  if (TakeWord("false")) return false;
  if (Take("@")) {
    FunctionRef function{Name()};
    if (Peek("{")) function.attrs = Attrs();
    return function;
  }
  if (!ParseDataType(TextReader(rest_).TakeWhile(IsWordCharacter))) return Number();
  const DataType type = Type();
  return Peek("<") ? AttrValue(TensorOf(type)) : AttrValue(type);
}

AttrList TextReader::Attrs() {
  std::vector<Attr> attrs;
  List("{", "}", [&] {
    const std::string name = Name();
    Expect("=");
    attrs.emplace_back(name, Value());
  });
  return AttrList(std::move(attrs));
}

}  // namespace graft
