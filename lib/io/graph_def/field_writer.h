// Encodes a protobuf message field by field, without copying weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/graph_def/field_reader.h"

namespace graft::io {

// A message within a message is written in place, and its length is filled in afterwards.
class FieldWriter {
 public:
  // A place in the encoding.
  struct Mark {
    size_t offset;  // Among the bytes that were copied.
    size_t size;
  };

  void AddVarint(int number, uint64_t value) { AddHeader(VarintTag(number), value); }
  void AddFloat(int number, float value);
  // Copies the text that `first` and `rest` make together.
  void AddBytes(int number, std::string_view first, std::string_view rest = {}) {
    AddHeader(BytesTag(number), first.size() + rest.size());
    Append(first);
    Append(rest);
  }
  // Large `bytes` are only referred to, so they must outlive this.
  void AddBorrowed(int number, std::string_view bytes);

  // What is added between these two is the value of field `number`.
  Mark Open(int number) {
    AddHeader(BytesTag(number), 0);
    return Here();
  }
  void Close(Mark start);

  // These add what is already encoded, and a number of a packed list.
  void Append(std::string_view encoding) {
    if (!encoding.empty()) own_ += encoding;
  }
  void AppendVarint(uint64_t value) {
    if (value >= 0x80) return AppendLongVarint(value);
    own_ += static_cast<char>(value);
  }

  size_t size() const { return own_.size() + borrowed_size_; }
  void Reserve(size_t size) { own_.reserve(size); }
  Mark Here() const { return {own_.size(), size()}; }
  // What was added since then, unless some of it is borrowed. Valid until the next change.
  std::optional<std::string_view> Since(Mark start) const;

  // The encoding, in order.
  std::vector<std::string_view> Pieces() const;
  std::string Flatten() &&;

 private:
  struct Borrowed {
    size_t offset;  // Where in own_ it belongs.
    std::string_view bytes;
  };

  void AddHeader(uint32_t tag, uint64_t value) {
    AppendVarint(tag);
    AppendVarint(value);
  }
  void AppendLongVarint(uint64_t value);

  std::string own_;
  std::vector<Borrowed> borrowed_;
  size_t borrowed_size_ = 0;
};

}  // namespace graft::io
