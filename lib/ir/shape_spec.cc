#include "graft/ir/shape_spec.h"

#include <algorithm>

#include "graft/support/text.h"

namespace graft {

bool ShapeSpec::is_static() const {
  return has_rank_ && std::ranges::all_of(dims_, [](const DimSpec& dim) { return dim.size >= 0; });
}

std::string ToString(const ShapeSpec& shape) {
  if (!shape.has_rank()) return "[*]";
  std::vector<std::string> dims;
  for (const DimSpec& dim : shape.dims()) {
    if (dim.size != -1) {
      dims.push_back(Cat(dim.size));
    } else {
      dims.push_back(dim.name.empty() ? "?" : dim.name);
    }
  }
  return Cat('[', Join(dims), ']');
}

}  // namespace graft
