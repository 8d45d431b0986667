// Computes at transformation time what does not depend on a model's inputs or state.
// docs/passes/fold-constants.md is the guide.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "graft/ir/module.h"

namespace graft {

class ShapeRegistry;

struct FoldConstantsOptions {
  // How far the stored bytes of the model's constants may grow in all. A fold that frees as much as
  // it makes, such as the transpose of a weight that nothing else reads, does not count.
  int64_t max_growth_bytes = int64_t{10} << 20;
  // How many nodes may be copied in all from the branches that an If or Case is known to take.
  int64_t max_inlined_nodes = int64_t{1} << 20;
  // Also folds what follows from shapes, such as the Shape of a Placeholder whose shape is static.
  bool use_shapes = true;
  const ShapeRegistry* shape_functions = nullptr;  // For ops that are not built in. Not owned.
};

struct FoldConstantsResult {
  int64_t num_folded = 0;    // Nodes whose results became constants.
  int64_t num_branches = 0;  // If, Case and Switch nodes that were decided.
};

// Folds the top-level graph and each function that it runs. A folded node keeps its name, device
// and pin, and still waits for whatever it waited for; nodes that only served it are erased. An op
// that would fail when run is left to fail then.
//
// Fails, changing nothing, on a module that Verify() refuses.
// Linear in the module and in the bytes of its constants.
absl::StatusOr<FoldConstantsResult> FoldConstants(Module& module,
                                                  const FoldConstantsOptions& options = {});

}  // namespace graft
