// Side tables: facts about nodes, held in arrays by node id.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "graft/ir/graph.h"

namespace graft {

// A value for every node of one graph. Nodes added later start with the initial value too; writing
// to one of those may move the table, and so invalidates references into it.
template <typename T>
class NodeMap {
  static_assert(!std::is_same_v<T, bool>, "use NodeSet");

 public:
  NodeMap() = default;
  explicit NodeMap(const Graph& graph, T initial = T())
      : values_(graph.id_limit(), initial), initial_(std::move(initial)) {}

  T& operator[](const Node& node) {
    if (node.id() >= values_.size()) [[unlikely]] {
      values_.resize(node.graph().id_limit(), initial_);
    }
    return values_[node.id()];
  }
  const T& operator[](const Node& node) const {
    return node.id() < values_.size() ? values_[node.id()] : initial_;
  }

 private:
  std::vector<T> values_;
  T initial_ = T();
};

// A set of the nodes of one graph.
class NodeSet {
 public:
  NodeSet() = default;
  explicit NodeSet(const Graph& graph) : members_(graph) {}

  bool contains(const Node& node) const { return members_[node] == Membership::kIn; }
  // Whether it was not yet a member.
  bool insert(const Node& node) {
    return std::exchange(members_[node], Membership::kIn) == Membership::kOut;
  }
  void erase(const Node& node) { members_[node] = Membership::kOut; }

 private:
  // A store of a plain byte might change anything, so a loop would reload all that it reads.
  enum class Membership : uint8_t { kOut, kIn };

  NodeMap<Membership> members_;
};

}  // namespace graft
