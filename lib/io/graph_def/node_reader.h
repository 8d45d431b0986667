// Turns NodeDefs into nodes, for the top level and for function bodies alike.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graft/ir/module.h"
#include "io/graph_def/attr_proto.h"
#include "io/graph_def/field_reader.h"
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
  bool operator==(const BoundaryDef&) const = default;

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
  absl::Status Count(int64_t parts);

  // Adds the node without its edges. If its name is taken, it gets another. An unknown op has no
  // inputs until FitInputs().
  absl::StatusOr<const Node*> Add(const NodeDefView& def, Graph& graph, Bindings& bindings);

  absl::StatusOr<const Operation*> ReadBoundary(const BoundaryDef& def, Module& module,
                                                Bindings& bindings);

  // Appends the entries of the map of attributes that has this tag in `message`.
  absl::Status ReadAttrs(std::string_view message, uint32_t tag, Bindings& bindings,
                         std::vector<Attr>& attrs);

 private:
  struct OperationKey {
    bool operator==(const OperationKey&) const = default;

    std::string_view op;
    std::string_view attr_fields;
  };
  struct Hash {
    size_t operator()(const OperationKey& key) const;
    size_t operator()(const BoundaryDef& def) const;
  };

  absl::StatusOr<const Operation*> ReadOperation(const NodeDefView& def, Module& module,
                                                 Bindings& bindings);
  absl::Status ReadValue(std::string_view encoding, Bindings& bindings, AttrValue& value);

  std::shared_ptr<const void> owner_;
  int producer_version_;
  int64_t parts_left_;
  absl::flat_hash_map<OperationKey, const Operation*, Hash> operations_;
  absl::flat_hash_map<BoundaryDef, const Operation*, Hash> boundaries_;
  TextMap<const Operation*> first_of_op_;  // Spares looking up its signature again.
  TextMap<AttrValue> values_;
  tf::AttrValue scratch_;
  std::vector<MapEntry> entries_;
};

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

// Checks that the node takes `count` data inputs, or makes it so if its op is unknown.
absl::Status FitInputs(Graph& graph, const Node& node, size_t count);

}  // namespace graft::io
