#include "io/graph_def/function_reader.h"

#include <string>
#include <utility>
#include <vector>

#include "graft/support/status.h"
#include "io/graph_def/body_reader.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/op_def.h"

namespace graft::io {
namespace {

// Collects the functions that attributes name, at any depth, without decoding the attributes.
class MentionScanner {
 public:
  absl::StatusOr<std::vector<std::string>> Scan(std::string_view function) && {
    pending_.emplace_back(Message::kFunction, function);
    while (!pending_.empty()) {
      const auto [message, encoding] = pending_.back();
      pending_.pop_back();
      FieldReader fields(encoding);
      while (fields.Next()) Visit(message, fields.tag(), fields.bytes());
      GRAFT_RETURN_IF_ERROR(fields.status());
    }
    return std::move(names_);
  }

 private:
  enum class Message { kFunction, kNode, kEntry, kValue, kList, kReference, kName };
  struct Step {
    Message from;
    int field;
    Message to;
  };
  static constexpr Step kSteps[] = {
      {Message::kFunction, tf::FunctionDef::kNodeDefFieldNumber, Message::kNode},
      {Message::kFunction, tf::FunctionDef::kAttrFieldNumber, Message::kEntry},
      {Message::kNode, tf::NodeDef::kOpFieldNumber, Message::kName},
      {Message::kNode, tf::NodeDef::kAttrFieldNumber, Message::kEntry},
      {Message::kEntry, tf::AttrEntry::kValueFieldNumber, Message::kValue},
      {Message::kValue, tf::AttrValue::kFuncFieldNumber, Message::kReference},
      {Message::kValue, tf::AttrValue::kListFieldNumber, Message::kList},
      {Message::kList, tf::AttrValue::ListValue::kFuncFieldNumber, Message::kReference},
      {Message::kReference, tf::NameAttrList::kNameFieldNumber, Message::kName},
      {Message::kReference, tf::NameAttrList::kAttrFieldNumber, Message::kEntry},
  };

  void Visit(Message message, uint32_t tag, std::string_view bytes) {
    for (const Step& step : kSteps) {
      if (step.from != message || BytesTag(step.field) != tag) continue;
      if (step.to != Message::kName) {
        pending_.emplace_back(step.to, bytes);
      } else if (seen_.insert(bytes).second) {
        names_.emplace_back(bytes);
      }
    }
  }

  std::vector<std::pair<Message, std::string_view>> pending_;
  TextSet seen_;
  std::vector<std::string> names_;
};

class EncodedFunction final : public FunctionSource {
 public:
  EncodedFunction(std::string_view encoding, std::shared_ptr<NodeReader> reader)
      : encoding_(encoding), reader_(std::move(reader)) {}

  absl::Status Instantiate(const AttrList& attrs, Graph& body) const override {
    return ReadBody(encoding_, attrs, *reader_, body);
  }
  absl::StatusOr<std::vector<std::string>> MentionedNames() const override {
    return MentionScanner().Scan(encoding_);
  }
  std::string_view encoding() const override { return encoding_; }

 private:
  std::string_view encoding_;
  std::shared_ptr<NodeReader> reader_;  // Shared by the module's functions, under its lock.
};

absl::Status ReadHeader(std::string_view encoding, NodeReader& reader, OpSignature& signature,
                        AttrList& attrs) {
  constexpr uint32_t kFunctionAttrTag = BytesTag(tf::FunctionDef::kAttrFieldNumber);
  std::string_view attr_fields;
  FieldReader fields(encoding);
  while (fields.Next()) {
    if (fields.tag() == BytesTag(tf::FunctionDef::kSignatureFieldNumber)) {
      GRAFT_RETURN_IF_ERROR(MergeSignature(fields.bytes(), signature));
    } else if (fields.tag() == kFunctionAttrTag) {
      fields.Extend(attr_fields);
    }
  }
  GRAFT_RETURN_IF_ERROR(fields.status());
  Bindings none;
  return reader.attrs().Read(attr_fields, kFunctionAttrTag, none, attrs);
}

}  // namespace

absl::Status ReadFunction(std::string_view encoding, const std::shared_ptr<NodeReader>& reader,
                          Module& module) {
  OpSignature signature;
  AttrList attrs;
  const absl::Status header = ReadHeader(encoding, *reader, signature, attrs);
  GRAFT_RETURN_IF_ERROR(WithContext(header, "function '", signature.name, "'"));
  if (signature.name.empty()) return InvalidArgument("a function has no name");
  // Graphs that were merged often bring the same function twice.
  const Function* earlier = module.FindFunction(signature.name);
  if (earlier != nullptr && earlier->source()->encoding() == encoding) return absl::OkStatus();

  return module
      .AddFunction(std::move(signature), std::move(attrs),
                   std::make_unique<EncodedFunction>(encoding, reader))
      .status();
}

}  // namespace graft::io
