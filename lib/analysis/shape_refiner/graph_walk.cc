#include "analysis/shape_refiner/graph_walk.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "analysis/shape_refiner/v1_flow.h"
#include "analysis/shape_refiner/v1_schedule.h"
#include "graft/support/status.h"

namespace graft::internal {
namespace {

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
        summary_(summary),
        stages_(graph_.id_limit()) {}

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
  enum class Stage : uint8_t { kUnseen, kLacksProducers, kDone };

  Progress WalkById() {
    while (!pending_.empty() || next_id_ < graph_.id_limit()) {
      const Node* node = pending_.empty() ? graph_.node(next_id_++) : pending_.back();
      if (!pending_.empty()) pending_.pop_back();
      if (node == nullptr || stages_[node->id()] == Stage::kDone) continue;
      if (IsV1ControlFlow(node->op())) return Schedule();
      if (stages_[node->id()] == Stage::kUnseen) {
        if (!PutOffUntilProducers(*node)) return Schedule();
        if (stages_[node->id()] == Stage::kLacksProducers) continue;
      }
      if (const Progress progress = Infer(*node); progress != Progress::kDone) {
        pending_.push_back(node);
        return progress;
      }
      stages_[node->id()] = Stage::kDone;
    }
    return Progress::kDone;
  }

  // Returns false if the node is on a cycle.
  bool PutOffUntilProducers(const Node& node) {
    bool is_acyclic = true;
    ForEachProducer(node, [&](const Node& producer) {
      if (stages_[producer.id()] == Stage::kDone) return;
      if (std::exchange(stages_[node.id()], Stage::kLacksProducers) == Stage::kUnseen) {
        pending_.push_back(&node);
      }
      is_acyclic &= stages_[producer.id()] == Stage::kUnseen;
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
    } else if (stages_[step.node->id()] != Stage::kDone) {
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

  Progress Infer(const Node& node) {
    if (summary_ != nullptr && node.op() == Op::kArg) {
      BindArgument(node);
      return Progress::kDone;
    }
    if (summary_ != nullptr && node.op() == Op::kRetval) results_.push_back(&node);
    const Progress progress = refiner_.Infer(node);
    if (progress != Progress::kFailed) return progress;
    if (MayBeSkipped(node)) {
      refiner_.GiveUp(node, refiner_.failure());
      return Progress::kDone;
    }
    status_ = refiner_.StatusFor(node);
    return Progress::kFailed;
  }

  void BindArgument(const Node& argument) {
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
    if (pool_.has_learnt()) {
      for (Facts& facts : table_.all()) facts = pool_.Resolve(facts);
    }
    if (summary_ == nullptr) return;
    summary_->required.reserve(summary_->arguments.size());
    summary_->results.reserve(results_.size());
    for (const Facts& argument : summary_->arguments) {
      summary_->required.push_back(pool_.Resolve(argument));
    }
    for (const Node* result : results_) {
      const auto index = static_cast<size_t>(result->attr("index").integer());
      summary_->results.resize(std::max(summary_->results.size(), index + 1));
      summary_->results[index] = refiner_.Passed(result->input(0));
    }
  }

  SymbolPool& pool_;
  const Graph& graph_;
  FactTable& table_;
  NodeRefiner refiner_;
  Summary* summary_;
  absl::InlinedVector<const Node*, 2> results_;
  absl::Status status_;
  NodeId next_id_ = 0;
  std::vector<Stage> stages_;  // By id, of the nodes that are taken before any scheduling.
  absl::InlinedVector<const Node*, 2> pending_;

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
  std::vector<Task> stack;
  const auto push_wanted = [&] {
    for (Summary* wanted : analysis.summaries.TakeWanted()) stack.push_back({wanted});
  };
  for (push_wanted(); !stack.empty(); push_wanted()) {
    Task& task = stack.back();
    Summary& summary = *task.summary;
    if (summary.state == Summary::State::kWanted) {
      if (task.walk == nullptr) {
        FactTable& table = analysis.store.tables.emplace_back(*summary.body);
        summary.table = &table;
        task.walk = std::make_unique<GraphWalk>(analysis, table, Certainty::kResults, &summary);
        analysis.summaries.Begin(*summary.body);
      }
      const Progress progress = task.walk->Resume();
      if (progress == Progress::kWaiting) continue;
      analysis.summaries.End(*summary.body);
      if (progress == Progress::kFailed) summary.failure = task.walk->innermost_failure();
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
