#include "io/graph_def/field_writer.h"

#include "google/protobuf/io/coded_stream.h"
#include "io/graph_def/field_reader.h"

namespace graft::io {
namespace {

constexpr size_t kMinBorrowedBytes = 512;  // Below this, copying is the cheaper.

}  // namespace

void FieldWriter::AddHeader(uint32_t tag, uint64_t value) {
  using google::protobuf::io::CodedOutputStream;
  uint8_t header[15];
  uint8_t* end = CodedOutputStream::WriteVarint32ToArray(tag, header);
  end = CodedOutputStream::WriteVarint64ToArray(value, end);
  own_.append(reinterpret_cast<const char*>(header), end - header);
}

void FieldWriter::AddVarint(int number, uint64_t value) { AddHeader(VarintTag(number), value); }

void FieldWriter::AddBytes(int number, std::string_view first, std::string_view rest) {
  AddHeader(BytesTag(number), first.size() + rest.size());
  own_ += first;
  if (!rest.empty()) own_ += rest;
}

void FieldWriter::AddBorrowed(int number, std::string_view bytes) {
  if (bytes.size() < kMinBorrowedBytes) return AddBytes(number, bytes);
  AddHeader(BytesTag(number), bytes.size());
  borrowed_.push_back({own_.size(), bytes});
  borrowed_size_ += bytes.size();
}

void FieldWriter::AddMessage(int number, const FieldWriter& message) {
  AddHeader(BytesTag(number), message.size());
  Append(message);
}

void FieldWriter::Append(const FieldWriter& fields) {
  for (const Borrowed& part : fields.borrowed_) {
    borrowed_.push_back({own_.size() + part.offset, part.bytes});
  }
  borrowed_size_ += fields.borrowed_size_;
  own_ += fields.own_;
}

void FieldWriter::Clear() {
  own_.clear();
  borrowed_.clear();
  borrowed_size_ = 0;
}

std::vector<std::string_view> FieldWriter::Pieces() const {
  const std::string_view own = own_;
  std::vector<std::string_view> pieces;
  size_t offset = 0;
  for (const Borrowed& part : borrowed_) {
    pieces.push_back(own.substr(offset, part.offset - offset));
    pieces.push_back(part.bytes);
    offset = part.offset;
  }
  pieces.push_back(own.substr(offset));
  return pieces;
}

std::string FieldWriter::Flatten() const {
  std::string encoding;
  encoding.reserve(size());
  for (const std::string_view piece : Pieces()) encoding += piece;
  return encoding;
}

}  // namespace graft::io
