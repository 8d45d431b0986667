#include "tool/command/commands.h"
namespace graft::tool {
absl::Status Inspect(const InspectFlags&, const ToolExtensions&) {
  return Unimplemented("inspect");
}
}  // namespace graft::tool
