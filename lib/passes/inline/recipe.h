// A body, prepared once for being copied many times.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/module.h"
#include "passes/inline/survey.h"

namespace graft::inlining {

struct Recipe {
  // What it takes for the call to wait for a node.
  enum class Anchor : uint8_t {
    kNone,
    kIfOrdered,  // A read, which matters only if a write may follow the call.
    kAlways,
  };

  struct Step {
    const Node* node = nullptr;
    const Operation* operation = nullptr;  // The node's, without its colocation.
    const Summary* inlined = nullptr;      // Of a call that is inlined in turn.
    Anchor anchor = Anchor::kNone;
    bool is_in_v1_context = false;
  };

  const Summary* summary = nullptr;
  Boundary boundary;
  std::vector<Step> steps;  // Producers first, without the boundary.
  // By node id: where its outputs start in a table of all outputs. One more entry gives the size.
  std::vector<int> first_output;
  std::vector<int> unneeded_arguments;  // Neither a result nor an effect depends on them.
  bool has_v1_control_flow = false;
};

absl::StatusOr<Recipe> MakeRecipe(const Summary& summary, Module& module);

}  // namespace graft::inlining
