// Loads the model and the config that the command line names.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/io/saved_model.h"
#include "graft/passes/freeze.h"

namespace graft::tool {

struct ModelFlags {
  std::string model;
  std::string config;
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;
  std::string signature;
  std::vector<std::string> tags;
  std::string checkpoint;
  std::vector<std::string> op_defs;
};

absl::StatusOr<Model> LoadModelInput(const ModelFlags& flags, OpRegistry custom_ops = {});

inline ModelState StateOf(const Model& model) {
  return {model.saved_state, model.init_op, model.restore_op};
}

// Whether the flags themselves say where to feed and fetch.
bool NamesEndpoints(const ModelFlags& flags);

// --config or else the model's signature, with --feed and --fetch laid over it. Having none of
// these is wrong usage.
absl::StatusOr<Config> ConfigFor(const ModelFlags& flags, const Model& model);

}  // namespace graft::tool
