// What a compiled model takes and gives.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graft/ir/data_type.h"

namespace graft {

struct BufferSpec {
  bool operator==(const BufferSpec&) const = default;

  std::string name;  // The config's name for it, else its node's. Any text.
  DataType dtype = DataType::kUnknown;
  std::vector<int64_t> sizes;
  bool is_updated = false;  // A variable that a call may overwrite.
};

struct ProgramShape {
  std::vector<BufferSpec> arguments;  // The feeds, then the variables.
  std::vector<BufferSpec> results;
};

}  // namespace graft
