#include <utility>

#include "graft/ops/shape_registry.h"
#include "graft/support/status.h"

namespace graft {

absl::Status ShapeRegistry::Add(std::string_view op_name, ShapeFunction function) {
  if (!function) return InvalidArgument("the shape function for op '", op_name, "' is empty");
  if (functions_.emplace(op_name, std::move(function)).second) return absl::OkStatus();
  return InvalidArgument("op '", op_name, "' has a shape function already");
}

absl::Status ShapeRegistry::Add(std::string_view op_name, std::string_view pattern) {
  GRAFT_RETURN_IF_ERROR(CheckShapePattern(pattern));
  return Add(op_name, [text = std::string(pattern)](ShapeContext& c) { c.Match(text); });
}

const ShapeFunction* ShapeRegistry::Find(std::string_view op_name) const {
  const auto found = functions_.find(op_name);
  return found != functions_.end() ? &found->second : nullptr;
}

}  // namespace graft
