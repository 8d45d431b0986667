// Small pieces of the text that people read.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "graft/ir/node.h"
#include "graft/support/text.h"
#include "support/plural.h"

namespace graft::tool {

// "a, b, c and 4 more".
inline std::string FirstFew(std::span<const std::string> items, size_t most = 4) {
  if (items.size() <= most) return Join(items);
  return Cat(Join(items.first(most)), " and ", items.size() - most, " more");
}

// The tensor that an _Arg or _Retval stands for; for any other node, its name.
inline std::string EndpointName(const Node& node) {
  const std::string_view id = node.attr(node.op() == Op::kArg ? "_feed_id" : "_fetch_id").string();
  return std::string(id.empty() ? node.name() : id);
}

}  // namespace graft::tool
