// Names that are safe in generated C and C++.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graft/compile/program_shape.h"

namespace graft::compile {

// For each buffer, distinct letters, digits and single underscores, fit to follow a prefix.
std::vector<std::string> SafeSuffixes(std::span<const BufferSpec> buffers);

// "my_net" gives "MyNetModel".
std::string DefaultClassName(std::string_view entry_point);

}  // namespace graft::compile
