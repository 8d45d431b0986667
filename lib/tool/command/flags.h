// What each command of `graft` is told.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tool/model_input/model_input.h"

namespace graft::tool {

struct SegmentFlags {
  std::vector<std::string> unsupported_ops;
  std::vector<std::string> supported_ops;
  std::vector<std::string> excluded_nodes;
  int min_size = 2;
  std::optional<int> max_segments;
  bool connected = false;
  bool implicit_batch = false;
  std::optional<int64_t> max_batch_size;
  bool static_non_batch_dims = false;
};

struct PipelineFlags {
  ModelFlags input;
  std::string passes;
  SegmentFlags segment;
  bool variable_args = false;
  bool xla_form = false;
  bool rearrange_case = false;
  bool verify_each = false;
  bool dump = false;
};

struct PictureFlags {
  int fold_scopes = 0;
  bool hide_constants = false;
  std::string focus;
  int radius = 3;
};

struct OptFlags {
  PipelineFlags pipeline;
  PictureFlags picture;
  std::string output;
  std::string report;
  bool print = false;
  int repeat = 1;
};

struct ExplainFlags {
  PipelineFlags pipeline;
  std::string name;
};

struct InspectFlags {
  ModelFlags input;
  bool json = false;
};

}  // namespace graft::tool
