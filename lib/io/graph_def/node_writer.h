// Encodes nodes as NodeDefs, for the top level and for function bodies alike.
#pragma once

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_set.h"
#include "graft/ir/graph.h"
#include "graft/proto/graph.pb.h"
#include "io/graph_def/field_writer.h"
#include "support/arena.h"
#include "support/strings.h"

namespace graft::io {

// The names that a graph's nodes are saved under: their own, unless TensorFlow would refuse those.
class SavedNames {
 public:
  explicit SavedNames(const Graph& graph);

  // Gives `name` to `owner`. Another node that has it is renamed.
  void Claim(std::string_view name, const Node& owner);
  // A valid name like `wanted` that nothing else has.
  std::string_view Invent(std::string_view wanted);

  std::string_view operator[](const Node& node) const {
    if (changed_.empty()) return node.name();
    const auto found = changed_.find(&node);
    return found != changed_.end() ? found->second : node.name();
  }

 private:
  const Graph& graph_;
  absl::flat_hash_map<const Node*, std::string_view> changed_;
  absl::node_hash_set<std::string> taken_;  // Besides the names in the graph.
  int next_suffix_ = 1;
};

// Reuses the encoded attributes of an Operation for its later nodes. Borrows from their tensors.
class NodeWriter {
 public:
  NodeWriter(int producer_version, FieldWriter& out)
      : producer_version_(producer_version), out_(out) {}

  FieldWriter& out() { return out_; }

  // One NodeDef, as field `number`, is a call to Begin(), to AddInput() for each data input, and to
  // Finish(), which takes the control inputs and all else from `node`.
  void Begin(int number, std::string_view name, const Operation& operation);
  void AddInput(std::string_view producer, std::string_view port) {
    out_.AddBytes(tf::NodeDef::kInputFieldNumber, producer, port);
  }
  void Finish(const Node& node, const SavedNames& names);

 private:
  void AddAttrsOf(const Operation& operation);
  AttrList AttrsAsLoaded(const Operation& operation) const;

  int producer_version_;
  FieldWriter& out_;
  FieldWriter::Mark start_ = {};
  Arena arena_;
  absl::flat_hash_map<const Operation*, std::string_view> encoded_attrs_;
};

}  // namespace graft::io
