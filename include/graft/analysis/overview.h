// What a model holds, for someone who has not seen it before.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/module.h"

namespace graft {

struct Overview {
  // The top-level graph's Placeholders and _Args.
  std::vector<Output> inputs;
  // Its results if it has _Retvals. Otherwise a guess: what depends on an input, is read by nothing
  // and is not mere upkeep, such as an assignment or a summary.
  std::vector<Output> likely_outputs;

  // These cover the top-level graph and every function that is not polymorphic.
  int64_t num_nodes = 0;
  std::map<std::string, int64_t, std::less<>> op_counts;
  std::set<std::string, std::less<>> unknown_ops;
  int64_t constant_bytes = 0;  // As if every element were stored. It saturates.
  int64_t variable_bytes = 0;  // Of the top-level variables whose shape is declared in full.
};

// Reads no weights. Fails on a malformed function.
absl::StatusOr<Overview> Summarize(const Module& module);

}  // namespace graft
