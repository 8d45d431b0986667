// Moves a checkpoint's values into the graph.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/config.h"
#include "graft/ir/module.h"
#include "graft/ir/saved_state.h"

namespace graft {

// How many nodes Freeze() may copy as it gives functions values in place of variables.
inline constexpr int64_t kMaxFrozenNodes = int64_t{1} << 22;

// The fields of a Model of the same names.
struct ModelState {
  std::vector<SavedState> saved_state = {};
  std::string init_op = {};
  // If an init op is needed and there is none, it takes this name, so whoever restored the model
  // runs the same node as before. By default "init".
  std::string restore_op = {};
};

struct FreezeResult {
  int64_t num_frozen = 0;         // Variables that became constants.
  int64_t num_bytes = 0;          // Of their values.
  std::vector<std::string> kept;  // Variables and tables that the init op now fills.
  std::string init_op;  // A pinned node to run once before any other; empty if it is idle.
};

// Drops the nodes that neither `config`, the init op nor the graph's roots need, and turns each
// variable that the rest only reads into a Const of the same name, through calls, branches and
// loops. Other variables and mutable tables stay, and the init op gives them their saved values.
// The variables that `config` lists are left alone.
//
// Tensors of `config` that the graph no longer has, as after InitGraph(), are ignored if it has
// _Retval nodes. Fails if there is nothing to compute or a needed variable has no value; the module
// may then be partly changed. Linear in the module, plus the reading of the values.
absl::StatusOr<FreezeResult> Freeze(Module& module, const ModelState& state,
                                    const Config& config = {});

// Makes the init op give every variable and table its saved value, and changes nothing else. A
// module that is not frozen needs this before it is saved, or the file will lack its weights.
absl::StatusOr<FreezeResult> EmbedSavedState(Module& module, const ModelState& state);

}  // namespace graft
