// Turns TensorFlow 1 control flow into functional ops.
#pragma once

#include "absl/status/statusor.h"
#include "graft/ir/module.h"

namespace graft {

struct FunctionalizeOptions {
  // Leaves `_class` attributes that name nodes which are gone, as TensorFlow's own pass does,
  // although tf.import_graph_def refuses them.
  bool keep_dangling_colocations = false;
};

struct FunctionalizeResult {
  int num_loops = 0;         // While nodes made.
  int num_conditionals = 0;  // If and Case nodes made.
};

// Replaces Switch, Merge, Enter, Exit, NextIteration and LoopCond by If, Case and While, in the
// top-level graph and in every function that it runs. Nodes outside all loops and branches keep
// their names; a Merge or an Exit survives as an Identity. Nodes inside one move to new functions,
// or are dropped if nothing outside depends on them.
//
// Fails, naming the node and leaving the module as it was, on control flow that does not nest, such
// as a fetch from inside a branch. Close to linear at any depth of nesting.
absl::StatusOr<FunctionalizeResult> Functionalize(Module& module,
                                                  const FunctionalizeOptions& options = {});

}  // namespace graft
