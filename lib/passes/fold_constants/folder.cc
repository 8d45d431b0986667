#include "passes/fold_constants/folder.h"

#include <algorithm>
#include <utility>

#include "graft/ir/colocation.h"
#include "graft/ir/purity.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft::folding {

Folder::Folder(Graph& graph, Shapes shapes, Ledger& ledger)
    : graph_(graph),
      shapes_(std::move(shapes)),
      ledger_(ledger),
      has_known_results_(HasKnownResults(graph)),
      lineage_(graph),
      states_(graph),
      released_(graph) {
  for (const Node& node : graph.nodes()) {
    if (IsEnter(node.op())) loops_[node.attr("frame_name").string()].enters.push_back(&node);
  }
}

absl::Status Folder::Run() {
  const uint64_t edits_before = graph_.edit_count();
  for (const Node& node : graph_.nodes()) GRAFT_RETURN_IF_ERROR(VisitWithAncestors(node));
  EraseDeadNodes();
  EraseReleasedNodes();
  return graph_.edit_count() == edits_before ? absl::OkStatus() : DropDanglingColocations(graph_);
}

// Depth first, rather than in an order fixed beforehand, since taking a branch adds nodes.
absl::Status Folder::VisitWithAncestors(const Node& root) {
  stack_.push_back(&root);
  while (!stack_.empty()) {
    const Node& node = *stack_.back();
    const size_t depth = stack_.size();
    if (states_[node] != State::kDone) PushPrerequisites(node);
    if (stack_.size() > depth) continue;
    stack_.pop_back();
    if (states_[node] != State::kDone) GRAFT_RETURN_IF_ERROR(Visit(node));
  }
  return absl::OkStatus();
}

void Folder::PushPrerequisites(const Node& node) {
  const auto push = [&](const Node& producer) {
    if (states_[producer] == State::kNew && !IsBackEdge(producer, node))
      stack_.push_back(&producer);
  };
  if (std::exchange(states_[node], State::kOpen) == State::kNew) {
    ForEachProducer(node, push);
    if (stack_.back() != &node) return;
  }
  Loop* loop = LoopWithDeadEntry(node);
  if (loop == nullptr || std::exchange(loop->enters_are_pushed, true)) return;
  for (const Node* enter : loop->enters) push(*enter);
}

absl::Status Folder::Visit(const Node& node) {
  const Op op = node.op();
  const Loop* loop = LoopWithDeadEntry(node);
  if (loop != nullptr && loop->num_dead_enters == loop->enters.size() && !OutlivesDeath(node)) {
    lineage_.AddDeadLoop(node, *loop->enter_with_all_writes);
  } else {
    lineage_.Add(node);
  }
  if (lineage_.IsDead(node)) {
    if (IsEnter(op)) CountDeadEnter(node);
  } else if (IsIf(op) || IsCase(op)) {
    GRAFT_RETURN_IF_ERROR(TakeBranch(node));
  } else if (IsSwitch(op)) {
    GRAFT_RETURN_IF_ERROR(TakeArm(node));
  } else if (op == Op::kMerge) {
    GRAFT_RETURN_IF_ERROR(SimplifyMerge(node));
  } else if (op != Op::kConst) {
    GRAFT_RETURN_IF_ERROR(FoldValues(node));
  }
  if (node.op() == op || node.op() == Op::kConst) {
    Finish(node);
  } else {  // It now forwards values, which may be constants or come from new nodes.
    states_[node] = State::kNew;
    stack_.push_back(&node);
  }
  return absl::OkStatus();
}

void Folder::Finish(const Node& node) {
  states_[node] = State::kDone;
  finished_.push_back(&node);
}

const Node& Folder::AddBeside(const Node& original, std::string_view suffix,
                              const Operation& operation, std::span<const Output> inputs) {
  const Node& node = graph_.AddNode(Cat(original.name(), '/', suffix), operation, inputs);
  graph_.SetDevice(node, original.device());
  stack_.push_back(&node);
  return node;
}

absl::StatusOr<const Operation*> Folder::IdentityOf(Output value) {
  return graph_.module().MakeOperation(Op::kIdentity, {{"T", value.dtype()}});
}

Folder::Waits Folder::DataProducers(const Node& node) {
  Waits producers;
  for (const Edge& edge : node.input_edges()) producers.push_back(&edge.producer());
  return producers;
}

bool Folder::HasFewWaits(const Node& node) {
  const auto& edges = node.control_inputs();
  auto edge = edges.begin();
  for (int i = 0; i < kMaxCopiedWaits && edge != edges.end(); ++i) ++edge;
  return edge == edges.end();
}

absl::Status Folder::AddWaits(Output value, Waits& waits) {
  const Node& producer = *value.node;
  if (ConstantOf(value) != nullptr && HasFewWaits(producer)) {
    for (const ControlEdge& edge : producer.control_inputs()) waits.push_back(&edge.producer());
  } else if (IsSwitch(producer.op())) {  // A control edge from a Switch is live on both arms.
    const Node*& pivot = arm_pivots_[value];
    if (pivot == nullptr) {
      GRAFT_ASSIGN_OR_RETURN(const Operation* identity, IdentityOf(value));
      pivot = &AddBeside(producer, "pivot", *identity, {&value, 1});
      lineage_.Add(*pivot);
      Finish(*pivot);
      released_.insert(*pivot);
    }
    waits.push_back(pivot);
  } else if (!lineage_.IsFree(producer)) {
    waits.push_back(&producer);
  }
  return absl::OkStatus();
}

void Folder::Wait(const Node& node, const Waits& waits) {
  for (const Node* producer : waits) graph_.AddControlEdge(*producer, node);
}

void Folder::Become(const Node& node, const Operation& operation, std::span<const Output> inputs) {
  const Waits former = DataProducers(node);
  graph_.SetOperation(node, operation);
  for (int i = 0; i < std::ssize(inputs); ++i) graph_.SetInput(node, i, inputs[i]);
  lineage_.Add(node);
  for (const Node* producer : former) Release(*producer);
}

// A constant goes at once, since its bytes pay for later folds. Other nodes go after the walk.
void Folder::Release(const Node& node) {
  released_.insert(node);
  if (node.op() == Op::kConst && !node.is_erased() && IsUnused(node)) Erase(node);
}

void Folder::Erase(const Node& node) {
  if (node.op() == Op::kConst) ledger_.spare_bytes += StoredBytes(node.attr("value").tensor());
  ForEachProducer(node, [&](const Node& producer) { released_.insert(producer); });
  graph_.Erase(node);
}

// A dead node stays if a live one still has an edge from it.
void Folder::EraseDeadNodes() {
  std::vector<const Node*> dead;
  std::vector<const Node*> live;
  for (const Node& node : graph_.nodes()) (lineage_.IsDead(node) ? dead : live).push_back(&node);
  if (dead.empty()) return;
  const NodeSet needed = Ancestors(graph_, live);
  std::erase_if(dead, [&](const Node* node) { return needed.contains(*node); });
  for (const Node* node : dead) {
    ForEachProducer(*node, [&](const Node& producer) { released_.insert(producer); });
  }
  graph_.Erase(dead);
}

// Where the results are not known, a value that depends on the inputs may yet be fetched.
void Folder::EraseReleasedNodes() {
  for (size_t i = finished_.size(); i-- > 0;) {
    const Node& node = *finished_[i];
    if (node.is_erased() || !released_.contains(node) || !IsUnused(node)) continue;
    if (node.op() == Op::kConst || IsSwitch(node.op()) || (has_known_results_ && IsPure(node))) {
      Erase(node);
    }
  }
}

}  // namespace graft::folding
