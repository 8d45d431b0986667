#include <vector>

#include "absl/container/flat_hash_set.h"
#include "graft/analysis/segmentation.h"

namespace graft {

std::vector<SegmentValue> Segment::Inputs() const {
  std::vector<SegmentValue> inputs;
  absl::flat_hash_set<Output> seen;
  for (const Node* node : nodes_) {
    for (const Edge& edge : node->input_edges()) {
      const Output value = edge.source();
      if (contains(*value.node) || !seen.insert(value).second) continue;
      // The reader knows the type of what an unknown op gives it.
      const DataType dtype =
          value.dtype() != DataType::kUnknown ? value.dtype() : node->input_type(edge.index());
      inputs.push_back({value, dtype, shapes_[value]});
    }
  }
  return inputs;
}

std::vector<SegmentValue> Segment::Outputs() const {
  const auto leaves = [&](Output value) {
    for (const Edge& edge : value.uses()) {
      if (!contains(edge.consumer())) return true;
    }
    return value.node->is_pinned();
  };
  std::vector<SegmentValue> outputs;
  for (const Node* node : nodes_) {
    for (int port = 0; port < node->num_outputs(); ++port) {
      const Output value = node->output(port);
      if (leaves(value)) outputs.push_back({value, value.dtype(), shapes_[value]});
    }
  }
  return outputs;
}

}  // namespace graft
