// Makes values flow where the handles of frozen variables did.
#pragma once

#include "absl/status/status.h"
#include "graft/ir/module.h"
#include "passes/freeze/handle_classes.h"

namespace graft::freeze {

// Changes each node of the top-level graph that takes a handle of a frozen class, in place, into
// its counterpart for values. A function that takes one is copied, once for each way in which its
// arguments are frozen, and changed likewise. The variables themselves are left to the caller.
absl::Status Retype(Module& module, HandleClasses classes, const Summaries& summaries);

}  // namespace graft::freeze
