// A compact text form, one node a line, for people and for tests. docs/ir.md has the syntax.
//
//   func double(x: float) {
//     sum = AddV2(x, x)
//     return sum
//   }
//   x = Placeholder() {dtype=float, shape=<batch, 4>}
//   y = PartitionedCall(x) {Tout=[float], f=@double}
//
// It is not for storing models: long tensors are cut short.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graft/ir/module.h"

namespace graft {

// Producers come first. Attributes that are at their default or follow from the inputs are left
// out.
std::string Print(const Node& node);
std::string Print(const Graph& graph);
// The functions in the library's order, then the top-level graph.
std::string Print(const Module& module);

// The inverse of Print(). The top-level graph and each body are verified. Errors give the line.
absl::StatusOr<Module> ParseModule(std::string_view text, OpRegistry custom_ops = {});

}  // namespace graft
