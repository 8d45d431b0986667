#include "analysis/shape_refiner/graph_walk.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "analysis/shape_refiner/v1_flow.h"
#include "analysis/shape_refiner/v1_schedule.h"
#include "graft/ir/node_map.h"
#include "graft/support/status.h"

namespace graft::internal {
namespace {

constexpr size_t kNodesThatFitInCache = size_t{1} << 17;

// Goes through one graph, and can stop at a node that waits for a summary and resume there.
//
// Nodes are taken by id, each after the producers that it still lacks. Only on meeting v1 control
// flow, or a cycle, is the rest of the graph scheduled.
class GraphWalk {
 public:
  // `summary` is set for a function body.
  GraphWalk(Analysis& analysis, FactTable& table, Certainty certainty, Summary* summary)
      : pool_(analysis.store.pool),
        graph_(table.graph()),
        table_(table),
        refiner_(analysis, table, certainty),
        summary_(summary) {}

  Progress Resume() {
    Progress progress = flow_ == nullptr ? WalkById() : Progress::kDone;
    while (progress == Progress::kDone && next_step_ < steps_.size()) {
      progress = Take(steps_[next_step_]);
      if (progress == Progress::kDone) ++next_step_;
    }
    if (progress == Progress::kDone) Finish();
    return progress;
  }

  const absl::Status& status() const { return status_; }
  const NodeRefiner& refiner() const { return refiner_; }
  std::string innermost_failure() const {
    return refiner_.failure().empty() ? std::string(status_.message()) : refiner_.failure();
  }

 private:
  Progress WalkById() {
    const bool has_v1_control_flow = graph_.has_v1_control_flow();
    const bool is_huge = graph_.num_nodes() > kNodesThatFitInCache;
    while (!pending_.empty() || next_id_ < graph_.id_limit()) {
      const bool is_in_turn = pending_.empty();
      if (is_huge && is_in_turn) table_.PrefetchAfter(next_id_);
      const Node* node = is_in_turn ? graph_.node(next_id_++) : pending_.back();
      if (!is_in_turn) pending_.pop_back();
      if (node == nullptr || table_.contains(*node)) continue;
      if (has_v1_control_flow && IsV1ControlFlow(node->op())) return Schedule();
      if ((!is_in_turn || node->may_follow_higher_id()) && !put_off_.contains(*node)) {
        if (!PutOffUntilProducers(*node)) return Schedule();
        if (put_off_.contains(*node)) continue;
      }
      if (const Progress progress = Infer(*node); progress != Progress::kDone) {
        table_.Remove(*node);
        pending_.push_back(node);
        return progress;
      }
    }
    return Progress::kDone;
  }

  // Returns false if the node is on a cycle.
  [[gnu::noinline]] bool PutOffUntilProducers(const Node& node) {
    bool is_acyclic = true;
    ForEachProducer(node, [&](const Node& producer) {
      if (table_.contains(producer)) return;
      if (put_off_.insert(node)) pending_.push_back(&node);
      is_acyclic &= !put_off_.contains(producer);
      pending_.push_back(&producer);
    });
    return is_acyclic;
  }

  Progress Schedule() {
    flow_ = std::make_unique<V1Flow>(graph_, table_, pool_);
    refiner_.set_contexts(&flow_->contexts());
    absl::StatusOr<std::vector<ScheduleStep>> steps = ScheduleFrames(graph_, flow_->contexts());
    status_ = steps.status();
    if (!steps.ok()) return Progress::kFailed;
    steps_ = *std::move(steps);
    std::erase_if(steps_, [&](const ScheduleStep& step) {
      return step.kind == ScheduleStep::Kind::kNode && table_.contains(*step.node);
    });
    return Progress::kDone;
  }

  Progress Take(const ScheduleStep& step) {
    if (step.kind == ScheduleStep::Kind::kOpenFrame) {
      if (outermost_frame_ == kRootContext) {
        outermost_frame_ = step.frame;
        loop_start_ = next_step_;
      }
      flow_->OpenFrame(step.frame);
    } else if (step.kind == ScheduleStep::Kind::kCloseFrame) {
      if (flow_->CloseFrame(step.frame)) {
        flow_->OpenFrame(step.frame);
        next_step_ = loop_start_;
      } else if (step.frame == outermost_frame_) {
        flow_->SeparateArms(std::span(steps_).subspan(loop_start_, next_step_ - loop_start_));
        outermost_frame_ = kRootContext;
      }
    } else {
      return InferScheduled(*step.node, step.frame);
    }
    return Progress::kDone;
  }

  Progress InferScheduled(const Node& node, ContextId frame) {
    flow_->Visit(node);
    if (JoinsInputs(node.op()) || IsExit(node.op())) {
      refiner_.SetFirstOutput(
          node, IsExit(node.op()) ? flow_->ExitFacts(node) : flow_->MergeFacts(node, frame));
      return Progress::kDone;
    }
    return Infer(node);
  }

  // An arm may never be taken with these shapes, and a body skips what its results do not need.
  bool MayBeSkipped(const Node& node) {
    if (summary_ != nullptr) return !refiner_.AlwaysRuns(node);
    return flow_ != nullptr && flow_->contexts().of(node) != kRootContext;
  }

  [[gnu::always_inline]] Progress Infer(const Node& node) {
    if (summary_ != nullptr && node.op() == Op::kArg) {
      BindArgument(node);
      return Progress::kDone;
    }
    const Progress progress = refiner_.Infer(node);
    return progress != Progress::kFailed ? progress : GiveUpOrFail(node);
  }

  [[gnu::cold]] Progress GiveUpOrFail(const Node& node) {
    if (MayBeSkipped(node)) {
      refiner_.GiveUp(node, refiner_.failure());
      return Progress::kDone;
    }
    status_ = refiner_.StatusFor(node);
    return Progress::kFailed;
  }

  [[gnu::noinline]] void BindArgument(const Node& argument) {
    Facts facts = summary_->arguments[argument.attr("index").integer()];
    if (facts.handle == nullptr && argument.output().dtype() == DataType::kResource) {
      refiner_.Infer(argument);  // Its attributes may say what the caller does not.
      facts.handle = table_[argument.output()].handle;
    }
    for (const Dim dim : facts.shape.dims()) SymbolPool::LearnIsSize(dim);
    refiner_.SetFirstOutput(argument, facts);
  }

  // What was learnt late now shows in what was inferred early.
  void Finish() {
    if (pool_.num_equalities() != num_equalities_at_start_) {
      for (Facts& facts : table_.all()) facts = pool_.Resolve(facts);
    }
    if (summary_ == nullptr) return;
    const std::span<const Facts> arguments = summary_->arguments;
    const auto is_as_given = [&](const Facts& facts) { return pool_.Resolve(facts) == facts; };
    if (!std::ranges::all_of(arguments, is_as_given)) {
      summary_->required = pool_.arena().Copy(arguments);
      for (Facts& facts : summary_->required) facts = pool_.Resolve(facts);
    }
    const auto boundary = graph_.BoundaryNodes();
    summary_->results = pool_.arena().NewArray<Facts>(boundary.size() - arguments.size());
    for (const Node* node : boundary) {
      if (node->op() != Op::kRetval) continue;
      summary_->results[node->attr("index").integer()] = refiner_.Passed(node->input(0));
    }
  }

  SymbolPool& pool_;
  const Graph& graph_;
  FactTable& table_;
  NodeRefiner refiner_;
  Summary* summary_;
  uint32_t num_equalities_at_start_ = pool_.num_equalities();
  absl::Status status_;
  NodeId next_id_ = 0;
  NodeSet put_off_;
  absl::InlinedVector<const Node*, 8> pending_;

  std::unique_ptr<V1Flow> flow_;
  std::vector<ScheduleStep> steps_;
  size_t next_step_ = 0;
  ContextId outermost_frame_ = kRootContext;
  size_t loop_start_ = 0;
};

}  // namespace

void CompleteWantedSummaries(Analysis& analysis) {
  struct Task {
    Summary* summary;
    std::unique_ptr<GraphWalk> walk = nullptr;
  };
  absl::InlinedVector<Task, 2> stack;
  const auto push_wanted = [&] {
    for (Summary* wanted : analysis.summaries.TakeWanted()) stack.push_back({wanted});
  };
  for (push_wanted(); !stack.empty(); push_wanted()) {
    Task& task = stack.back();
    Summary& summary = *task.summary;
    if (summary.state == Summary::State::kWanted) {
      if (task.walk == nullptr) {
        FactTable& table = analysis.store.tables.emplace_front(*summary.body);
        summary.table = &table;
        task.walk = std::make_unique<GraphWalk>(analysis, table, Certainty::kResults, &summary);
        analysis.summaries.Begin(*summary.body);
      }
      const Progress progress = task.walk->Resume();
      if (progress == Progress::kWaiting) continue;
      analysis.summaries.End(*summary.body);
      if (progress == Progress::kFailed) {
        summary.failure = analysis.store.pool.arena().Copy(task.walk->innermost_failure());
      }
      summary.state = progress == Progress::kDone ? Summary::State::kDone : Summary::State::kFailed;
    }
    stack.pop_back();
  }
}

WalkResult WalkGraph(Analysis& analysis, FactTable& table, Certainty certainty) {
  GraphWalk walk(analysis, table, certainty, nullptr);
  walk.Resume();  // Only a body that is deep within calls ever waits.
  return {walk.status(), walk.refiner().is_presuming()};
}

}  // namespace graft::internal
