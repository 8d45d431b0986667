// Carrying out the steps of a schedule, in place.
#pragma once

#include "absl/status/statusor.h"
#include "passes/functionalize/nesting.h"
#include "passes/functionalize/schedule.h"

namespace graft::functionalize {

// What the steps for one graph share.
struct Conversion {
  Graph& graph;
  Nesting& nesting;
  std::vector<Wait>& waits;
  bool is_rehearsal = false;         // On a copy, to see whether it fails: no function is made.
  NodeMap<uint8_t> num_copies = {};  // How many conditionals compute a node that is still there.
  NodeMap<const Node*> copies = {};  // The latest copy of a node in a function.
  NodeMap<int> leaves_with = {};     // Which piece of a conditional, from 1, takes a node away.
  NodeMap<int> claimed_by = {};      // Which search of FindPieces(), from 1; else 0.
  int num_pieces = 0;
};

absl::Status ConvertLoop(const Step& step, Conversion& conversion);

// Makes an If or Case for each group of the step's Merges that share nodes. Returns their number.
absl::StatusOr<int> ConvertConditional(const Step& step, Conversion& conversion);

}  // namespace graft::functionalize
