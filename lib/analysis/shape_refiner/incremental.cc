// ShapeRefiner. Each added node has a level above those of its producers, and an update goes
// through the nodes that it affects in order of level, so each sees all its inputs changed or none.
#include <algorithm>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/shape_refiner/graph_walk.h"
#include "analysis/shape_refiner/v1_flow.h"
#include "graft/analysis/shape_refiner.h"
#include "graft/ir/module.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"

namespace graft {

using internal::Facts;
using internal::Progress;

class ShapeRefiner::State {
 public:
  State(const Graph& graph, const ShapeRefinerOptions& options)
      : graph_(graph),
        requires_functions_(options.require_shape_inference_fns),
        table_(store_->tables.emplace_front(graph)),
        analysis_{*store_, options.shape_functions,
                  options.graph_version.value_or(graph.module().info().producer_version)},
        refiner_(analysis_, table_, internal::Certainty::kNone),
        shapes_({store_, &table_}) {}

  const Shapes& shapes() const { return shapes_; }
  int graph_version() const { return analysis_.graph_version; }
  bool IsAdded(const Node& node) const {
    return &node.graph() == &graph_ && !node.is_erased() && table_.contains(node);
  }

  absl::Status Add(const Node& node) {
    if (&node.graph() != &graph_ || node.is_erased()) {
      return InvalidArgument(node, " is not in the refiner's graph");
    }
    if (IsAdded(node)) return FailedPrecondition(node, " has been added already");
    GRAFT_ASSIGN_OR_RETURN(const uint32_t level, LevelFor(node));
    if (absl::Status status = Infer(node); !status.ok()) {
      table_.Remove(node);
      return status;
    }
    records_[node].level = level;
    return absl::OkStatus();
  }

  absl::Status Declare(Output output, const ShapeSpec& spec) {
    GRAFT_RETURN_IF_ERROR(CheckAdded(*output.node));
    if (output.port < 0 || output.port >= output.node->num_outputs()) {
      return InvalidArgument(*output.node, " has no output ", output.port);
    }
    GRAFT_RETURN_IF_ERROR(refiner_.Declare(output, spec));
    declared_[output].push_back(spec);
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Update(std::span<const Node* const> edited) {
    std::vector<Undo> journal;
    absl::StatusOr<bool> has_changed = Propagate(edited, journal);
    for (; !has_changed.ok() && !journal.empty(); journal.pop_back()) {
      Undo& undo = journal.back();
      // It is no longer deferred, since its facts do not follow from its inputs.
      const std::span<Facts> outputs = table_.Reset(*undo.node);
      undo.outputs.resize(outputs.size());
      std::ranges::copy(undo.outputs, outputs.begin());
      records_[*undo.node] = std::move(undo.record);
    }
    return has_changed;
  }

 private:
  using FactsList = absl::InlinedVector<Facts, 2>;

  // What a node was last inferred from.
  struct Record {
    const Operation* operation = nullptr;
    FactsList inputs;
    uint32_t level = 0;
    int num_outputs = 0;
  };
  struct Undo {
    const Node* node;
    Record record;
    FactsList outputs;
  };

  absl::Status CheckAdded(const Node& node) const {
    return IsAdded(node) ? absl::OkStatus() : FailedPrecondition(node, " has not been added");
  }

  absl::StatusOr<uint32_t> LevelFor(const Node& node) const {
    uint32_t level = 0;
    for (const Edge& edge : node.input_edges()) {
      if (!edge.source()) {
        if (IsMerge(node.op())) continue;
        return FailedPrecondition(node, ": input ", edge.index(), " is not connected");
      }
      if (IsBackEdge(edge.producer(), node)) continue;
      if (!IsAdded(edge.producer())) {
        return FailedPrecondition(node, ": its input '", edge.source(), "' has not been added");
      }
      level = std::max(level, records_[edge.producer()].level + 1);
    }
    if (level > graph_.id_limit()) return InvalidArgument(node, " depends on a cycle");
    return level;
  }

  FactsList InputsOf(const Node& node) const {
    FactsList inputs;
    for (const Edge& edge : node.input_edges()) {
      const bool counts = edge.source() && !IsBackEdge(edge.producer(), node);
      inputs.push_back(counts ? table_[edge.source()] : Facts());
    }
    return inputs;
  }

  // A loop may not be complete yet, so nothing is assumed about its variables.
  void InferMerge(const Node& merge) {
    const bool is_open = !std::ranges::all_of(
        merge.input_edges(), [](const Edge& edge) { return static_cast<bool>(edge.source()); });
    refiner_.SetFirstOutput(
        merge, is_open || internal::HasBackEdge(merge)
                   ? Facts()
                   : JoinMergeInputs(merge, table_, store_->pool, [](Output) { return false; }));
  }

  absl::Status Infer(const Node& node) {
    if (requires_functions_ && !refiner_.HasShapeFunction(node)) {
      return InvalidArgument(node, ": its op has no shape function");
    }
    Progress progress = Progress::kDone;
    if (internal::JoinsInputs(node.op())) {
      InferMerge(node);
    } else {
      progress = refiner_.Infer(node);
    }
    if (progress == Progress::kFailed) return refiner_.StatusFor(node);
    for (int port = 0; port < node.num_outputs() && !declared_.empty(); ++port) {
      const auto found = declared_.find(node.output(port));
      if (found == declared_.end()) continue;
      for (const ShapeSpec& spec : found->second) {
        GRAFT_RETURN_IF_ERROR(refiner_.Declare(node.output(port), spec));
      }
    }
    Record& record = records_[node];
    record = {&node.operation(), InputsOf(node), record.level, node.num_outputs()};
    return absl::OkStatus();
  }

  FactsList OutputsOf(const Node& node) const {
    FactsList outputs;
    for (int port = 0; port < records_[node].num_outputs; ++port) {
      outputs.push_back(table_[node.output(port)]);
    }
    return outputs;
  }

  // A constant that has not been evaluated may have changed although its facts have not.
  bool IsStale(const Node& node) const {
    const Record& record = records_[node];
    return record.operation != &node.operation() || record.inputs != InputsOf(node) ||
           std::ranges::any_of(node.input_edges(), [&](const Edge& edge) {
             return edge.source() && refiner_.IsDeferred(edge.producer());
           });
  }

  absl::StatusOr<bool> Propagate(std::span<const Node* const> edited, std::vector<Undo>& journal) {
    using Entry = std::pair<uint32_t, NodeId>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    for (const Node* node : edited) {
      GRAFT_RETURN_IF_ERROR(CheckAdded(*node));
      queue.emplace(records_[*node].level, node->id());
    }
    bool has_changed = false;
    while (!queue.empty()) {
      const Entry entry = queue.top();
      while (!queue.empty() && queue.top() == entry) queue.pop();
      const Node& node = *graph_.node(entry.second);
      GRAFT_ASSIGN_OR_RETURN(const uint32_t level, LevelFor(node));
      if (level > entry.first) {
        queue.emplace(level, node.id());
        continue;
      }
      journal.push_back({&node, records_[node], OutputsOf(node)});
      bool affects_others = entry.first > records_[node].level;
      records_[node].level = std::max(entry.first, records_[node].level);
      if (IsStale(node)) {
        GRAFT_RETURN_IF_ERROR(Infer(node));
        const bool differs = OutputsOf(node) != journal.back().outputs;
        has_changed |= differs;
        affects_others |= differs || refiner_.IsDeferred(node);
      }
      if (!affects_others) continue;
      ForEachConsumer(node, [&](const Node& consumer) {
        if (IsAdded(consumer) && !IsBackEdge(node, consumer)) {
          queue.emplace(records_[consumer].level, consumer.id());
        }
      });
    }
    return has_changed;
  }

  const Graph& graph_;
  bool requires_functions_;
  std::shared_ptr<internal::ShapeStore> store_ = std::make_shared<internal::ShapeStore>();
  internal::FactTable& table_;
  internal::Analysis analysis_;
  internal::NodeRefiner refiner_;
  Shapes shapes_;
  NodeMap<Record> records_;
  absl::flat_hash_map<Output, std::vector<ShapeSpec>> declared_;
};

ShapeRefiner::ShapeRefiner(const Graph& graph, const ShapeRefinerOptions& options)
    : state_(std::make_unique<State>(graph, options)) {}
ShapeRefiner::ShapeRefiner(ShapeRefiner&& other) noexcept = default;
ShapeRefiner& ShapeRefiner::operator=(ShapeRefiner&& other) noexcept = default;
ShapeRefiner::~ShapeRefiner() = default;

absl::Status ShapeRefiner::AddNode(const Node& node) { return state_->Add(node); }

absl::Status ShapeRefiner::SetShape(Output output, const ShapeSpec& shape) {
  return state_->Declare(output, shape);
}

absl::StatusOr<bool> ShapeRefiner::UpdateNode(const Node& node) {
  const Node* const edited = &node;
  return state_->Update({&edited, 1});
}

absl::StatusOr<bool> ShapeRefiner::UpdateNodes(std::span<const Node* const> nodes) {
  return state_->Update(nodes);
}

std::optional<ShapeRefiner::Context> ShapeRefiner::GetContext(const Node& node) const {
  if (!state_->IsAdded(node)) return std::nullopt;
  Context context;
  for (const Edge& edge : node.input_edges()) context.inputs.push_back(shapes()[edge.source()]);
  for (int port = 0; port < node.num_outputs(); ++port) {
    context.outputs.push_back(shapes()[node.output(port)]);
  }
  return context;
}

const Shapes& ShapeRefiner::shapes() const { return state_->shapes(); }
int ShapeRefiner::graph_version() const { return state_->graph_version(); }

}  // namespace graft
