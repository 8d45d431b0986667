// Remembers what was inferred for each kind of node and inputs, since a model repeats its layers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/container/flat_hash_set.h"
#include "ops/shape_functions/context/symbol_pool.h"

namespace graft::internal {

class RuleCache {
 public:
  struct Entry {
    size_t hash = 0;
    // All that the built-in shape function can read: the operation, and then the shape and the
    // elements of each input.
    std::span<const void* const> question;
    const Facts* answer = nullptr;  // One for each output.
    uint32_t num_lessons = 0;       // Of the pool, when it was answered.
    bool is_symbolic = false;       // If so, what is learnt later may give a better answer.
  };

  explicit RuleCache(SymbolPool& pool) : pool_(pool) {}

  // Whether the op's shape function costs more than a look-up, and reads only what a question
  // holds.
  static bool Covers(Op op);
  // For a node whose op is covered. Null if there is no room, or a question cannot describe it.
  Entry* EntryFor(const Node& node, const FactTable& table);

  // Returns whether the answer is known, and so has been copied to `outputs`.
  bool Recall(const Entry& entry, std::span<Facts> outputs) const;
  // Only for an answer that took no new symbol and nothing from the node's Surroundings.
  void Remember(Entry& entry, std::span<const Facts> outputs);

 private:
  struct ByQuestion {
    size_t operator()(const Entry* entry) const { return entry->hash; }
    bool operator()(const Entry* a, const Entry* b) const;
  };

  Entry* Add(Entry entry);

  SymbolPool& pool_;
  absl::flat_hash_set<Entry*, ByQuestion, ByQuestion> entries_;
};

}  // namespace graft::internal
