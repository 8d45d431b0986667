// Writes what TextReader reads.
#pragma once

#include <string>
#include <string_view>

namespace graft {

// 'text', with C escapes.
std::string Quoted(std::string_view text);
// Bare if it can be read back that way, otherwise quoted.
std::string NameLiteral(std::string_view name);

}  // namespace graft
