#include "analysis/shape_refiner/v1_flow.h"

#include <algorithm>

#include "graft/ir/traversal.h"

namespace graft::internal {
namespace {

// Loops whose shapes are still changing after this many passes are taken to change them all.
constexpr int kMaxPasses = 16;

bool IsBack(const Edge& edge) { return IsBackEdge(edge.producer(), edge.consumer()); }

}  // namespace

bool HasBackEdge(const Node& merge) { return std::ranges::any_of(merge.input_edges(), IsBack); }

Facts JoinMergeInputs(const Node& merge, const FactTable& table, SymbolPool& pool,
                      absl::FunctionRef<bool(Output)> is_dead) {
  std::optional<Facts> joined;
  for (const Edge& edge : merge.input_edges()) {
    if (IsBack(edge) || is_dead(edge.source())) continue;
    const Facts facts = pool.Resolve(table[edge.source()]);
    joined = !joined || *joined == facts
                 ? facts
                 : Joiner::ForBranches(pool, merge).Join(*joined, facts, merge.output().dtype());
  }
  return joined.value_or(Facts());
}

V1Flow::V1Flow(const Graph& graph, FactTable& table, SymbolPool& pool)
    : contexts_(graph), table_(table), pool_(pool), dead_(graph) {}

void V1Flow::OpenFrame(ContextId frame) {
  ++depth_;
  Loop& loop = loops_[frame];
  if (loop.first_symbol != 0) {
    loop.entry.emplace(Joiner::ForEntry(pool_, *contexts_[frame].enters[0], loop.first_symbol));
  }
  loop.first_symbol = pool_.next_id();
  loop.renewer.emplace(pool_, loop.first_symbol);
  loop.merges.clear();
}

bool V1Flow::CloseFrame(ContextId frame) {
  const Loop& loop = loops_[frame];
  Joiner joiner = Joiner::ForTurn(pool_, *contexts_[frame].enters[0], loop.first_symbol);
  for (const Node* merge : loop.merges) {
    const Facts start = pool_.Resolve(table_[merge->output()]);
    Facts widened = start;
    joiner.set_node(*merge);
    for (const Edge& edge : merge->input_edges()) {
      if (!IsBack(edge) || IsDead(edge.source())) continue;
      widened = joiner.Join(widened, pool_.Resolve(table_[edge.source()]), merge->output().dtype());
    }
    has_changed_ |= widened != start;
    widened_[merge] = widened;
  }
  if (--depth_ > 0) return false;
  num_passes_ = has_changed_ ? num_passes_ + 1 : 0;
  return std::exchange(has_changed_, false);
}

void V1Flow::SeparateArms(std::span<const ScheduleStep> loop) {
  const ContextId frame = loop.front().frame;
  const uint32_t first_symbol = loops_[frame].first_symbol;
  absl::flat_hash_map<ContextId, Renewer> renewers;
  for (const ScheduleStep& step : loop) {
    for (int port = 0; step.node != nullptr && port < step.node->num_outputs(); ++port) {
      const ContextId id = contexts_.of(step.node->output(port));
      const ControlContext& context = contexts_[id];
      const bool is_body = context.parent == frame && context.port == 1 && contexts_.IsLoopArm(id);
      if (id == frame || is_body) continue;
      Facts& facts = table_.outputs(*step.node)[port];
      facts = renewers.try_emplace(id, pool_, first_symbol).first->second.Apply(facts);
    }
  }
}

bool V1Flow::IsDead(Output value) const {
  const Node& node = *value.node;
  if (IsDead(node) || !IsSwitch(node.op())) return IsDead(node);
  const Dim chosen = table_[node.input(1)].elements[0];
  if (!chosen.is_constant()) return false;
  const bool is_in_range = chosen.value() >= 0 && chosen.value() < node.num_outputs();
  return value.port != (is_in_range ? chosen.value() : node.num_outputs() - 1);
}

void V1Flow::Visit(const Node& node) {
  const auto is_dead = [this](const Edge& edge) { return IsBack(edge) || IsDead(edge.source()); };
  bool is_ruled_out = false;
  if (IsMerge(node.op())) {
    is_ruled_out = std::ranges::all_of(node.input_edges(), is_dead);
  } else if (node.op() != Op::kControlTrigger) {
    is_ruled_out = std::ranges::any_of(node.input_edges(), is_dead);
    for (const ControlEdge& edge : node.control_inputs()) is_ruled_out |= IsDead(edge.producer());
  }
  if (is_ruled_out) {
    dead_.insert(node);
  } else {
    dead_.erase(node);
  }
}

bool V1Flow::IsRegular(const Node& merge, ContextId frame) const {
  return frame != kRootContext && std::ranges::all_of(merge.input_edges(), [&](const Edge& edge) {
           return IsBack(edge) ? contexts_[contexts_.of(edge.producer())].frame == frame
                               : IsEnter(edge.producer().op());
         });
}

Facts V1Flow::MergeFacts(const Node& merge, ContextId frame) {
  const Facts entering = JoinMergeInputs(
      merge, table_, pool_, [&](Output value) { return IsDead(value) && !IsDead(merge); });
  if (!HasBackEdge(merge)) return entering;
  if (num_passes_ >= kMaxPasses || !IsRegular(merge, frame)) return {};

  Loop& loop = loops_[frame];
  loop.merges.push_back(&merge);
  if (!loop.entry) return entering;
  loop.entry->set_node(merge);
  return loop.entry->Join(widened_[&merge], entering, merge.output().dtype());
}

Facts V1Flow::ExitFacts(const Node& exit) {
  const Facts facts = pool_.Resolve(table_[exit.input(0)]);
  const auto loop = loops_.find(contexts_[contexts_.of(exit.input(0))].frame);
  return loop != loops_.end() ? loop->second.renewer->Apply(facts) : facts;
}

}  // namespace graft::internal
