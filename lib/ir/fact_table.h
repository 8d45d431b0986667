// The storage behind Shapes.
#pragma once

#include <algorithm>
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

  // One for each output of a node that it contains.
  std::span<Facts> outputs(const Node& node) {
    if (slots_[node.id()].count != static_cast<uint32_t>(node.num_outputs())) return Reset(node);
    return {facts_.data() + slots_[node.id()].first, slots_[node.id()].count};
  }
  // The same for any node, all blank. Making room for more invalidates all references.
  std::span<Facts> Reset(const Node& node) {
    const auto count = static_cast<uint32_t>(node.num_outputs());
    if (node.id() >= slots_.size()) [[unlikely]]
      Grow();
    Slot& slot = slots_[node.id()];
    if (slot.first == kAbsent || slot.count != count) {
      slot = {num_facts_, count};
      num_facts_ += count;
      if (num_facts_ > facts_.size()) [[unlikely]]
        Grow();
      return {facts_.data() + slot.first, count};
    }
    const std::span<Facts> outputs(facts_.data() + slot.first, count);
    std::ranges::fill(outputs, Facts());
    return outputs;
  }
  void Remove(const Node& node) { slots_[node.id()] = {}; }
  std::span<Facts> all() { return {facts_.data(), num_facts_}; }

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

  void Grow();

  const Graph* graph_;
  std::vector<Slot> slots_;   // By node id.
  std::vector<Facts> facts_;  // Blank from `num_facts_` on.
  uint32_t num_facts_ = 0;
  absl::flat_hash_map<NodeId, std::vector<Callee>> callees_;
};

}  // namespace graft::internal
