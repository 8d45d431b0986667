// What `graft compile` does once its flags are read.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "graft/compile/compile_graph.h"
#include "tool/model_input/model_input.h"

namespace graft::tool {

struct CompileFlags {
  ModelFlags input;
  CompileOptions options;
  std::string class_name;
  std::string object_path;
  std::string header_path;
};

absl::Status Compile(const CompileFlags& flags);

}  // namespace graft::tool
