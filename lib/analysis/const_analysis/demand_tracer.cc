#include "analysis/const_analysis/demand_tracer.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "graft/ir/calls.h"
#include "graft/support/status.h"

namespace graft {
namespace {

constexpr int kShortChain = 4;

// Whether a node's results may each depend on different inputs.
bool IsTracedByPort(Op op) { return op == Op::kIdentityN || RunsFunctions(op); }

// Which result of the node's `callee`-th function its output depends on: of a cond, the only one.
int ResultBehind(Output value, size_t callee) {
  return IsWhile(value.node->op()) && callee == 0 ? 0 : value.port;
}

int IndexOf(const Node& argument) { return static_cast<int>(argument.attr("index").integer()); }

// They are picked out a few at a time without a branch, which could not be predicted.
template <typename Visit>
void ForEachNodeThatMayNeed(const Graph& graph, Visit visit) {
  const NodeRange nodes = graph.nodes();
  std::array<const Node*, 32> picked;
  for (auto next = nodes.begin(); next != nodes.end();) {
    size_t count = 0;
    for (; next != nodes.end() && count < picked.size(); ++next) {
      const Operation& operation = (*next).operation();
      picked[count] = &*next;
      count += int{operation.has_const_inputs()} | int{operation.refers_to_functions()};
    }
    for (const Node* node : std::span(picked).first(count)) visit(*node);
  }
}

template <typename Needs>
std::vector<int> SortedIndices(const Needs& needs) {
  std::vector<int> indices;
  indices.reserve(needs.size());
  for (const auto& need : needs) indices.push_back(need.index);
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

}  // namespace

// The inputs that a node needs whether or not its results are demanded.
template <typename Visit>
void DemandTracer::ForEachOwnNeed(const Node& node, Visit visit) {
  const Operation& operation = node.operation();
  if (operation.has_const_inputs()) {
    const AttrValue* listed = operation.attrs().Find(kConstInputsAttr);
    int index = 0;
    for (const ArgSignature& argument : operation.signature().inputs) {
      const bool is_needed = listed != nullptr
                                 ? std::ranges::count(listed->strings(), argument.name) > 0
                                 : argument.must_be_constant;
      for (const int end = index + operation.Length(argument); index < end; ++index) {
        if (is_needed) visit(Need{index, kNone});
      }
    }
  }
  if (!RunsFunctions(node.op()) || !some_function_has_needs_) return;

  for (const Summary* callee : Callees(node)) {
    for (const Need& need : callee->own_needs) {
      if (IsWhile(node.op()) && ForwardedInput(node.output(need.index)) == kNone) {
        result_.loop_varying_demands_.push_back(
            {&node, need.index, result_.demands_[need.demand].node});
      } else {
        visit(Need{FirstOperand(node) + need.index, need.demand});
      }
    }
  }
}

absl::StatusOr<ConstAnalysis> DemandTracer::Analyse(const Graph& graph,
                                                    const ConstAnalysisOptions& options) {
  options_ = &options;
  result_.graph_ = &graph;
  result_.nodes_ = NodeSet(graph);
  result_.demands_.reserve(graph.num_nodes());
  GRAFT_RETURN_IF_ERROR(SummariseWithCallees(graph));
  const Needs& needs = summaries_.front().own_needs;
  for (const Need& need : needs) {
    const Node& argument = *result_.demands_[need.demand].node;
    if (argument.attr("index").integer() != need.index) {
      return InvalidArgument(argument, ": its index is out of range");
    }
  }
  result_.arguments_ = SortedIndices(needs);
  return std::move(result_);
}

absl::StatusOr<std::vector<int>> DemandTracer::ConstInputs(const Node& node) {
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> bodies, CalledBodies(node));
  for (const Graph* body : bodies) GRAFT_RETURN_IF_ERROR(SummariseWithCallees(*body));
  Needs needs;
  ForEachOwnNeed(node, [&](Need need) { needs.push_back(need); });
  return SortedIndices(needs);
}

absl::Status DemandTracer::SummariseWithCallees(const Graph& root) {
  if (summary_of_.contains(&root)) return absl::OkStatus();
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> graphs, GraphsCalleesFirst(root));
  summary_of_.reserve(summary_of_.size() + graphs.size());
  for (const Graph* graph : graphs) {
    if (!summary_of_.contains(graph)) Summarise(*graph);
  }
  return absl::OkStatus();
}

void DemandTracer::Summarise(const Graph& graph) {
  Summary& summary = summaries_.emplace_front();
  summary.graph = &graph;
  summary_of_[&graph] = &summary;

  Trace trace{.summary = &summary, .id = ++num_traces_};
  ForEachNodeThatMayNeed(graph, [&](const Node& node) {
    ForEachOwnNeed(
        node, [&](Need need) { DemandEdge(trace, node.input_edges()[need.index], need.demand); });
    if (!trace.queue.empty()) Drain(trace);  // While these nodes are in the cache.
  });
  summary.own_needs = std::move(trace.needs);
  if (&graph == result_.graph_) return;
  some_function_has_needs_ |= !summary.own_needs.empty();
  lacking_results_.push_back(&summary);
}

// CalledBodies() has checked the boundary.
void DemandTracer::FindForwardedResults(Summary& summary) {
  summary.results = FindBoundary(*summary.graph).value().results;
  summary.forwarded.reserve(summary.results.size());

  // To pass each value, so that no long chain is walked twice.
  absl::flat_hash_map<Output, int> first_result;
  for (const Node* result : summary.results) {
    int argument = kNone;
    Output value = result->input(0);
    for (int length = 1;; ++length) {
      const int input = ForwardedInput(value);
      if (input == kNone) {
        if (value.node->op() == Op::kArg) argument = IndexOf(*value.node);
        break;
      }
      if (length > kShortChain) {
        const auto [passed, is_first] = first_result.emplace(value, IndexOf(*result));
        if (!is_first) {
          argument = summary.forwarded[passed->second];
          break;
        }
      }
      value = value.node->input(input);
    }
    summary.forwarded.push_back(argument);
  }
}

// GraphsCalleesFirst() has checked the bodies, and they are summarised already.
std::span<DemandTracer::Summary* const> DemandTracer::Callees(const Node& node) {
  // Most demands never reach a call, so this is put off. Callees come first, so it does not
  // recurse.
  for (Summary* summary : std::exchange(lacking_results_, {})) FindForwardedResults(*summary);
  const auto [entry, is_new] = callees_.try_emplace(&node.operation());
  if (is_new) {
    const std::vector<const Graph*> bodies = *CalledBodies(node);
    for (const Graph* body : bodies) entry->second.push_back(summary_of_.at(body));
  }
  return {entry->second.data(), entry->second.size()};
}

// The input that an output always equals, or kNone. For a While, that makes the variable invariant.
int DemandTracer::ForwardedInput(Output value) {
  const Node& node = *value.node;
  if (node.op() == Op::kIdentity || node.op() == Op::kIdentityN) return value.port;
  if (!RunsFunctions(node.op())) return kNone;

  const std::span<Summary* const> callees = Callees(node);
  if (IsWhile(node.op())) {
    const std::vector<int>& forwarded = callees.back()->forwarded;
    const bool is_returned = std::cmp_less(value.port, forwarded.size());  // A resource may not be.
    return !is_returned || forwarded[value.port] == value.port ? value.port : kNone;
  }
  const int argument = callees.front()->forwarded[value.port];
  for (const Summary* callee : callees) {
    if (argument == kNone || callee->forwarded[value.port] != argument) return kNone;
  }
  return FirstOperand(node) + argument;
}

void DemandTracer::Drain(Trace& own_trace) {
  while (!stack_.empty() || own_trace.next < own_trace.queue.size()) {
    Trace& trace = stack_.empty() ? own_trace : stack_.back();
    if (trace.id == kNone && !Start(trace)) {
      stack_.pop_back();
    } else if (trace.next == trace.queue.size()) {
      trace.summary->result_needs[trace.result] = std::move(trace.needs);
      stack_.pop_back();
    } else {
      Advance(trace);
    }
  }
  own_trace.queue.resize(0);  // Keeps its room.
  own_trace.next = 0;
}

// Goes on until the trace ends or must wait, which may move it.
void DemandTracer::Advance(Trace& trace) {
  for (; trace.next < trace.queue.size(); ++trace.next) {
    const int demand = trace.queue[trace.next];
    const Output value = result_.demands_[demand].value();
    const Node& node = *value.node;
    if (node.op() == Op::kArg) {
      trace.needs.push_back({IndexOf(node), demand});
    } else if (!IsTracedByPort(node.op())) {
      if (node.signature().reads_only_shapes) continue;
      for (const Edge& edge : node.input_edges()) DemandEdge(trace, edge, demand);
    } else if (const int input = ForwardedInput(value); input != kNone) {
      DemandEdge(trace, node.input_edges()[input], demand);
    } else if (StackMissingTraces(value, demand)) {
      return;
    } else {
      PropagateThroughFunctions(trace, value, demand);
    }
  }
}

// False if another trace has given the answer while this one waited.
bool DemandTracer::Start(Trace& trace) {
  if (trace.summary->result_needs[trace.result].has_value()) return false;
  trace.id = ++num_traces_;
  DemandEdge(trace, trace.summary->results[trace.result]->input_edges()[0], trace.cause);
  return true;
}

// Whether the demand must wait for the results of some functions to be traced.
bool DemandTracer::StackMissingTraces(Output value, int demand) {
  const size_t depth = stack_.size();
  const std::span<Summary* const> callees = Callees(*value.node);
  for (size_t at = 0; at < callees.size(); ++at) {
    const int result = ResultBehind(value, at);
    callees[at]->result_needs.resize(callees[at]->results.size());
    if (callees[at]->result_needs[result].has_value()) continue;
    stack_.push_back({.summary = callees[at], .result = result, .cause = demand});
  }
  return stack_.size() > depth;
}

// A loop's result needs its own start, and every variable that the body computes it from or that
// the cond reads. Those are demanded as results in their turn, which reaches the fixed point.
void DemandTracer::PropagateThroughFunctions(Trace& trace, Output value, int demand) {
  const Node& node = *value.node;
  const bool is_loop = IsWhile(node.op());
  const int first_operand = FirstOperand(node);
  if (is_loop) DemandEdge(trace, node.input_edges()[value.port], demand);
  if (first_operand > 0) DemandEdge(trace, node.input_edges()[0], demand);  // Picks the branch.

  const std::span<Summary* const> callees = Callees(node);
  for (size_t at = 0; at < callees.size(); ++at) {
    for (const Need& need : *callees[at]->result_needs[ResultBehind(value, at)]) {
      if (is_loop) {
        Enqueue(trace, node.output(need.index), nullptr, demand);
      } else {
        DemandEdge(trace, node.input_edges()[first_operand + need.index], demand);
      }
    }
  }
}

[[gnu::always_inline]] inline void DemandTracer::DemandEdge(Trace& trace, const Edge& edge,
                                                            int cause) {
  const bool is_filtered = trace.summary->graph == result_.graph_ && options_->edge_filter &&
                           !options_->edge_filter(edge);
  if (!is_filtered) Enqueue(trace, edge.source(), &edge, cause);
}

// Whether the trace has not met the value before.
[[gnu::always_inline]] inline bool DemandTracer::Mark(Trace& trace, Output value) {
  const Node& node = *value.node;
  if (trace.summary->graph == result_.graph_) {
    const bool is_new_node = result_.nodes_.insert(node);
    if (!IsTracedByPort(node.op())) return is_new_node;
  } else if (value.port == 0 || !IsTracedByPort(node.op())) {
    return std::exchange(trace.summary->last_trace[node], trace.id) != trace.id;
  }
  return MarkPort(trace, value);
}

bool DemandTracer::MarkPort(const Trace& trace, Output value) {
  return ports_.emplace(trace.id, value).second;
}

void DemandTracer::Enqueue(Trace& trace, Output value, const Edge* edge, int cause) {
  const Node& node = *value.node;
  if (!Mark(trace, value)) return;
  if (node.num_inputs() > 0 || node.op() == Op::kArg || RunsFunctions(node.op())) {
    trace.queue.push_back(static_cast<int>(result_.demands_.size()));
  }
  result_.demands_.push_back({&node, edge, value.port, cause});
}

}  // namespace graft
