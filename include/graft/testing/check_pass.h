// Tests a pass in one call, with any test framework.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "graft/pass_manager.h"

namespace graft {

// Builds the module that `before` describes in the text form, runs `pass` on it, and compares the
// result with `after` as CheckModule() does.
absl::Status CheckPass(const Pass& pass, std::string_view before, std::string_view after,
                       const OpRegistry& custom_ops = {});

}  // namespace graft
