#include "graft/ir/node.h"

#include <algorithm>

#include "graft/ir/graph.h"
#include "graft/support/text.h"

namespace graft {

bool Node::has_data_uses() const {
  return !std::all_of(uses_, uses_ + num_outputs_,
                      [](const UseList& uses) { return uses.empty(); });
}

std::string ToString(Output output) {
  return output ? Cat(output.node->name(), ':', output.port) : "(unconnected)";
}

std::string ToString(const Node& node) {
  std::string text = Cat("node '", node.name(), "' (", node.op_name(), ")");
  const std::string_view function = node.graph().function_name();
  if (!function.empty()) Append(text, " in function '", function, "'");
  return text;
}

}  // namespace graft
