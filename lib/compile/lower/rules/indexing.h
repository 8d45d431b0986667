// Reading and writing parts of a tensor, for the ops on tensors and their twins on variables. Each
// takes its other operands from `site`, where they follow the tensor or the variable.
#pragma once

#include <optional>

#include "compile/lower/rules.h"

namespace graft::compile::lowering {

// How an update meets the element that is there.
enum class Meeting : uint8_t { kReplace, kAdd, kSubtract, kMultiply, kMin, kMax };

Array GatherAlong(Site& site, Array x, int64_t axis);
Array GatherSlices(Site& site, Array x);
Array ScatterRows(Site& site, Array x, Meeting meeting);
Array ScatterSlices(Site& site, Array x, Meeting meeting);
Array AssignStridedSlice(Site& site, Array x);

}  // namespace graft::compile::lowering
