// Remembers what the costlier shape functions gave, since a model repeats its layers.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "ops/shape_functions/context/symbol_pool.h"
#include "support/arena.h"

namespace graft::internal {

class RuleCache {
 public:
  // All that the built-in shape function of some node can read.
  struct Question {
    bool operator==(const Question&) const = default;

    const Operation* operation = nullptr;
    std::array<Shape, 10> lists = {};  // The shape and the elements of each input.
  };

  // Whether the op's shape function costs more than a look-up, and reads only what a Question
  // holds.
  static bool Covers(Op op);
  // Of a node whose op is covered. It has no operation if too little is known about the inputs.
  static Question Ask(const Node& node, const FactTable& table, SymbolPool& pool);

  // Returns whether the answer is known, and so has been copied to `outputs`.
  bool Recall(const Question& question, std::span<Facts> outputs) const;
  // Only for an answer that took no new symbol and nothing from the node's Surroundings.
  void Remember(const Question& question, std::span<const Facts> outputs);

 private:
  struct Hash {
    size_t operator()(const Question& question) const;
  };

  absl::flat_hash_map<Question, std::span<const Facts>, Hash> answers_;
  Arena arena_;
};

}  // namespace graft::internal
