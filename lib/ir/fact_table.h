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
  const Facts& operator[](Output output) const { return At(output.node->id(), output.port); }
  // Of the output that it reads.
  const Facts& operator[](const Edge& edge) const {
    return At(edge.producer_id(), edge.source().port);
  }

  // One for each output, blank if it has none yet. A node newer than the table needs Reset() first.
  std::span<Facts> outputs(const Node& node) {
    if (slots_[node.id()].count != static_cast<uint32_t>(node.num_outputs())) return Reset(node);
    return {facts_.data() + slots_[node.id()].first, slots_[node.id()].count};
  }
  // The same for any node, all blank. Making room for more invalidates all references.
  [[gnu::always_inline]] std::span<Facts> Reset(const Node& node) {
    const auto count = static_cast<uint32_t>(node.num_outputs());
    if (node.id() >= slots_.size()) [[unlikely]]
      Grow();
    Slot& slot = slots_[node.id()];
    if (slot.first != kAbsent && slot.count == count) [[unlikely]] {
      return Clear(slot);
    }
    const uint32_t first = std::exchange(num_facts_, num_facts_ + count);
    slot = {first, count};
    if (num_facts_ > facts_.size()) [[unlikely]]
      Grow();
    return {facts_.data() + first, count};
  }
  void Remove(const Node& node) { slots_[node.id()] = {}; }

  // For a walk by id that has reached `id`: starts to fetch what the next nodes will read.
  void PrefetchAfter(NodeId id) const;

  // Whether the node's outputs are constants that have not been worked out. Reset() clears it.
  bool is_deferred(NodeId id) const { return id < slots_.size() && slots_[id].is_deferred; }
  void set_deferred(const Node& node, bool is_deferred) {
    slots_[node.id()].is_deferred = is_deferred;
  }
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
    uint32_t count : 31 = 0;
    bool is_deferred : 1 = false;
  };

  [[gnu::always_inline]] const Facts& At(NodeId id, uint32_t port) const {
    return id < slots_.size() && port < slots_[id].count ? facts_[slots_[id].first + port]
                                                         : kNoFacts;
  }
  void Grow();
  std::span<Facts> Clear(Slot& slot);

  const Graph* graph_;
  std::vector<Slot> slots_;   // By node id.
  std::vector<Facts> facts_;  // Blank from `num_facts_` on.
  uint32_t num_facts_ = 0;
  absl::flat_hash_map<NodeId, std::vector<Callee>> callees_;
};

}  // namespace graft::internal
