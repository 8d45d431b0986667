// Finds the nodes of one graph by name.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "graft/ir/graph.h"
#include "support/strings.h"

namespace graft {

// A name is hashed once. Its node keeps the hash, for a growing index and for copies of the node.
struct Graph::Name {
  explicit Name(std::string_view name) : text(name), hash(TextHash()(name)) {}
  explicit Name(const Node& node) : text(node.name_), hash(node.name_hash_) {}

  std::string_view text;
  size_t hash;
};

// An erased node keeps its entry until another takes its name, so erasing costs no lookup.
class Graph::NameIndex {
 public:
  const Node* Find(Name name) const {
    const auto found = entries_.find(name);
    return found != entries_.end() && !found->node->is_erased() ? found->node : nullptr;
  }

  // A lookup reads the table, a node and its name, each only once the last has arrived. So each
  // loop here fetches one of those for all the names, and is short enough that its misses overlap.
  std::vector<const Node*> FindAll(std::span<const std::string_view> texts) const {
    std::vector<Name> names;
    names.reserve(texts.size());
    for (const std::string_view text : texts) Prefetch(names.emplace_back(text));
    for (const Name name : names) {
      const auto likely = entries_.find(Hash{name.hash});
      if (likely == entries_.end()) continue;
      __builtin_prefetch(likely->node);
      __builtin_prefetch(likely->node->name().data());
    }
    std::vector<const Node*> nodes(names.size());
    for (size_t i = 0; i < names.size(); ++i) nodes[i] = Find(names[i]);
    return nodes;
  }

  // Gives `node` the name, unless a live node has it.
  bool Insert(Name name, Node& node) {
    node.name_ = name.text;
    node.name_hash_ = name.hash;
    const auto [entry, is_new] = entries_.insert(Entry{&node});
    if (is_new) return true;
    if (entry->node->is_erased()) entry->node = &node;
    return entry->node == &node;
  }

  // GCC drops a call to a function that only prefetches. So Abseil's is inlined here, beside a
  // fence that costs nothing but counts as an effect.
  [[gnu::flatten]] void Prefetch(Name name) const {
    entries_.prefetch(name);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  void Erase(const Node& node) { entries_.erase(Name(node)); }
  void Reserve(size_t more) { entries_.reserve(entries_.size() + more); }
  int64_t NextSuffix() { return ++last_suffix_; }

 private:
  struct Entry {
    operator Name() const { return Name(*node); }

    mutable const Node* node;
  };
  // A key that equals every name with this hash.
  struct Hash {
    size_t value;
  };
  struct ByName {
    using is_transparent = void;

    size_t operator()(Name name) const { return name.hash; }
    bool operator()(Name a, Name b) const { return a.hash == b.hash && a.text == b.text; }
    size_t operator()(Hash hash) const { return hash.value; }
    bool operator()(Name name, Hash hash) const { return name.hash == hash.value; }
    bool operator()(Hash hash, Name name) const { return name.hash == hash.value; }
  };

  absl::flat_hash_set<Entry, ByName, ByName> entries_;
  int64_t last_suffix_ = 0;
};

}  // namespace graft
