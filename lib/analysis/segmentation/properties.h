// What the nodes of a segment must agree on.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "graft/analysis/control_contexts.h"
#include "graft/analysis/segment_reasons.h"
#include "graft/ir/dim.h"

namespace graft::segmentation {

// The fields of "/job:worker/replica:0/task:1/device:GPU:2". An empty one is not specified.
struct Device {
  std::string_view job;
  std::string_view replica;
  std::string_view task;
  std::string_view type;
  std::string_view id;
  std::string_view malformed;  // The whole name, if it is not of that form.
};

// Null if `name` is empty; else it holds views of `name`. "/gpu:0" means "/device:GPU:0".
std::shared_ptr<const Device> ParseDevice(std::string_view name);
std::string ToString(const Device& device);

struct ClusterProperties {
  // These must be equal.
  ContextId context = kRootContext;
  int group = 0;
  // These must be equal where both are given.
  std::shared_ptr<const Device> device = {};
  std::optional<Dim> batch_size = {};
  std::optional<int64_t> max_batch_size = {};
};

// The first thing that keeps two clusters apart, or Obstacle::kNone.
Obstacle Conflict(const ClusterProperties& a, const ClusterProperties& b);
std::optional<ClusterProperties> Merge(const ClusterProperties& a, const ClusterProperties& b);

}  // namespace graft::segmentation
