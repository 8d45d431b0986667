// Turns NodeDefs into nodes, for the top level and for function bodies alike.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graft/ir/module.h"
#include "graft/proto/graph.pb.h"
#include "io/graph_def/attr_reader.h"
#include "support/strings.h"

namespace graft::io {

// The parts of an encoded NodeDef.
struct NodeDefView {
  // Fails if it is malformed or has an invalid name. Reuses the room of earlier calls.
  absl::Status Read(std::string_view encoding);

  std::string_view name;
  std::string_view op;
  std::string_view device;
  std::vector<std::string_view> data_inputs;
  std::vector<std::string_view> control_inputs;  // Without the "^".
  // From the first field of the kind to the last, so other fields may lie between.
  std::string_view attr_fields;
  std::string_view extra_fields;
};

// What a FunctionDef says of one _Arg or _Retval node.
struct BoundaryDef {
  Op op = Op::kArg;
  DataType type = DataType::kUnknown;
  int index = 0;
  std::optional<uint32_t> resource_id = {};
  std::string_view attr_fields = {};    // An encoded FunctionDef.ArgAttrs.
  std::string_view handle_fields = {};  // Fields of an OpDef.ArgDef.
};

// Most nodes repeat the op and the attribute bytes of an earlier one, and then cost one hash lookup
// and no decoding. Serves one module, from one thread at a time.
class NodeReader {
 public:
  // `owner` keeps alive every encoding that this is given.
  NodeReader(std::shared_ptr<const void> owner, int producer_version, size_t num_nodes,
             size_t file_size);

  // A few bytes can stand for a long list. Each node, input and output is counted here before it
  // is made, which fails past kMaxExpansion.
  absl::Status Count(int64_t parts) {
    if (parts > parts_left_) return TooManyParts();
    parts_left_ -= parts;
    return absl::OkStatus();
  }

  // Counts the node too. An unknown op has no inputs until RefitInputs().
  absl::StatusOr<const Operation*> ReadOperation(const NodeDefView& def, Module& module,
                                                 Bindings& bindings);
  absl::StatusOr<const Operation*> ReadBoundary(const BoundaryDef& def, Module& module,
                                                Bindings& bindings);

  AttrReader& attrs() { return attrs_; }

 private:
  struct OperationKey {
    bool operator==(const OperationKey&) const = default;

    std::string_view op;
    std::string_view attr_fields;
  };
  struct Hash {
    size_t operator()(const OperationKey& key) const;
  };

  [[gnu::cold]] static absl::Status TooManyParts();
  absl::StatusOr<const Operation*> DecodeOperation(const NodeDefView& def, Module& module,
                                                   Bindings& bindings);

  AttrReader attrs_;
  int producer_version_;
  int64_t parts_left_;
  absl::flat_hash_map<OperationKey, const Operation*, Hash> operations_;
};

// Adds the node without its control edges. If its name is taken, it gets another.
const Node& AddNode(const NodeDefView& def, const Operation& operation,
                    std::span<const Output> inputs, Graph& graph);

// Gives each unknown op as many outputs as are read. Widening costs the whole width, so it doubles
// while reading and is cut back at the end.
class UnknownOutputs {
 public:
  UnknownOutputs(Graph& graph, NodeReader& reader) : graph_(graph), reader_(reader) {}

  absl::Status Include(const Node& node, int port);  // `port` is below kMaxOutputs.
  void Finish();

 private:
  Graph& graph_;
  NodeReader& reader_;
  std::map<NodeId, int> last_ports_;
};

// For a node with `count` data inputs, which `operation` does not take. That is an error unless the
// op is unknown, and then this gives its like that does take them.
absl::StatusOr<const Operation*> RefitInputs(const Operation& operation, size_t count,
                                             std::string_view node_name, Module& module);

}  // namespace graft::io
