// Random models of a wanted size. Each has the feed "x", of shape [batch, 4, 16], and the fetch
// "out".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "benchmark/benchmark.h"
#include "graft/ir/config.h"
#include "graft/ir/module.h"

namespace graft::bench {

// New for each run unless --seed is given, so that nothing is tuned to one graph.
inline uint32_t seed = 0;

using MakeModel = Module (*)(int64_t nodes);

// Residual blocks of dense layers, with reshapes by the batch, constant arithmetic and some Erf.
Module Network(int64_t nodes);
// Binary ops with long skip edges, some of them repeated, dead or Atan2.
Module Tangle(int64_t nodes);
// TensorFlow 1 conditionals and loops in a row.
Module V1ControlFlow(int64_t nodes);
// Stateful calls in a row, each to a loop that takes a variable first.
Module Calls(int64_t nodes);

Config Endpoints(const DimSpec& batch = "batch");
bool IsSupported(const Node& node);

// A path in a folder that is removed at exit.
std::string ScratchPath(std::string_view name);

// A benchmark whose work fails must not report a time.
void Check(const absl::Status& status);
template <typename T>
T Checked(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// The argument is the number of nodes.
void SmallToLarge(benchmark::internal::Benchmark* benchmark);
void ReportTimePerNode(benchmark::State& state);

}  // namespace graft::bench
