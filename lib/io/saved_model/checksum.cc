#include "io/saved_model/checksum.h"

#include <bit>
#include <string>

#include "isa-l/crc.h"

namespace graft::io {
namespace {

// `state` is the complement of the CRC32C so far.
uint32_t Extend(uint32_t state, std::string_view bytes) {
  constexpr size_t kChunkSize = size_t{1} << 30;  // ISA-L counts in ints.
  for (size_t at = 0; at < bytes.size(); at += kChunkSize) {
    const std::string_view chunk = bytes.substr(at, kChunkSize);
    state = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(chunk.data())),
                        static_cast<int>(chunk.size()), state);
  }
  return state;
}

}  // namespace

uint32_t StoredChecksum(const Tensor& tensor, std::string_view bytes) {
  uint32_t state = UINT32_MAX;
  if (tensor.dtype() == DataType::kString) {
    // The lengths count as fixed-size numbers, not as the varints that they are stored as.
    size_t size_after_lengths = kLengthChecksumSize;
    for (const std::string& text : tensor.strings()) {
      const uint64_t length = text.size();
      const size_t width = length > UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
      state = Extend(state, {reinterpret_cast<const char*>(&length), width});
      size_after_lengths += length;
    }
    bytes.remove_prefix(bytes.size() - size_after_lengths);
  }
  constexpr uint32_t kMask = 0xa282ead8;
  return std::rotr(~Extend(state, bytes), 15) + kMask;
}

}  // namespace graft::io
