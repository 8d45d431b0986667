// Shapes of graphs in the text form, as text; and the values of symbolic sizes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "graft/analysis/shape_refiner.h"

namespace graft::test {

// With `?` for each symbol that has no name.
std::string ShapeText(Shape shape);

struct ExpectedShape {
  std::string_view tensor;
  std::string_view shape;
};

void ExpectRefined(std::string_view module_text, std::initializer_list<ExpectedShape> expected,
                   const RefineShapesOptions& options = {});
absl::Status RefineText(std::string_view module_text);

// Values by the text of a symbol.
using SymbolValues = std::map<std::string, int64_t, std::less<>>;

// Null if a symbol has no value, or if it divides by zero.
std::optional<int64_t> Substitute(Dim dim, const SymbolValues& values);

}  // namespace graft::test
