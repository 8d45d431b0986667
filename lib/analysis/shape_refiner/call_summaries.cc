#include "analysis/shape_refiner/call_summaries.h"

#include <algorithm>
#include <memory>

#include "absl/hash/hash.h"
#include "graft/ir/calls.h"
#include "ops/shape_functions/context/algebra.h"

namespace graft::internal {
namespace {

// These keep calls whose arguments differ every time from costing as much as inlining would.
constexpr int kMaxSummariesAtEachDetail = 256;
constexpr size_t kMaxRepeatedNodes = size_t{1} << 21;
constexpr int kMaxDepthOnStack = 4;

SymbolKind KindFor(Dim value) { return IsLikeSize(value) ? SymbolKind::kSize : SymbolKind::kValue; }

}  // namespace

// Rewrites arguments in terms of parameters, and notes what each stands for.
class CallSummaries::Canonicalizer {
 public:
  Canonicalizer(CallSummaries& summaries, Detail detail)
      : summaries_(summaries), pool_(summaries.pool_), detail_(detail) {
    summaries.parameter_of_value_.clear();
  }

  Facts Rewrite(const Facts& facts) {
    if (detail_ == Detail::kNothing) return {};
    const auto parameter = [this](Dim dim) { return ParameterFor(dim); };
    if (detail_ == Detail::kAll) {
      return pool_.Map(facts, [&](Dim dim) { return ReplaceAtoms(dim, parameter); });
    }
    Facts vague = pool_.Map({.shape = facts.shape, .handle = facts.handle}, parameter);
    Dims shape = vague.shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis].is_constant()) shape.Set(axis, ParameterFor(shape[axis]));
    }
    if (shape.has_rank()) vague.shape = pool_.Intern(shape);
    return vague;
  }

  std::span<const Dim> values() const { return {values_.data(), values_.size()}; }

 private:
  Dim ParameterFor(Dim value) {
    const auto [entry, is_new] = WithRoom(summaries_.parameter_of_value_).try_emplace(value);
    if (is_new) {
      entry->second = summaries_.Parameter(values_.size(), IsLikeSize(value));
      values_.push_back(value);
    }
    return entry->second;
  }

  CallSummaries& summaries_;
  SymbolPool& pool_;
  Detail detail_;
  absl::InlinedVector<Dim, 8> values_;
};

const absl::StatusOr<std::vector<const Graph*>>& CallSummaries::BodiesOf(const Node& node) {
  const auto [entry, is_new] = WithRoom(called_).try_emplace(&node.operation());
  // An error names the node, so it is not shared.
  if (is_new || !entry->second.ok()) entry->second = CalledBodies(node);
  return entry->second;
}

Dim CallSummaries::Parameter(size_t index, bool is_size) {
  while (parameters_.size() <= 2 * index) {
    parameters_.push_back(pool_.NewSymbol(SymbolKind::kValue, {}));
    parameters_.push_back(pool_.NewSymbol(SymbolKind::kSize, {}));
  }
  return parameters_[(2 * index) + (is_size ? 1 : 0)];
}

bool CallSummaries::MayAdd(const BodyState& body, Detail detail) const {
  if (detail == Detail::kNothing || body.num_summaries == 0) return true;
  return num_repeated_nodes_ < kMaxRepeatedNodes &&
         body.num_summaries < kMaxSummariesAtEachDetail * (detail == Detail::kAll ? 1 : 2);
}

Summary& CallSummaries::Add(Key key, std::span<const Dim> values) {
  Arena& arena = pool_.arena();
  Summary& summary = *std::construct_at(arena.Allocate<Summary>(),
                                        Summary{.body = key.body, .first_symbol = pool_.next_id()});
  // The body learns about its symbols, so it cannot use those that keys share.
  absl::InlinedVector<Dim, 8> symbols;
  for (const Dim value : values) {
    symbols.push_back(pool_.NewSymbol(KindFor(value), {.reason = Reason::kArgument}));
  }
  const auto own = [&](Dim parameter) {
    const auto id = [](Dim symbol) { return symbol.polynomial().newest_symbol; };
    const auto found = std::ranges::lower_bound(parameters_, id(parameter), {}, id);
    return symbols[(found - parameters_.begin()) / 2];
  };
  summary.arguments = arena.Copy(key.arguments);
  for (Facts& argument : summary.arguments) {
    if (!SymbolPool::MayHaveSymbols(argument)) continue;
    argument = pool_.Map(argument, [&](Dim dim) { return ReplaceAtoms(dim, own); });
  }
  if (bodies_[summary.body].num_summaries++ > 0) num_repeated_nodes_ += summary.body->num_nodes();
  key.arguments = values.empty() ? summary.arguments : arena.Copy(key.arguments);
  WithRoom(by_key_).emplace(key, &summary);
  return summary;
}

CallOutcome CallSummaries::Apply(Summary& summary, std::span<const Dim> values) {
  if (summary.state == Summary::State::kWanted) {
    wanted_.push_back(&summary);
    if (depth_ == kMaxDepthOnStack) return {};
    ++depth_;
    complete_wanted_();
    --depth_;
  }
  if (summary.state == Summary::State::kFailed) return {CallOutcome::Kind::kFailed, &summary};

  CallOutcome outcome = {CallOutcome::Kind::kDone,
                         &summary,
                         {summary.required.begin(), summary.required.end()},
                         {summary.results.begin(), summary.results.end()}};
  Renewer renewer(pool_, summary.first_symbol);
  renewer.Bind(values);
  renewer.Apply(outcome.results);
  renewer.Apply(outcome.required);
  return outcome;
}

CallOutcome CallSummaries::Call(const Graph& body, std::span<const Facts> arguments) {
  const BodyState state = WithRoom(bodies_)[&body];
  if (state.is_running) return {CallOutcome::Kind::kRecursive};
  for (const Detail detail : {Detail::kAll, Detail::kRanks, Detail::kNothing}) {
    Canonicalizer canonicalizer(*this, detail);
    FactsList canonical(arguments.begin(), arguments.end());
    for (Facts& argument : canonical) {
      if (detail != Detail::kAll || SymbolPool::MayHaveSymbols(argument)) {
        argument = canonicalizer.Rewrite(argument);
      }
    }
    const Key key = {&body, canonical, absl::HashOf(&body, BytesOf<Facts>(canonical))};
    const std::span<const Dim> values = canonicalizer.values();
    if (const auto found = by_key_.find(key); found != by_key_.end()) {
      return Apply(*found->second, values);
    }
    if (MayAdd(state, detail)) return Apply(Add(key, values), values);
  }
  return {};
}

}  // namespace graft::internal
