#include "io/graph_def/field_reader.h"

#include <algorithm>
#include <climits>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/message_lite.h"
#include "google/protobuf/wire_format_lite.h"
#include "graft/support/status.h"

namespace graft::io {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

absl::Status CorruptData() { return absl::DataLossError("the data is corrupt"); }

absl::Status FieldReader::Describe(Fault fault) {
  if (fault == Fault::kMalformed) return CorruptData();
  return absl::DataLossError("the data ends in the middle of a field, so it is truncated");
}

bool FieldReader::ParseAnyField() {
  CodedInputStream input(reinterpret_cast<const uint8_t*>(at_),
                         static_cast<int>(std::min<ptrdiff_t>(end_ - at_, INT_MAX)));
  tag_ = input.ReadTag();
  if (FieldNumber(tag_) == 0) return Fail(Fault::kMalformed);
  const char* value = at_ + input.CurrentPosition();
  const bool has_length = tag_ == BytesTag(FieldNumber(tag_));
  if (has_length || tag_ == VarintTag(FieldNumber(tag_))) {
    if (!input.ReadVarint64(&varint_)) return Fail(Fault::kTruncated);
  } else if (!WireFormatLite::SkipField(&input, tag_)) {
    return Fail(Fault::kMalformed);
  }
  const char* after = at_ + input.CurrentPosition();
  return has_length ? Take(after, varint_) : Take(value, after - value);
}

size_t CountFields(std::string_view message, uint32_t tag) {
  size_t count = 0;
  for (FieldReader fields(message); fields.Next();) count += fields.tag() == tag ? 1 : 0;
  return count;
}

absl::Status MergeBinary(std::string_view encoding, google::protobuf::MessageLite& message) {
  if (encoding.size() > INT_MAX) return LimitExceeded("only a tensor may be over 2 GiB");
  CodedInputStream input(reinterpret_cast<const uint8_t*>(encoding.data()),
                         static_cast<int>(encoding.size()));
  if (message.MergeFromCodedStream(&input) && input.ConsumedEntireMessage()) {
    return absl::OkStatus();
  }
  return absl::DataLossError("the data is corrupt or nested too deep");
}

}  // namespace graft::io
