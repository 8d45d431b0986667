// When each buffer is in use.
#pragma once

#include <vector>

#include "compile/plan/schedule.h"

namespace graft::compile {

// Times count steps in the order they are written. A loop or branch takes one time before its
// blocks and one after, and a buffer that is used both inside and outside it lives through both.
struct Lifetime {
  int first = -1;  // Negative if it is never used.
  int last = -1;
};

std::vector<Lifetime> FindLifetimes(const Schedule& schedule);

}  // namespace graft::compile
