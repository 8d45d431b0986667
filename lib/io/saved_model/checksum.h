// The checksums of a checkpoint's entries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "graft/ir/tensor.h"

namespace graft::io {

// Strings have a checksum of their lengths between those and their text.
inline constexpr size_t kLengthChecksumSize = 4;

// What the entry of `tensor`, which was read from `bytes`, must say.
uint32_t StoredChecksum(const Tensor& tensor, std::string_view bytes);

}  // namespace graft::io
