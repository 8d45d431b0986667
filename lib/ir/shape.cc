#include "graft/ir/shape.h"

#include <vector>

#include "graft/support/text.h"

namespace graft {

std::optional<Sizes> Shape::sizes() const {
  if (!is_static()) return std::nullopt;
  Sizes sizes;
  for (const Dim dim : dims()) sizes.push_back(dim.value());
  return sizes;
}

std::string ToString(Shape shape) {
  return shape.has_rank() ? Cat('[', Join(shape.dims()), ']') : "[*]";
}

ShapeSpec ToSpec(Shape shape) {
  if (!shape.has_rank()) return {};
  std::vector<DimSpec> dims;
  dims.reserve(shape.dims().size());
  for (const Dim dim : shape.dims()) {
    dims.emplace_back(dim.value_or(-1), dim.is_symbolic() ? ToString(dim) : std::string());
  }
  return ShapeSpec(std::move(dims));
}

}  // namespace graft
