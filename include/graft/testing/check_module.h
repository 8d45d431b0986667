// Compares a module with the text form of what a test expects. It needs no test framework.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "graft/ir/module.h"

namespace graft {

// OK if `module` verifies and has the functions and nodes of `expected`, in any order. Otherwise
// the message lists the missing lines (-) and the surplus ones (+), then the whole module.
absl::Status CheckModule(const Module& module, std::string_view expected);

}  // namespace graft
