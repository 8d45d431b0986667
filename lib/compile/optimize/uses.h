// Which values a program needs.
#pragma once

#include <vector>

#include "compile/program/program.h"

namespace graft::compile {

// Counts the uses that results, updates and checks depend on. Linear in the program.
class Uses {
 public:
  explicit Uses(const Program& program);

  int count(Value value) const { return counts_[value->id]; }
  // Whether a loop needs this part of its state, or a branch this result.
  bool NeedsSlot(Value owner, size_t slot) const { return slots_[owner->id][slot]; }

 private:
  bool UseChecks(const Block& block);
  void Use(Value value);
  void UseSlot(Value owner, int slot);
  void UseOperands(Value value);

  std::vector<int> counts_;
  std::vector<std::vector<bool>> slots_;
  Values loop_of_parameter_;
  Values pending_;
};

}  // namespace graft::compile
