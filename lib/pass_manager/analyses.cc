#include "graft/analyses.h"

#include <vector>

#include "absl/container/flat_hash_map.h"

namespace graft {
namespace {

struct Definition {
  Analyses::Computation<std::shared_ptr<const void>> compute;
  uint64_t serial = 0;  // 0 stands for the analysis's own way.
};

// What a result was computed from.
struct Stamp {
  bool operator==(const Stamp&) const = default;

  uint64_t graph_edits = 0;
  uint64_t module_edits = 0;
  uint64_t definition = 0;
};

struct Entry {
  std::vector<std::shared_ptr<const Entry>> inputs;  // The result may point into these.
  std::shared_ptr<const void> result;
  Stamp stamp;
};

}  // namespace

struct Analyses::State {
  absl::flat_hash_map<const void*, Definition> definitions;
  absl::flat_hash_map<std::pair<const void*, const Graph*>, std::shared_ptr<const Entry>> entries;
  std::vector<std::shared_ptr<const Entry>> outdated;
  Entry* being_computed = nullptr;
  uint64_t last_serial = 0;
};

Analyses::Analyses() : state_(std::make_unique<State>()) {}
Analyses::Analyses(Analyses&& other) noexcept = default;
Analyses& Analyses::operator=(Analyses&& other) noexcept = default;
Analyses::~Analyses() = default;

absl::StatusOr<const void*> Analyses::GetErased(const void* key, const Graph& graph,
                                                bool looks_into_functions,
                                                const ErasedComputation& by_default) {
  const auto defined = state_->definitions.find(key);
  const bool is_defined = defined != state_->definitions.end();
  const Stamp now = {graph.edit_count(), looks_into_functions ? graph.module().edit_count() : 0,
                     is_defined ? defined->second.serial : 0};
  std::shared_ptr<const Entry> entry = state_->entries[{key, &graph}];
  if (entry == nullptr || entry->stamp != now) {
    // A computation may use this cache too, so nothing in the maps is held across it.
    const ErasedComputation compute = is_defined ? defined->second.compute : by_default;
    const auto fresh = std::make_shared<Entry>(Entry{.stamp = now});
    Entry* const outer = std::exchange(state_->being_computed, fresh.get());
    absl::StatusOr<std::shared_ptr<const void>> result = compute(graph, *this);
    state_->being_computed = outer;
    GRAFT_ASSIGN_OR_RETURN(fresh->result, std::move(result));
    state_->outdated.push_back(std::exchange(entry, fresh));
    state_->entries[{key, &graph}] = entry;
  }
  if (state_->being_computed != nullptr) state_->being_computed->inputs.push_back(entry);
  return entry->result.get();
}

void Analyses::DefineErased(const void* key, ErasedComputation compute) {
  state_->definitions[key] = {std::move(compute), ++state_->last_serial};
}

void Analyses::DropOutdated() { state_->outdated.clear(); }

}  // namespace graft
