// What the fuzz targets and their two drivers share.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <random>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace graft::fuzz {

// Each target defines these two. Try() returns unless `input` shows a fault.
bool TakesGraphs();  // If not, it is best fed noise.
void Try(std::string_view input);

// A binary GraphDef with a few fields of `input` changed, or nothing if `input` is no GraphDef.
// Changing bytes alone would rarely get past the parser.
std::optional<std::string> MutateGraphDef(std::string_view input, std::mt19937_64& random);

inline void Require(bool holds, std::string_view claim) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", std::string(claim).c_str());
  std::abort();
}

inline void RequireOk(const absl::Status& status, std::string_view claim) {
  if (!status.ok()) Require(false, std::string(claim) + ": " + status.ToString());
}

}  // namespace graft::fuzz
