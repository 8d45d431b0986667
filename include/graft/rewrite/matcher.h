// Patterns that recognise small trees of nodes. docs/rewriting.md is the guide.
//
//   const Pattern x, y;
//   const Pattern negated_sum(Op::kNeg, {Pattern(Op::kAddV2, {x, y}).WithOneUse()});
//   if (std::optional<Match> match = negated_sum.MatchAt(node.output())) Use((*match)[x]);
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "graft/ir/node.h"

namespace graft {

class Match;

// Describes a value. Every pattern is also a capture: a Match says which value it stood for, and
// one that appears twice stands for the same value both times. Copies and refinements of a pattern
// are the same capture. Immutable, so it may be shared between threads.
class Pattern {
 public:
  // Any value.
  Pattern();
  // Any output of a node of this op, whatever its inputs.
  explicit Pattern(Op op);
  // The same with exactly these inputs. The two inputs of a commutative op match in either order.
  Pattern(Op op, std::vector<Pattern> inputs);
  // By name, for custom ops and functions.
  Pattern(std::string op_name, std::vector<Pattern> inputs);

  // Refinements, each of which returns a stricter pattern.

  Pattern Where(std::function<bool(Output)> test) const;
  Pattern WithAttr(std::string name, AttrValue value) const;  // Set or by default.
  // One edge reads the node and nothing else needs it, so it goes when that reader does.
  Pattern WithOneUse() const;

  // The cost depends only on the pattern: its size, doubled at worst by each commutative op.
  std::optional<Match> MatchAt(Output value) const;
  // The number of nodes on its longest path from the root.
  int depth() const;

 private:
  friend class Match;
  struct Core;
  class Search;

  std::shared_ptr<const Core> core_;
  std::vector<std::function<bool(Output)>> tests_;
};

class Match {
 public:
  // `capture` must be part of the pattern that matched.
  Output operator[](const Pattern& capture) const;
  const Node& node(const Pattern& capture) const { return *(*this)[capture].node; }

  const Node& root() const { return *bindings_.front().value.node; }
  // The nodes that a pattern with an op matched, each before its operands. One may repeat.
  std::vector<const Node*> nodes() const;

 private:
  friend class Pattern;
  struct Binding {
    const Pattern::Core* capture;
    Output value;
    bool has_op;
  };

  const Binding* Find(const Pattern& capture) const;

  absl::InlinedVector<Binding, 8> bindings_;
};

}  // namespace graft
