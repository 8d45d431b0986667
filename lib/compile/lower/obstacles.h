// Why values could not be lowered, and the one message that lists it all.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "compile/lower/datum.h"
#include "graft/ir/graph.h"
#include "graft/support/status.h"

namespace graft::compile::lowering {

// A status's code says under which heading it is listed. Unimplemented() is for what is
// unsupported, and every code but these three is for a mistake in the graph.
template <typename... Parts>
absl::Status NotConstant(const Parts&... parts) {
  return FailedPrecondition(parts...);
}
template <typename... Parts>
absl::Status UnknownSize(const Parts&... parts) {
  return absl::OutOfRangeError(Cat(parts...));
}

// Causes form a graph of their own, so that only those behind a needed value are reported: not
// those of unused results, nor those of an attempt at a loop that was given up.
class Obstacles {
 public:
  // `earlier` also stands in the way of the same value.
  Blocked Add(const Node& node, absl::Status reason, std::optional<Blocked> earlier = std::nullopt);
  // All that blocks any of `data`, if anything does.
  std::optional<Blocked> Among(std::span<const Datum> data);

  // `main` is the top-level graph, for tracing demands for constants back to its arguments.
  absl::Status Report(Blocked blocked, const Graph& main) const;

  struct Cause {
    const Node* node = nullptr;  // Null if it only joins earlier causes.
    absl::Status reason;
    std::vector<int> earlier;
  };

 private:
  Blocked Push(Cause cause);
  std::vector<const Cause*> Behind(Blocked blocked) const;

  std::vector<Cause> causes_;
};

// The config's name for an _Arg or _Retval of the top-level graph, else that of the fed or fetched
// tensor.
std::string BoundaryName(const Node& node);

}  // namespace graft::compile::lowering
