#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graft/analysis/segmentation.h"
#include "helpers/expect.h"

namespace graft::test {

// Refuses placeholders, and Erf and Atan2, which stand for what a backend lacks.
inline bool IsSupported(const Node& node) {
  return node.op() != Op::kPlaceholder && node.op() != Op::kErf && node.op() != Op::kAtan2;
}

// "a b | c d": the segments in order, or the error.
inline std::string Layout(const absl::StatusOr<Segmentation>& segmentation) {
  if (!segmentation.ok()) return segmentation.status().ToString();
  std::vector<std::string> segments;
  for (const Segment& segment : *segmentation) {
    std::vector<std::string_view> names;
    for (const Node* node : segment.nodes()) names.push_back(node->name());
    segments.push_back(Join(names, " "));
  }
  return Join(segments, " | ");
}

}  // namespace graft::test
