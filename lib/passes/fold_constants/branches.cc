// Decides If, Case and Switch nodes whose predicate is known, and the Merges behind them.
#include <algorithm>

#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"
#include "passes/fold_constants/folder.h"

namespace graft::folding {
namespace {

// An index out of range picks the last, for both Case and _SwitchN.
std::optional<size_t> ChosenIndex(const std::optional<Tensor>& index, size_t count) {
  if (!index || index->rank() != 0) return std::nullopt;
  return std::min<uint64_t>(index->GetInteger(0), count - 1);
}

// A tensor is true if it is not empty, and a scalar if it is not zero or "".
std::optional<size_t> ChosenBranchOfIf(const std::optional<Tensor>& predicate) {
  if (!predicate) return std::nullopt;
  const DataType type = predicate->dtype();
  if (predicate->rank() > 0) return predicate->num_elements() > 0 ? 0 : 1;
  if (type == DataType::kString) return predicate->GetString(0).empty() ? 1 : 0;
  if (type != DataType::kBool && !IsInteger(type) && !IsFloating(type)) return std::nullopt;
  return predicate->GetReal(0) != 0 ? 0 : 1;
}

bool HasBackEdge(const Node& merge) {
  return std::ranges::any_of(merge.input_edges(),
                             [&](const Edge& edge) { return IsBackEdge(edge.producer(), merge); });
}

}  // namespace

absl::Status Folder::TakeBranch(const Node& node) {
  const Output predicate = node.input(0);
  const std::optional<Tensor> value = KnownValue(predicate);
  if (!value) return absl::OkStatus();
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
  const std::optional<size_t> chosen =
      IsIf(node.op()) ? ChosenBranchOfIf(value) : ChosenIndex(value, bodies.size());
  if (!chosen) return absl::OkStatus();
  const auto size = static_cast<int64_t>(bodies[*chosen]->num_nodes());
  if (size > ledger_.spare_nodes) return absl::OkStatus();

  Waits waits;
  GRAFT_RETURN_IF_ERROR(AddWaits(predicate, waits));
  Wait(node, waits);
  const Waits producers = DataProducers(node);
  if (!inliner_) inliner_.emplace(graph_);
  // A body that cannot be inlined stays behind its If.
  if (!inliner_->Inline(node, *bodies[*chosen]).ok()) return absl::OkStatus();
  ledger_.spare_nodes -= size;
  ++ledger_.result.num_branches;
  for (const Node* producer : producers) released_.insert(*producer);
  return absl::OkStatus();
}

// The Switch stays for as long as its dead readers do.
absl::Status Folder::TakeArm(const Node& node) {
  const Output predicate = node.input(1);
  if (node.is_pinned() || predicate.node->op() == Op::kLoopCond) return absl::OkStatus();
  const std::optional<size_t> port = ChosenIndex(KnownValue(predicate), node.num_outputs());
  if (!port) return absl::OkStatus();
  lineage_.MarkTaken(node, *port);
  released_.insert(node);
  const Output taken = node.output(*port);
  if (taken.is_ref() || taken.uses().empty()) return absl::OkStatus();
  ++ledger_.result.num_branches;

  Output value = node.input(0);
  Waits waits;
  GRAFT_RETURN_IF_ERROR(AddWaits(predicate, waits));
  if (!waits.empty() || !node.control_inputs().empty() || value.is_ref()) {
    GRAFT_ASSIGN_OR_RETURN(const Operation* identity, IdentityOf(value));
    value = AddBeside(node, "taken", *identity, {&value, 1}).output();
    Wait(*value.node, waits);
    graph_.CopyControlInputs(node, *value.node);
  }
  graph_.ReplaceAllUses(taken, value);
  return absl::OkStatus();
}

// An edge from a dead node is dropped only if no write runs on its account alone.
absl::Status Folder::SimplifyMerge(const Node& node) {
  absl::InlinedVector<Output, 2> live;
  int last_live = 0;
  for (const Edge& edge : node.input_edges()) {
    if (lineage_.IsDead(edge.source())) continue;
    live.push_back(edge.source());
    last_live = edge.index();
  }
  if (live.empty() || std::ssize(live) == node.num_inputs() || HasBackEdge(node)) {
    return absl::OkStatus();
  }
  const auto may_drop = [&](const Node& dead) { return lineage_.KeepsWrites(*live[0].node, dead); };
  for (const Edge& edge : node.input_edges()) {
    if (lineage_.IsDead(edge.source()) && !may_drop(edge.producer())) return absl::OkStatus();
  }
  // A Merge runs even if what it waits for is dead, which no other op does.
  bool needs_merge = live.size() > 1;
  for (const ControlEdge& edge : node.control_inputs()) {
    if (lineage_.IsDead(edge.producer()) && may_drop(edge.producer())) {
      graph_.RemoveControlEdge(edge);
    } else {
      needs_merge |= !lineage_.IsFree(edge.producer());
    }
  }

  const bool needs_index = node.is_pinned() || !node.output(1).uses().empty();
  if (!needs_merge && needs_index) return ForwardWithIndex(node, last_live);
  if (needs_index) return absl::OkStatus();
  const AttrList attrs = {{"N", std::ssize(live)}, {"T", live[0].dtype()}};
  GRAFT_ASSIGN_OR_RETURN(
      const Operation* operation,
      needs_merge ? graph_.module().MakeOperation(Op::kMerge, attrs) : IdentityOf(live[0]));
  Become(node, *operation, live);
  return absl::OkStatus();
}

// An IdentityN keeps both ports of the Merge.
absl::Status Folder::ForwardWithIndex(const Node& merge, int index) {
  const Output value = merge.input(index);
  GRAFT_ASSIGN_OR_RETURN(const Operation* constant, MakeConstant(Tensor::Scalar<int32_t>(index)));
  Waits waits;
  GRAFT_RETURN_IF_ERROR(AddWaits(value, waits));
  const Output inputs[] = {value, AddBeside(merge, "value_index", *constant).output()};
  Wait(*inputs[1].node, waits);
  GRAFT_ASSIGN_OR_RETURN(
      const Operation* identities,
      graph_.module().MakeOperation(Op::kIdentityN,
                                    {{"T", std::vector{value.dtype(), DataType::kInt32}}}));
  Become(merge, *identities, inputs);
  return absl::OkStatus();
}

// Each Exit depends on each Enter by way of back edges, which Lineage does not follow. So a loop
// counts as dead only if one Enter stands for the writes before all of them.
void Folder::CountDeadEnter(const Node& enter) {
  Loop& loop = loops_[enter.attr("frame_name").string()];
  const Node*& widest = loop.enter_with_all_writes;
  if (widest == nullptr || lineage_.KeepsWrites(enter, *widest)) widest = &enter;
  if (lineage_.KeepsWrites(*widest, enter)) ++loop.num_dead_enters;
}

// The loop that `node` is a Merge of, if no live value enters through it. Its back edge could still
// bring one, unless every Enter of the loop is dead.
Folder::Loop* Folder::LoopWithDeadEntry(const Node& node) {
  if (!IsMerge(node.op())) return nullptr;
  Loop* loop = nullptr;
  for (const Edge& edge : node.input_edges()) {
    const Node& producer = edge.producer();
    if (IsBackEdge(producer, node)) continue;
    if (!IsEnter(producer.op()) || !lineage_.IsDead(producer)) return nullptr;
    loop = &loops_[producer.attr("frame_name").string()];
  }
  return loop;
}

}  // namespace graft::folding
