// Walks the fields of an encoded protobuf message without copying any.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace graft::io {

// A field's number and wire type. As in protobuf, a field of the wrong type is an unknown one.
constexpr uint32_t VarintTag(int number) { return static_cast<uint32_t>(number) << 3; }
constexpr uint32_t BytesTag(int number) { return VarintTag(number) | 2; }
constexpr uint32_t Fixed32Tag(int number) { return VarintTag(number) | 5; }
constexpr uint32_t Fixed64Tag(int number) { return VarintTag(number) | 1; }
constexpr int FieldNumber(uint32_t tag) { return static_cast<int>(tag >> 3); }

//   FieldReader fields(message);
//   while (fields.Next()) { ... }
//   GRAFT_RETURN_IF_ERROR(fields.status());
//
// Only a field's header passes through protobuf, so messages and fields may be over 2 GiB.
class FieldReader {
 public:
  explicit FieldReader(std::string_view message)
      : at_(message.data()), end_(message.data() + message.size()) {}

  // False at the end, and on a malformed field.
  [[gnu::always_inline]] bool Next() {
    start_ = at_;
    if (end_ - at_ < 2) [[unlikely]]
      return at_ != end_ && NextOfAnyKind();
    // Nearly every field has a tag of one byte, and then a number or a length of one or two.
    tag_ = static_cast<uint8_t>(at_[0]);
    varint_ = static_cast<uint8_t>(at_[1]);
    const char* after = at_ + 2;
    if (varint_ >= 0x80) {
      if (after == end_ || static_cast<uint8_t>(*after) >= 0x80) [[unlikely]]
        return NextOfAnyKind();
      varint_ += (uint64_t{static_cast<uint8_t>(*after++)} << 7) - 0x80;
    }
    if (IsOneByteTag(BytesTag(0))) [[likely]] {
      if (varint_ > static_cast<uint64_t>(end_ - after)) [[unlikely]]
        return NextOfAnyKind();
      value_ = after;
      at_ = after + varint_;
      return true;
    }
    if (!IsOneByteTag(VarintTag(0))) [[unlikely]]
      return NextOfAnyKind();
    value_ = at_ + 1;
    at_ = after;
    return true;
  }
  bool at_end() const { return at_ == end_; }
  bool ok() const { return fault_ == Fault::kNone; }
  absl::Status status() const { return ok() ? absl::OkStatus() : Describe(fault_); }

  uint32_t tag() const { return tag_; }
  // The current field's value as it is encoded, without its length.
  std::string_view bytes() const { return {value_, at_}; }
  uint64_t varint() const { return varint_; }
  // The whole of the current field.
  std::string_view encoding() const { return {start_, at_}; }
  // Makes `span`, which is empty or starts at an earlier field, end with the current one.
  void Extend(std::string_view& span) const { span = {span.empty() ? start_ : span.data(), at_}; }

 private:
  enum class Fault { kNone, kTruncated, kMalformed };

  struct Field {
    Fault fault = Fault::kNone;
    uint32_t tag = 0;
    uint64_t varint = 0;
    std::string_view value = {};
  };

  // Whether the tag has this wire type and a number from 1 to 15. The rotation moves any other wire
  // type into the high bits, so that one comparison does.
  bool IsOneByteTag(uint32_t wire_type) const {
    return std::rotr(tag_ - VarintTag(1) - wire_type, 3) < 15;
  }

  // Static, so that no address escapes and a loop keeps its reader in registers.
  [[gnu::cold]] static absl::Status Describe(Fault fault);
  [[gnu::cold]] static Field ParseAnyField(std::string_view rest);

  [[gnu::always_inline]] bool NextOfAnyKind() {
    const Field field = ParseAnyField({at_, end_});
    fault_ = field.fault;
    if (!ok()) return false;
    tag_ = field.tag;
    varint_ = field.varint;
    value_ = field.value.data();
    at_ = value_ + field.value.size();
    return true;
  }

  const char* at_;
  const char* end_;
  const char* start_ = nullptr;
  const char* value_ = nullptr;
  uint64_t varint_ = 0;
  uint32_t tag_ = 0;
  Fault fault_ = Fault::kNone;
};

// An entry of a map whose keys are strings and whose values are strings or messages.
struct MapEntry {
  // False if it is malformed, or has two values, which protobuf would merge but nothing writes.
  [[nodiscard, gnu::always_inline]] bool Read(std::string_view encoding) {
    FieldReader fields(encoding);
    while (fields.Next()) {
      if (fields.tag() == BytesTag(1)) key = fields.bytes();
      if (fields.tag() == BytesTag(2) && !std::exchange(value, fields.bytes()).empty())
        return false;
    }
    return fields.ok();
  }

  std::string_view key;
  std::string_view value;
};

absl::Status CorruptData();

// Removes the number at the start of `bytes`, which is not empty. Nothing if it is malformed.
std::optional<uint64_t> TakeVarint(std::string_view& bytes);

// How many fields have this tag, before any that is malformed.
size_t CountFields(std::string_view message, uint32_t tag);

// The message or string numbered `number`, if it is one of the first two fields.
std::string_view LeadingField(std::string_view message, int number);

// Runs a generated parser, which adds to what `message` holds.
absl::Status MergeBinary(std::string_view encoding, google::protobuf::MessageLite& message);

}  // namespace graft::io
