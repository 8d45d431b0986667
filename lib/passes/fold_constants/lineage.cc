#include "passes/fold_constants/lineage.h"

#include <algorithm>
#include <utility>

#include "graft/ir/purity.h"
#include "graft/ir/traversal.h"

namespace graft::folding {
namespace {

bool TakesFeed(const Node& node) {
  return IsGraphInput(node) || node.op() == Op::kPlaceholderWithDefault;
}

// Ops that are not pure, and yet change nothing that another node could see.
bool OnlyReads(const Node& node) {
  switch (node.op()) {
    case Op::kVariable:
    case Op::kVariableV2:
    case Op::kVarHandleOp:
    case Op::kReadVariableOp:
    case Op::kResourceGather:
    case Op::kRandomUniform:
    case Op::kRandomStandardNormal:
    case Op::kIdentity:  // Of a resource.
      return true;
    default:
      return TakesFeed(node) || IsV1ControlFlow(node.op());
  }
}

}  // namespace

bool OutlivesDeath(const Node& node) {
  const Op op = node.op();
  return node.is_pinned() || node.is_control_result() || op == Op::kRetval ||
         op == Op::kControlTrigger || op == Op::kSend || op == Op::kInternalSend ||
         op == Op::kInternalHostSend;
}

Lineage::Lineage(const Graph& graph) : facts_(graph) {
  for (const Node& node : graph.nodes()) has_feeds_ |= IsFeedable(node) && node.has_data_uses();
}

void Lineage::Add(const Node& node) {
  const bool is_pure = IsPure(node);
  Facts facts;
  facts.is_dead = InheritsDeath(node);
  facts.is_added = true;
  facts.is_free = is_pure || TakesFeed(node);
  facts.writes = is_pure || facts.is_dead || OnlyReads(node) ? nullptr : &node;
  ForEachProducer(node, [&](const Node& producer) {
    const Facts& upstream = std::as_const(facts_)[producer];
    facts.is_free &= upstream.is_free;
    facts.may_be_fed |=
        upstream.is_added ? upstream.may_be_fed || IsFeedable(producer) : has_feeds_;
    const Node* writes = upstream.is_added ? upstream.writes : &producer;
    if (writes != nullptr && writes != facts.writes) {
      facts.writes = facts.writes == nullptr ? writes : &node;
    }
  });
  facts_[node] = facts;
}

bool Lineage::InheritsDeath(const Node& node) const {
  if (OutlivesDeath(node)) return false;
  const auto is_dead = [&](const Edge& edge) { return IsDead(edge.source()); };
  if (IsMerge(node.op())) return std::ranges::all_of(node.input_edges(), is_dead);
  for (const ControlEdge& edge : node.control_inputs()) {
    if (IsDead(edge.producer())) return true;
  }
  return std::ranges::any_of(node.input_edges(), is_dead);
}

bool Lineage::IsDead(Output value) const {
  const Facts& facts = facts_[*value.node];
  return facts.is_dead || (facts.taken_port >= 0 && facts.taken_port != value.port);
}

bool Lineage::KeepsWrites(const Node& kept, const Node& dropped) const {
  const Node* writes = facts_[dropped].writes;
  return writes == nullptr || writes == facts_[kept].writes;
}

}  // namespace graft::folding
