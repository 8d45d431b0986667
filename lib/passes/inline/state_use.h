// How a node or a body uses state, which decides what has to stay in order.
#pragma once

#include <cstdint>

#include "graft/ir/graph.h"

namespace graft::inlining {

// Two nodes must keep their order if one writes and the other reads or writes. Every other side
// effect, such as an Assert's, counts as a write.
enum class StateUse : uint8_t { kNone, kReads, kWrites };

// Judges a node that runs functions by its op alone.
StateUse StateUseOf(const Node& node);

}  // namespace graft::inlining
