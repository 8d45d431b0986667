#include "io/graph_def/wiring.h"

#include <algorithm>

#include "graft/ir/limits.h"
#include "graft/support/status.h"

namespace graft::io {
namespace {

constexpr NodeId kNearNodes = 4;  // Most producers are this close, and then cost no hash.
constexpr NodeId kCachedNodes = 8192;
constexpr size_t kBatchSize = 128;  // What a batch touches stays in the first-level cache.

}  // namespace

const Node* Wiring::FindCached(std::string_view name, NodeId consumer) const {
  for (NodeId id = consumer; id > 0 && id + kNearNodes > consumer; --id) {
    if (graph_.node(id - 1)->name() == name) return graph_.node(id - 1);
  }
  return consumer < kCachedNodes ? graph_.Find(name) : nullptr;
}

absl::Status Wiring::Add(const NodeDefView& def, const Operation& operation) {
  const NodeId id = graph_.id_limit();
  sources_.clear();
  for (const std::string_view input : def.data_inputs) {
    const TensorName source = ParseTensorName(input);
    const Node* producer = FindCached(source.node, id);
    const bool is_ready = producer != nullptr && source.port < producer->num_outputs() &&
                          producer->op() != Op::kUnknown;
    if (!is_ready) batch_.Add(source.node, {id, static_cast<int>(sources_.size()), source.port});
    sources_.push_back(is_ready ? producer->output(source.port) : Output());
  }
  const Node& node = AddNode(def, operation, sources_, graph_);
  if (node.name().size() != def.name.size()) {
    return InvalidArgument("two nodes are named '", def.name, "'");
  }
  for (const std::string_view name : def.control_inputs) {
    if (const Node* producer = batch_.EndsWith(id) ? nullptr : FindCached(name, id)) {
      graph_.AddControlEdge(*producer, node);
    } else {
      batch_.Add(name, {id, kControl, 0});
    }
  }
  return batch_.inputs.size() >= kBatchSize ? ConnectBatch() : absl::OkStatus();
}

absl::Status Wiring::ConnectBatch() {
  for (size_t start = 0; start < batch_.inputs.size(); start += kBatchSize) {
    const auto names = std::span(batch_.producers)
                           .subspan(start, std::min(kBatchSize, batch_.inputs.size() - start));
    const std::vector<const Node*> producers = graph_.FindAll(names);
    // Linking an edge reads the first use of its source.
    for (const Node* producer : producers) {
      if (producer != nullptr && producer->num_outputs() > 0 && !producer->output().uses().empty())
        __builtin_prefetch(&producer->output().uses().front());
    }
    for (size_t i = 0; i < names.size(); ++i) {
      const Input input = batch_.inputs[start + i];
      if (producers[i] == nullptr || late_.EndsWith(input.consumer)) {
        late_.Add(names[i], input);
      } else {
        GRAFT_RETURN_IF_ERROR(Connect(*producers[i], input));
      }
    }
  }
  batch_.producers.clear();
  batch_.inputs.clear();
  return absl::OkStatus();
}

absl::Status Wiring::Finish() {
  GRAFT_RETURN_IF_ERROR(ConnectBatch());
  for (size_t i = 0; i < late_.inputs.size(); ++i) {
    const Input input = late_.inputs[i];
    GRAFT_ASSIGN_OR_RETURN(const Node* producer,
                           WithContext(graph_.GetNode(late_.producers[i]), "an input of ",
                                       *graph_.node(input.consumer)));
    GRAFT_RETURN_IF_ERROR(Connect(*producer, input));
  }
  unknown_outputs_.Finish();
  return absl::OkStatus();
}

absl::Status Wiring::Connect(const Node& producer, Input input) {
  const Node& consumer = *graph_.node(input.consumer);
  if (input.index == kControl) {
    graph_.AddControlEdge(producer, consumer);
    return absl::OkStatus();
  }
  if (producer.op() == Op::kUnknown && input.port < kMaxOutputs) {
    GRAFT_RETURN_IF_ERROR(unknown_outputs_.Include(producer, input.port));
  }
  if (input.port >= producer.num_outputs()) {
    return InvalidArgument(consumer, " reads output ", input.port, " of ", producer,
                           ", which has only ", producer.num_outputs());
  }
  graph_.SetInput(consumer, input.index, producer.output(input.port));
  return absl::OkStatus();
}

}  // namespace graft::io
