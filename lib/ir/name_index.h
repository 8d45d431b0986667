// Finds the nodes of one graph by name.
#pragma once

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

  std::vector<const Node*> FindAll(std::span<const std::string_view> texts) const {
    std::vector<Name> names;
    names.reserve(texts.size());
    for (const std::string_view text : texts) entries_.prefetch(names.emplace_back(text));
    std::vector<const Node*> nodes(names.size());
    if (entries_.size() > kFewEntries) PrefetchLikelyNodes(names, nodes);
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

  void Erase(const Node& node) { entries_.erase(Name(node)); }
  void Reserve(size_t more) { entries_.reserve(entries_.size() + more); }
  int64_t NextSuffix() { return ++last_suffix_; }

 private:
  // So few are in the cache. Newer releases of Abseil also assert, of a small table, that equal
  // keys have equal hashes, which an AnyWithHash does not obey.
  static constexpr size_t kFewEntries = 256;

  struct Entry {
    operator Name() const { return Name(*node); }

    mutable const Node* node;
  };
  struct AnyWithHash {
    size_t hash;
  };
  struct ByName {
    using is_transparent = void;

    size_t operator()(Name name) const { return name.hash; }
    bool operator()(Name a, Name b) const { return a.hash == b.hash && a.text == b.text; }
    size_t operator()(AnyWithHash any) const { return any.hash; }
    bool operator()(Entry /*entry*/, AnyWithHash /*any*/) const { return true; }
    bool operator()(AnyWithHash /*any*/, Entry /*entry*/) const { return true; }
  };

  // A lookup reads the table, a node and its name, each only once the last has arrived. So each
  // loop fetches one of those for all the names.
  void PrefetchLikelyNodes(std::span<const Name> names, std::span<const Node*> nodes) const {
    for (size_t i = 0; i < names.size(); ++i) {
      const auto likely = entries_.find(AnyWithHash{names[i].hash});
      if (likely == entries_.end()) continue;
      nodes[i] = likely->node;
      __builtin_prefetch(nodes[i]);
      __builtin_prefetch(&nodes[i]->name_hash_);
    }
    for (const Node* node : nodes) {
      if (node != nullptr) __builtin_prefetch(node->name().data());
    }
  }

  absl::flat_hash_set<Entry, ByName, ByName> entries_;
  int64_t last_suffix_ = 0;
};

}  // namespace graft
