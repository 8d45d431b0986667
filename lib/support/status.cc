#include "graft/support/status.h"

#include "support/strings.h"

namespace graft::internal {

absl::Status Prefixed(const absl::Status& status, std::string_view prefix) {
  return {status.code(), Cat(prefix, ": ", ToStd(status.message()))};
}

}  // namespace graft::internal
