// Encodes a protobuf message field by field, without copying weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace graft::io {

class FieldWriter {
 public:
  void AddVarint(int number, uint64_t value);
  // Copies the text that `first` and `rest` make together.
  void AddBytes(int number, std::string_view first, std::string_view rest = {});
  // Large `bytes` are only referred to, so they must outlive whatever this is added to.
  void AddBorrowed(int number, std::string_view bytes);
  void AddMessage(int number, const FieldWriter& message);

  // These add fields that are already encoded.
  void Append(std::string_view fields) { own_ += fields; }
  void Append(const FieldWriter& fields);

  size_t size() const { return own_.size() + borrowed_size_; }
  void Reserve(size_t size) { own_.reserve(size); }
  void Clear();

  // The encoding, in order.
  std::vector<std::string_view> Pieces() const;
  std::string Flatten() const;

 private:
  struct Borrowed {
    size_t offset;  // Where in own_ it belongs.
    std::string_view bytes;
  };

  void AddHeader(uint32_t tag, uint64_t value);

  std::string own_;
  std::vector<Borrowed> borrowed_;
  size_t borrowed_size_ = 0;
};

}  // namespace graft::io
