// Loads a model in any of TensorFlow's formats, with what surrounds its graph.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/config.h"
#include "graft/ir/module.h"
#include "graft/ir/saved_state.h"

namespace graft {

// One way to call a model.
struct Signature {
  struct Entry {
    std::string key;  // The parts of a sparse or ragged tensor have a suffix.
    std::string tensor;
    DataType type = DataType::kUnknown;
    ShapeSpec shape = {};
  };

  std::string name;
  std::vector<Entry> inputs = {};  // In the order of their keys.
  std::vector<Entry> outputs = {};
};

// A file that a SavedModel reads. Its node is a PlaceholderWithDefault, so it needs no feed.
struct Asset {
  std::string node;
  std::string path;  // Absolute.
};

struct Model {
  Module module;
  std::vector<std::string> tags = {};
  std::vector<Signature> signatures = {};  // In the order of their names.
  std::vector<Asset> assets = {};
  std::string init_op = {};     // A pinned node to run once before any other, if there is one.
  std::string restore_op = {};  // The node that reads the checkpoint, if there is one.
  // These values are not in `module`: Freeze() or EmbedSavedState() puts them there.
  std::vector<SavedState> saved_state = {};
};

struct ModelOptions {
  // Which MetaGraph of a SavedModel. By default the only one, or else the one tagged just "serve".
  std::vector<std::string> tags = {};
  // As Checkpoint::Open() takes it. By default a SavedModel's own, or the one beside a .meta file.
  std::string checkpoint = {};
  // Besides those that a MetaGraph itself declares.
  OpRegistry custom_ops = {};
};

// `path` is a GraphDef, a MetaGraphDef, a SavedModel's folder or its saved_model.pb, binary or
// text. No weights are read: a fault in the default checkpoint shows when `saved_state` is.
absl::StatusOr<Model> LoadModel(const std::string& path, const ModelOptions& options = {});

// The feeds and fetches of a signature: by default "serving_default", or else the only one. A
// failure lists the choices.
absl::StatusOr<Config> SignatureConfig(const Model& model, std::string_view signature = {});

}  // namespace graft
