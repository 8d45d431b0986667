// Adds the nodes of a GraphDef's top level and connects them by name.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "graft/ir/graph.h"
#include "io/graph_def/node_reader.h"

namespace graft::io {

// An input is connected at once if its producer is likely to be in the processor's cache. Others
// are looked up in batches, and those whose producer comes later in the file at the end.
class Wiring {
 public:
  // `graph` is empty.
  Wiring(Graph& graph, NodeReader& reader) : graph_(graph), unknown_outputs_(graph, reader) {}

  // `operation` takes as many inputs as `def` has.
  absl::Status Add(const NodeDefView& def, const Operation& operation);
  absl::Status Finish();

 private:
  static constexpr int kControl = -1;
  struct Input {
    NodeId consumer;
    int index;  // Or kControl.
    int port;
  };
  struct Inputs {
    void Add(std::string_view producer, Input input) {
      producers.push_back(producer);
      inputs.push_back(input);
    }
    // Once one input of a node waits the rest do too, so that its control inputs keep their order.
    bool EndsWith(NodeId consumer) const {
      return !inputs.empty() && inputs.back().consumer == consumer;
    }

    std::vector<std::string_view> producers;
    std::vector<Input> inputs;
  };

  const Node* FindCached(std::string_view name, NodeId consumer) const;
  absl::Status ConnectBatch();
  absl::Status Connect(const Node& producer, Input input);

  Graph& graph_;
  UnknownOutputs unknown_outputs_;
  Inputs batch_;
  Inputs late_;
  std::vector<Output> sources_;
};

}  // namespace graft::io
