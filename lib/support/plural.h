// Counts in messages.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "graft/support/text.h"

namespace graft {

// "1 node", "3 nodes".
inline std::string Count(size_t count, std::string_view noun) {
  return Cat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace graft
