// Turns NodeDefs into nodes, for the top level and for function bodies alike.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graft/ir/module.h"
#include "io/graph_def/attr_proto.h"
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
  size_t num_attrs = 0;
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

  // Appends the attribute that an encoded AttrEntry holds.
  absl::Status ReadAttr(std::string_view entry, Bindings& bindings, std::vector<Attr>& attrs);

 private:
  struct OperationKey {
    bool operator==(const OperationKey&) const = default;
    template <typename H>
    friend H AbslHashValue(H state, const OperationKey& key) {
      return H::combine(std::move(state), ToAbsl(key.op), ToAbsl(key.attr_fields));
    }

    std::string_view op;
    std::string_view attr_fields;
  };

  absl::StatusOr<const Operation*> ReadOperation(const NodeDefView& def, Module& module,
                                                 Bindings& bindings);
  absl::Status ReadValue(std::string_view encoding, Bindings& bindings, AttrValue& value);

  std::shared_ptr<const void> owner_;
  int producer_version_;
  int64_t parts_left_;
  absl::flat_hash_map<OperationKey, const Operation*> operations_;
  TextMap<const Operation*> first_of_op_;  // Spares looking up its signature again.
  TextMap<AttrValue> values_;
  tf::AttrValue scratch_;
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
