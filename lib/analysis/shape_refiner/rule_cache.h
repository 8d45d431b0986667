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
  struct Input {
    bool operator==(const Input&) const = default;

    const DimList* shape;
    const DimList* elements;
  };
  // All that the built-in shape function of a covered node can read, its Surroundings aside.
  struct Question {
    const Operation* operation = nullptr;
    const Input* inputs = nullptr;  // One for each of the operation's.
    size_t hash = 0;
  };
  struct Entry : Question {
    const Facts* answer = nullptr;  // One for each output.
    uint32_t num_lessons = 0;       // Of the pool, when it was answered.
  };

  explicit RuleCache(SymbolPool& pool) : pool_(pool) {}

  // Whether inferring the node costs more than a look-up, and depends only on a Question.
  static bool Covers(const Node& node);
  // For a node that is covered. Null for the first few, and if there is no room.
  Entry* EntryFor(const Node& node, const FactTable& table);

  // Returns whether the answer is known, and so has been copied to `outputs`.
  bool Recall(const Entry& entry, std::span<Facts> outputs) const;
  // Only for an answer that took no new symbol and nothing from the node's Surroundings.
  void Remember(Entry& entry, std::span<const Facts> outputs);

 private:
  struct ByContent {
    size_t operator()(const Question* question) const { return question->hash; }
    bool operator()(const Question* a, const Question* b) const;
  };

  Entry* Add(const Question& question);

  SymbolPool& pool_;
  int num_ignored_ = 0;
  absl::flat_hash_set<Question*, ByContent, ByContent> entries_;
};

}  // namespace graft::internal
