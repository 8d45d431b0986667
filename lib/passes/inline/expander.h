// Copies bodies into a graph in place of calls.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "passes/inline/recipe.h"

namespace graft::inlining {

// Nested calls are expanded depth first, straight into the graph, so each new node is made once.
//
// A call starts when all its inputs are ready and finishes when all its effects are done. Where
// that can be observed, a copy gets an entry, an IdentityN of the operands that everything in it
// follows, and an exit, an IdentityN of the results that waits for its effects. Otherwise readers
// are wired straight to producers.
class Expander {
 public:
  // Where a call stands.
  struct Surroundings {
    bool has_writes = false;
    bool is_in_v1_context = false;
  };

  // Turns `call`, a node of `graph`, into the exit of a copy of `callee`.
  absl::Status Expand(Graph& graph, const Node& call, const Summary& callee,
                      Surroundings surroundings);

  int64_t num_calls() const { return num_calls_; }

 private:
  // One copy that is under way.
  struct Instance {
    const Recipe* recipe = nullptr;
    size_t next_step = 0;
    size_t first_value = 0;  // In values_.
    size_t first_copy = 0;   // In copies_.
    std::string prefix;
    std::string_view device;
    const Node* entry = nullptr;  // Its own, or else its caller's.
    bool anchors_reads = false;
    std::vector<const Node*> anchors;       // What its exit waits for.
    std::vector<const Node*> dead_anchors;  // The same, in arms that may not be taken.
  };

  absl::Status Begin(const Node& call, const Summary& callee, Surroundings surroundings);
  absl::Status Advance(Instance& instance);
  absl::Status CloseLoops(const Instance& instance);
  absl::Status GatherExit(Instance& instance);
  absl::Status FinishNested();
  void Record(Instance& instance, const Node* copy);
  static bool IsAnchor(const Instance& instance, const Recipe::Step& step);

  absl::StatusOr<const Recipe*> RecipeFor(const Summary& callee);
  absl::StatusOr<const Operation*> Forwarding(std::span<const DataType> types, AttrList attrs = {});
  absl::StatusOr<const Node*> AddForwarder(const Instance& instance, std::string_view name,
                                           std::span<const DataType> types);
  const Node& Add(const Instance& instance, std::string_view name, const Operation& operation);
  std::string PrefixFor(const Node& call);
  Output& ValueOf(const Instance& instance, Output original);
  const Node*& CopyOf(const Instance& instance, const Node& original);

  Graph* graph_ = nullptr;
  bool graph_has_writes_ = false;
  int64_t num_calls_ = 0;
  absl::node_hash_map<const Summary*, Recipe> recipes_;
  std::vector<Instance> stack_;
  std::vector<Output> values_;       // For each output of each body on the stack.
  std::vector<const Node*> copies_;  // For each node of those: what to wait for in its place.
  // The edges of the node that is added next.
  std::vector<Output> inputs_;
  std::vector<const Node*> waits_;
  std::string name_;
};

}  // namespace graft::inlining
