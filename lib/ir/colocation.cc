#include "graft/ir/colocation.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "graft/support/status.h"

namespace graft {

absl::Status DropDanglingColocations(Graph& graph) {
  const auto is_dangling = [&](std::string_view group) {
    constexpr std::string_view kPrefix = "loc:@";
    return group.starts_with(kPrefix) && graph.Find(group.substr(kPrefix.size())) == nullptr;
  };
  for (const Node& node : graph.nodes()) {
    const AttrValue* groups = node.attrs().Find("_class");
    if (groups == nullptr || std::ranges::none_of(groups->strings(), is_dangling)) continue;
    std::vector<std::string> remaining(groups->strings().begin(), groups->strings().end());
    std::erase_if(remaining, is_dangling);
    AttrList attrs = node.attrs();
    attrs.Erase("_class");
    if (!remaining.empty()) attrs.Set("_class", std::move(remaining));
    GRAFT_RETURN_IF_ERROR(graph.SetAttrs(node, std::move(attrs)));
  }
  return absl::OkStatus();
}

}  // namespace graft
