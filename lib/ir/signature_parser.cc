#include <utility>

#include "graft/ir/op_signature.h"
#include "graft/support/status.h"
#include "ir/text_reader.h"

namespace graft {
namespace {

// Shorthands in a list of allowed types.
constexpr std::pair<std::string_view, bool (*)(DataType)> kTypeGroups[] = {
    {"floats", IsFloating}, {"signed", IsSignedInteger}, {"unsigned", IsUnsignedInteger},
    {"complex", IsComplex}, {"quantized", IsQuantized},
};

// [const] name: [&][Length*](type | TypeAttr)
ArgSignature ReadArgument(TextReader& reader) {
  ArgSignature argument;
  argument.must_be_constant = reader.TakeWord("const");
  argument.name = reader.Word();
  reader.Expect(":");
  argument.is_ref = reader.Take("&");
  std::string_view type = reader.Word();
  if (reader.Take("*")) {
    argument.length_attr = type;
    type = reader.Word();
  }
  if (const std::optional<DataType> fixed = ParseDataType(type)) {
    argument.type = *fixed;
  } else {
    argument.type_attr = type;
  }
  return argument;
}

AttrKind ReadKind(TextReader& reader) {
  for (int number = 1; number < static_cast<int>(AttrKind::kEmptyList); ++number) {
    const auto kind = static_cast<AttrKind>(number);
    if (reader.Take(ToString(kind))) return kind;
  }
  reader.Fail("a kind of attribute, such as 'int' or 'list(type)',");
  return AttrKind::kNone;
}

AttrValue ReadAllowedTypes(TextReader& reader) {
  std::vector<DataType> types;
  reader.List("[", "]", [&] {
    for (const auto& [group, belongs] : kTypeGroups) {
      if (!reader.TakeWord(group)) continue;
      for (int number = 0; const std::optional<DataType> type = DataTypeFromNumber(number);
           ++number) {
        if (belongs(*type)) types.push_back(*type);
      }
      return;
    }
    types.push_back(reader.Type());
  });
  return types;
}

// name: kind [in [allowed...]] [>= minimum] [= default]
AttrSignature ReadAttr(TextReader& reader) {
  AttrSignature attr;
  attr.name = reader.Word();
  reader.Expect(":");
  attr.kind = ReadKind(reader);
  if (reader.TakeWord("in")) {
    const bool of_types = attr.kind == AttrKind::kType || attr.kind == AttrKind::kTypes;
    attr.allowed = of_types ? ReadAllowedTypes(reader) : reader.Value();
  }
  if (reader.Take(">=")) attr.minimum = reader.Integer();
  if (reader.Take("=")) attr.default_value = reader.Value();
  return attr;
}

}  // namespace

absl::StatusOr<OpSignature> ParseOpSignature(std::string_view text) {
  TextReader reader(text);
  OpSignature signature{reader.Name()};
  reader.List("(", ")", [&] { signature.inputs.push_back(ReadArgument(reader)); });
  if (reader.Take("->")) {
    reader.List("(", ")", [&] { signature.outputs.push_back(ReadArgument(reader)); });
  }
  if (reader.Peek("{")) reader.List("{", "}", [&] { signature.attrs.push_back(ReadAttr(reader)); });
  while (!reader.AtEnd()) {
    if (reader.TakeWord("stateful")) {
      signature.is_stateful = true;
    } else if (reader.TakeWord("commutative")) {
      signature.is_commutative = true;
    } else if (reader.TakeWord("reads_only_shapes")) {
      signature.reads_only_shapes = true;
    } else {
      reader.Fail("'stateful', 'commutative' or 'reads_only_shapes'");
    }
  }
  GRAFT_RETURN_IF_ERROR(WithContext(reader.status(), "the signature of '", signature.name, "'"));
  return signature;
}

}  // namespace graft
