// Random programs of nested loops, branches and calls, for property tests.
#pragma once

#include <cstdint>

#include "graft/ir/module.h"

namespace graft::test {

// A module that takes two int32 scalars as _Arg nodes and returns two as _Retval nodes. It reads
// and writes the int32 variables "a" and "b", in an order that no valid schedule changes.
//
// It mixes v1 and functional control flow. Conditionals share predicates and read each other's
// arms, as gradients do. Resources come before other operands and are returned in any order.
Module RandomNest(uint32_t seed);

}  // namespace graft::test
