#include "io/graph_def/field_writer.h"

#include <utility>

#include "google/protobuf/io/coded_stream.h"

namespace graft::io {
namespace {

constexpr size_t kMinBorrowedBytes = 512;  // Below this, copying is the cheaper.

class Varint {
 public:
  explicit Varint(uint64_t value)
      : size_(google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, bytes_) -
              bytes_) {}
  std::string_view encoding() const { return {reinterpret_cast<const char*>(bytes_), size_}; }

 private:
  uint8_t bytes_[10];
  size_t size_;
};

}  // namespace

void FieldWriter::AppendLongVarint(uint64_t value) { own_ += Varint(value).encoding(); }

void FieldWriter::AddFloat(int number, float value) {
  AppendVarint(Fixed32Tag(number));
  own_.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

void FieldWriter::AddBorrowed(int number, std::string_view bytes) {
  if (bytes.size() < kMinBorrowedBytes) return AddBytes(number, bytes);
  AddHeader(BytesTag(number), bytes.size());
  borrowed_.push_back({own_.size(), bytes});
  borrowed_size_ += bytes.size();
}

// Open() left one byte for the length. A longer one moves the message up.
void FieldWriter::Close(Mark start) {
  const Varint length(size() - start.size);
  own_[start.offset - 1] = length.encoding()[0];
  const std::string_view rest = length.encoding().substr(1);
  if (rest.empty()) return;
  own_.insert(start.offset, rest);
  for (auto part = borrowed_.rbegin(); part != borrowed_.rend() && part->offset > start.offset;
       ++part) {
    part->offset += rest.size();
  }
}

std::optional<std::string_view> FieldWriter::Since(Mark start) const {
  const std::string_view own = std::string_view(own_).substr(start.offset);
  return own.size() == size() - start.size ? std::optional(own) : std::nullopt;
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

std::string FieldWriter::Flatten() && {
  if (borrowed_.empty()) return std::move(own_);
  std::string encoding;
  encoding.reserve(size());
  for (const std::string_view piece : Pieces()) encoding += piece;
  return encoding;
}

}  // namespace graft::io
