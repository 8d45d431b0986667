// Remembers what each function body does with each kind of arguments.
//
// Arguments are made canonical by numbering their atoms in the order of appearance, so calls that
// differ only in the names of sizes share one summary. A summary that is missing is worked out on
// the spot, but only a few calls deep. Below that it is just asked for: whoever drives the analysis
// works it out and then tries the call again, so the stack stays small.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "analysis/shape_refiner/joins.h"

namespace graft::internal {

// For the operands or results of a node, while it is being inferred.
using FactsList = absl::InlinedVector<Facts, 16>;

// It and its lists are in the arena of the pool.
struct Summary {
  enum class State : uint8_t { kWanted, kDone, kFailed };

  const Graph* body = nullptr;
  State state = State::kWanted;
  // The body's own symbols start here, with one for each atom of the arguments.
  uint32_t first_symbol = 0;
  std::span<Facts> arguments = {};
  // The arguments, with what the body was found to require of them. Empty if that is nothing.
  std::span<Facts> required = {};
  std::span<Facts> results = {};
  const FactTable* table = nullptr;
  std::string_view failure = {};  // Names the innermost node that failed.
};

// A summary in the terms of one caller.
struct CallOutcome {
  enum class Kind : uint8_t { kWaiting, kDone, kFailed, kRecursive };

  Kind kind = Kind::kWaiting;
  const Summary* summary = nullptr;
  std::vector<Facts> required = {};  // Empty if it requires nothing new.
  FactsList results = {};
};

class CallSummaries {
 public:
  using Wanted = absl::InlinedVector<Summary*, 4>;

  // `complete_wanted` works out all that TakeWanted() gives.
  CallSummaries(SymbolPool& pool, std::function<void()> complete_wanted)
      : pool_(pool), complete_wanted_(std::move(complete_wanted)) {}

  // CalledBodies(node), looked up once for each operation.
  const absl::StatusOr<std::vector<const Graph*>>& BodiesOf(const Node& node);
  // `arguments` are resolved.
  CallOutcome Call(const Graph& body, std::span<const Facts> arguments);

  // Those that Call() has waited for since the last time. One may be wanted more than once.
  Wanted TakeWanted() { return std::exchange(wanted_, {}); }
  // Between these two, a call of the body is recursive.
  void Begin(const Graph& body) { bodies_[&body].is_running = true; }
  void End(const Graph& body) { bodies_[&body].is_running = false; }

 private:
  // How much is kept of arguments. A body that has many summaries gets vaguer ones.
  enum class Detail : uint8_t { kAll, kRanks, kNothing };
  struct BodyState {
    int num_summaries = 0;
    bool is_running = false;
  };
  struct Key {
    bool operator==(const Key& other) const {
      return body == other.body && std::ranges::equal(arguments, other.arguments);
    }
    template <typename H>
    friend H AbslHashValue(H state, const Key& key) {
      return H::combine(std::move(state), key.hash);
    }

    const Graph* body;
    std::span<const Facts> arguments;
    size_t hash;
  };
  class Canonicalizer;

  bool MayAdd(const BodyState& body, Detail detail) const;
  Dim Parameter(size_t index, bool is_size);
  Summary& Add(Key key, std::span<const Dim> values);
  CallOutcome Apply(Summary& summary, std::span<const Dim> values);

  SymbolPool& pool_;
  std::function<void()> complete_wanted_;
  int depth_ = 0;  // Of calls to that.
  absl::node_hash_map<const Operation*, absl::StatusOr<std::vector<const Graph*>>> called_;
  absl::flat_hash_map<const Graph*, BodyState> bodies_;
  absl::flat_hash_map<Key, Summary*> by_key_;
  Wanted wanted_;
  // The symbols of keys, as values and as sizes in turn; by id.
  absl::InlinedVector<Dim, 16> parameters_;
  absl::flat_hash_map<Dim, Dim> parameter_of_value_;  // For the latest Canonicalizer.
  size_t num_repeated_nodes_ = 0;
};

}  // namespace graft::internal
