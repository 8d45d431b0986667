#include "io/graph_def/field_reader.h"

#include <algorithm>
#include <climits>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/message_lite.h"
#include "google/protobuf/wire_format_lite.h"
#include "graft/support/status.h"

namespace graft::io {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

CodedInputStream StreamOver(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(std::min<size_t>(bytes.size(), INT_MAX)));
}

}  // namespace

absl::Status CorruptData() { return absl::DataLossError("the data is corrupt"); }

absl::Status FieldReader::Describe(Fault fault) {
  if (fault == Fault::kMalformed) return CorruptData();
  return absl::DataLossError("the data ends in the middle of a field, so it is truncated");
}

FieldReader::Field FieldReader::ParseAnyField(std::string_view rest) {
  CodedInputStream input = StreamOver(rest);
  Field field{.tag = input.ReadTag()};
  if (FieldNumber(field.tag) == 0) return {Fault::kMalformed};
  const size_t tag_size = input.CurrentPosition();
  const bool has_length = field.tag == BytesTag(FieldNumber(field.tag));
  if (has_length || field.tag == VarintTag(FieldNumber(field.tag))) {
    if (!input.ReadVarint64(&field.varint)) return {Fault::kTruncated};
  } else if (!WireFormatLite::SkipField(&input, field.tag)) {
    return {Fault::kMalformed};
  }
  const size_t used = input.CurrentPosition();
  if (has_length && field.varint > rest.size() - used) return {Fault::kTruncated};
  field.value =
      has_length ? rest.substr(used, field.varint) : rest.substr(tag_size, used - tag_size);
  return field;
}

std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = static_cast<uint8_t>(bytes[0]);
  size_t size = 1;
  if (value >= 0x80) {
    CodedInputStream input = StreamOver(bytes);
    if (!input.ReadVarint64(&value)) return std::nullopt;
    size = input.CurrentPosition();
  }
  bytes.remove_prefix(size);
  return value;
}

size_t CountFields(std::string_view message, uint32_t tag) {
  size_t count = 0;
  for (FieldReader fields(message); fields.Next();) count += fields.tag() == tag ? 1 : 0;
  return count;
}

std::string_view LeadingField(std::string_view message, int number) {
  FieldReader fields(message);
  for (int i = 0; i < 2 && fields.Next(); ++i) {
    if (fields.tag() == BytesTag(number)) return fields.bytes();
  }
  return {};
}

absl::Status MergeBinary(std::string_view encoding, google::protobuf::MessageLite& message) {
  if (encoding.size() > INT_MAX) return LimitExceeded("only a tensor may be over 2 GiB");
  CodedInputStream input = StreamOver(encoding);
  if (message.MergeFromCodedStream(&input) && input.ConsumedEntireMessage()) {
    return absl::OkStatus();
  }
  return absl::DataLossError("the data is corrupt or nested too deep");
}

}  // namespace graft::io
