#include <vector>

#include "fuzz/fuzz.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "graft/proto/graph.pb.h"

namespace graft::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// Much of what it is given is wrong on purpose, which protobuf would log.
class QuietParser : google::protobuf::io::ErrorCollector,
                    public google::protobuf::TextFormat::Parser {
 public:
  QuietParser() { RecordErrorsTo(this); }

 private:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int /*line*/, int /*column*/, absl::string_view /*message*/) override {}
#else
  void AddError(int /*line*/, int /*column*/, const std::string& /*message*/) override {}
#endif
};

// A field that is set, or one element of it.
struct Slot {
  Message* message;
  const FieldDescriptor* field;
  int index;  // -1 unless the field is repeated.
};

void CollectSlots(Message& message, std::vector<Slot>& slots) {
  const Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool is_message = field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
    if (!field->is_repeated()) {
      slots.push_back({&message, field, -1});
      if (is_message) CollectSlots(*reflection.MutableMessage(&message, field), slots);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      slots.push_back({&message, field, i});
      if (is_message) CollectSlots(*reflection.MutableRepeatedMessage(&message, field, i), slots);
    }
  }
}

void Remove(const Slot& slot) {
  const Reflection& reflection = *slot.message->GetReflection();
  if (slot.index < 0) return reflection.ClearField(slot.message, slot.field);
  const int last = reflection.FieldSize(*slot.message, slot.field) - 1;
  reflection.SwapElements(slot.message, slot.field, slot.index, last);
  reflection.RemoveLast(slot.message, slot.field);
}

// An odd number, or the value of the same field somewhere else.
std::string NewValue(const Slot& slot, const std::vector<Slot>& slots, std::mt19937_64& random) {
  static constexpr const char* kNumbers[] = {"0",
                                             "1",
                                             "2",
                                             "3",
                                             "-1",
                                             "-2",
                                             "9",
                                             "20",
                                             "65537",
                                             "2147483647",
                                             "-2147483648",
                                             "9223372036854775807",
                                             "-9223372036854775808"};
  const bool is_number = slot.field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE &&
                         slot.field->cpp_type() != FieldDescriptor::CPPTYPE_STRING;
  if (is_number && random() % 4 != 0) return kNumbers[random() % std::size(kNumbers)];

  std::vector<Slot> alike = slots;
  std::erase_if(alike, [&](const Slot& other) { return other.field != slot.field; });
  const Slot& donor = alike[random() % alike.size()];
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(*donor.message, donor.field, donor.index,
                                                        &text);
  return donor.field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE ? "{" + text + "}" : text;
}

// Removes, replaces or adds one value. Going through text serves fields of every type.
void MutateOnce(tf::GraphDef& graph, std::mt19937_64& random) {
  std::vector<Slot> slots;
  CollectSlots(graph, slots);
  if (slots.empty()) return;
  const Slot slot = slots[random() % slots.size()];
  const uint64_t action = random() % 6;
  if (action == 0) return Remove(slot);
  const std::string value = NewValue(slot, slots, random);
  const bool replaces = action > 1;
  if (replaces && slot.index < 0) Remove(slot);
  const bool is_added = QuietParser().ParseFieldValueFromString(value, slot.field, slot.message);
  if (replaces && is_added && slot.index >= 0) Remove(slot);
}

}  // namespace

std::optional<std::string> MutateGraphDef(std::string_view input, std::mt19937_64& random) {
  tf::GraphDef graph;
  const std::string bytes(input);
  if (!graph.ParseFromString(bytes) && !QuietParser().ParseFromString(bytes, &graph)) {
    return std::nullopt;
  }
  for (uint64_t count = 1 + (random() % 3); count > 0; --count) MutateOnce(graph, random);
  return graph.SerializeAsString();
}

}  // namespace graft::fuzz
