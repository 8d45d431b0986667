#include "passes/encapsulate/mobility.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "graft/ir/calls.h"
#include "graft/ir/purity.h"
#include "graft/passes/encapsulate.h"
#include "graft/support/status.h"

namespace graft::encapsulation {
namespace {

// Families of built-in ops, by the start of their names, that a call would cut off or hold up.
constexpr std::string_view kTiedFamilies[] = {
    // A call has its own store for what lasts one step, and its own rendezvous.
    "TensorArray", "Stack", "GetSession", "DeleteSession", "Send", "Recv", "_Send", "_Recv",
    "_HostSend", "_HostRecv",
    // These wait for other nodes, which might in turn wait for the call's results.
    "Queue", "Reader", "Barrier", "Stage", "Unstage", "MapStage", "MapPeek", "MapUnstage",
    "OrderedMap", "MutexLock", "ConsumeMutexLock", "ResourceAccumulatorTakeGradient", "Collective",
    "Nccl", "_Nccl"};

// Fed or fetched from outside the graph.
bool IsInterface(const Node& node) {
  const Op op = node.op();
  return node.is_pinned() || IsPlaceholder(op) || op == Op::kPlaceholderWithDefault ||
         op == Op::kArg || op == Op::kRetval || op == Op::kInternalDeviceArg ||
         op == Op::kInternalDeviceRetval;
}

// A function can neither take nor give a ref, and a read of one depends on when it happens.
bool TouchesRef(const Node& node) {
  return std::ranges::any_of(node.operation().output_types(), IsRef) || ReadsRef(node);
}

// A variable, table or the like, which is known by its node's name or lives as long as its kernel.
bool MakesResource(const Node& node) {
  return std::ranges::count(node.operation().output_types(), DataType::kResource) > 0 &&
         std::ranges::count(node.operation().input_types(), DataType::kResource) == 0;
}

}  // namespace

absl::StatusOr<Mobility> Mobility::Of(const Graph& root) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> graphs, GraphsCalleesFirst(root));
  Mobility mobility;
  absl::flat_hash_set<const Graph*> tied_graphs;
  for (const Graph* graph : graphs) {
    bool is_tied = IsOutlinedSegment(*graph);
    for (const Node& node : graph->nodes()) {
      GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
      for (const Graph* body : bodies) {
        if (tied_graphs.contains(body)) mobility.tied_calls_.insert(&node.operation());
      }
      is_tied = is_tied || mobility.IsTiedToCaller(node);
    }
    if (is_tied) tied_graphs.insert(graph);
  }
  return mobility;
}

bool Mobility::CanMove(const Node& node) const {
  return node.op() != Op::kUnknown && !IsInterface(node) && !TouchesRef(node) &&
         !MakesResource(node) && !IsTiedToCaller(node);
}

bool Mobility::IsTiedToCaller(const Node& node) const {
  if (tied_calls_.contains(&node.operation())) return true;
  return IsBuiltin(node.op()) && std::ranges::any_of(kTiedFamilies, [&](std::string_view family) {
           return node.op_name().starts_with(family);
         });
}

bool IsOutlinedSegment(const Graph& graph) {
  const Function* function = graph.module().FindFunction(graph.function_name());
  return function != nullptr && function->attrs().Find(kSegmentBackendAttr) != nullptr;
}

}  // namespace graft::encapsulation
