// The storage behind Shapes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graft/ir/graph.h"
#include "graft/ir/shape.h"

namespace graft::internal {

// All that is known about one output. Shapes and handles are interned.
struct Facts {
  bool operator==(const Facts&) const = default;
  bool has_elements() const { return elements.has_rank(); }

  template <typename H>
  friend H AbslHashValue(H state, const Facts& facts) {
    return H::combine(std::move(state), facts.shape, facts.elements, facts.tensor, facts.handle);
  }

  Shape shape = {};
  Shape elements = {};  // Not a shape but a list, for a small tensor whose shape is static.
  const Tensor* tensor = nullptr;
  const Handle* handle = nullptr;
};

inline constexpr Facts kNoFacts;

// The tensor that `facts` describes, if it is known in full.
std::optional<Tensor> ToTensor(const Facts& facts, DataType dtype);

class FactTable {
 public:
  explicit FactTable(const Graph& graph);

  const Graph& graph() const { return *graph_; }
  bool contains(const Node& node) const {
    return node.id() < slots_.size() && slots_[node.id()].first != kAbsent;
  }
  const Facts& operator[](Output output) const {
    if (output.node->id() >= slots_.size()) return kNoFacts;
    const Slot slot = slots_[output.node->id()];
    return static_cast<uint32_t>(output.port) < slot.count ? facts_[slot.first + output.port]
                                                           : kNoFacts;
  }

  // One for each output. Making room for a node that had none invalidates all references.
  std::span<Facts> outputs(const Node& node) {
    const auto count = static_cast<uint32_t>(node.num_outputs());
    if (!contains(node) || slots_[node.id()].count != count) Allocate(node);
    return {facts_.data() + slots_[node.id()].first, count};
  }
  void Remove(const Node& node) { slots_[node.id()] = {}; }
  std::span<Facts> all() { return facts_; }

  // What a node's `index`th function was found to do: the facts of its body, or why it has none.
  struct Callee {
    const FactTable* body = nullptr;
    std::string failure = {};
  };
  std::span<const Callee> callees(const Node& node) const;
  void SetCallees(const Node& node, std::vector<Callee> callees) {
    callees_[node.id()] = std::move(callees);
  }

 private:
  static constexpr uint32_t kAbsent = UINT32_MAX;
  struct Slot {
    uint32_t first = kAbsent;
    uint32_t count = 0;
  };

  void Allocate(const Node& node) {
    if (node.id() >= slots_.size()) slots_.resize(graph_->id_limit());
    slots_[node.id()] = {static_cast<uint32_t>(facts_.size()),
                         static_cast<uint32_t>(node.num_outputs())};
    for (int port = 0; port < node.num_outputs(); ++port) facts_.emplace_back();
  }

  const Graph* graph_;
  std::vector<Slot> slots_;  // By node id.
  std::vector<Facts> facts_;
  absl::flat_hash_map<NodeId, std::vector<Callee>> callees_;
};

}  // namespace graft::internal
