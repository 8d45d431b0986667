// The frame of every pass: a program is never edited, but copied with changes.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "compile/optimize/uses.h"
#include "compile/program/builder.h"

namespace graft::compile {

// Copies what a program needs, leaving out dead code and loop state that is unused or unchanged.
class Rewriter {
 public:
  explicit Rewriter(const Program& program);
  virtual ~Rewriter() = default;

  absl::StatusOr<Program> Run() &&;

 protected:
  // What stands for `old` in the new program, or null for a plain copy. `copy` is `old` with the
  // new program's operands. Loops and branches do not come here; their contents do.
  virtual Value Rewrite(Value /*old*/, const Instruction& /*copy*/) { return nullptr; }

  bool HasOneUse(Value old) const { return uses_.count(old) == 1; }

  Builder builder_;

 private:
  Values Renamed(const Values& old) const;
  void CopyInstructions(const Block& block);
  Block CopyBlock(const Block& block, const std::vector<int>& result_slots);
  void CopyLoop(Value loop);
  void CopyBranch(Value branch);

  const Program& program_;
  Uses uses_;
  Values renamed_;                // By old id.
  std::vector<Values> outcomes_;  // Of each old loop and branch, by slot.
};

}  // namespace graft::compile
