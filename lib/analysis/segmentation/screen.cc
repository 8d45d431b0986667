#include "analysis/segmentation/screen.h"

#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/match.h"
#include "analysis/segmentation/batch.h"
#include "support/strings.h"

namespace graft::segmentation {
namespace {

// Numbers the distinct properties.
class KindTable {
 public:
  explicit KindTable(std::vector<ClusterProperties>& kinds) : kinds_(kinds) {}

  // `properties` lacks its device, which is parsed once for each kind.
  int KindOf(const ClusterProperties& properties, std::string_view device) {
    if (properties.batch_size == Dim()) return Add(properties, device);  // A blank equals nothing.
    const Key key = {properties.context, properties.group, ToAbsl(device),
                     properties.batch_size.value_or(Dim()), properties.max_batch_size.value_or(-1)};
    const auto [entry, is_new] = index_.try_emplace(key);
    if (is_new) entry->second = Add(properties, device);
    return entry->second;
  }

 private:
  using Key = std::tuple<ContextId, int, absl::string_view, Dim, int64_t>;

  int Add(const ClusterProperties& properties, std::string_view device) {
    kinds_.push_back(properties);
    kinds_.back().device = ParseDevice(device);
    return static_cast<int>(kinds_.size()) - 1;
  }

  std::vector<ClusterProperties>& kinds_;
  absl::flat_hash_map<Key, int> index_;
};

// These run on dead inputs or move values between frames, which only the executor can do.
bool BelongsToExecutor(Op op) { return IsV1ControlFlow(op) || op == Op::kControlTrigger; }

bool IsOfType(const Device* device, std::string_view wanted) {
  return wanted.empty() || device == nullptr || device->type.empty() ||
         absl::EqualsIgnoreCase(ToAbsl(device->type), ToAbsl(wanted));
}

Role RoleOf(Op op) {
  if (op == Op::kIdentity || op == Op::kSnapshot || op == Op::kStopGradient) return Role::kForwards;
  return op == Op::kConst ? Role::kConstant : Role::kComputes;
}

// A constant that no candidate computes with would only pass through a segment. So would the
// Identity nodes behind it, which is how a frozen graph reads its weights.
void RefuseIfIdle(const Node& constant, Candidates& candidates, Refusals& refusals) {
  absl::InlinedVector<const Node*, 4> copies = {&constant};
  for (size_t next = 0; next < copies.size(); ++next) {
    for (const Edge& edge : copies[next]->output().uses()) {
      const Node& reader = edge.consumer();
      if (!candidates.contains(reader)) continue;
      if (candidates.roles[reader.id()] != Role::kForwards) return;
      copies.push_back(&reader);
    }
  }
  for (const Node* node : copies) {
    candidates.kind_of[node->id()] = kNone;
    refusals.Add(*node, Obstacle::kIdleConstant);
  }
}

// Applies the tests that look at one node alone.
class NodeScreen {
 public:
  NodeScreen(const SegmentOptions& options, const ControlContexts& contexts, Candidates& candidates,
             Refusals& refusals)
      : options_(options),
        contexts_(contexts),
        candidates_(candidates),
        refusals_(refusals),
        kinds_(candidates.kinds) {}

  void Judge(const Node& node) {
    if (BelongsToExecutor(node.op())) return refusals_.Add(node, Obstacle::kControlFlow);
    if (const absl::Status verdict = options_.is_candidate(node); !verdict.ok()) {
      return refusals_.Add(node, Obstacle::kUnsupported, verdict);
    }
    if (!IsLikeLast(node)) {
      if (const Obstacle obstacle = Classify(node); obstacle != Obstacle::kNone) {
        return refusals_.Add(node, obstacle);
      }
    }
    candidates_.kind_of[node.id()] = last_kind_;
    candidates_.roles[node.id()] = RoleOf(node.op());
  }

 private:
  // Neighbours are mostly of one kind.
  bool IsLikeLast(const Node& node) const {
    return is_kind_by_place_ && last_kind_ != kNone && contexts_.of(node) == last_context_ &&
           node.device() == last_device_;
  }

  // Makes it the last candidate, unless something is in the way.
  Obstacle Classify(const Node& node) {
    ClusterProperties properties;
    if (options_.needs_shapes()) {
      const Obstacle obstacle = CheckShapes(node, options_, properties);
      if (obstacle != Obstacle::kNone) return obstacle;
    }
    properties.context = contexts_.of(node);
    properties.group = options_.group ? options_.group(node) : 0;
    const int kind = kinds_.KindOf(properties, node.device());
    if (!IsOfType(candidates_.kinds[kind].device.get(), options_.device_type)) {
      return Obstacle::kDeviceType;
    }
    last_kind_ = kind;
    last_context_ = properties.context;
    last_device_ = node.device();
    return Obstacle::kNone;
  }

  const SegmentOptions& options_;
  const ControlContexts& contexts_;
  Candidates& candidates_;
  Refusals& refusals_;
  KindTable kinds_;
  bool is_kind_by_place_ = !options_.needs_shapes() && !options_.group;
  int last_kind_ = kNone;
  ContextId last_context_ = kRootContext;
  std::string_view last_device_;
};

}  // namespace

Candidates Screen(const Graph& graph, const SegmentOptions& options,
                  const ControlContexts& contexts, const Partition& partition, Refusals& refusals) {
  const auto is_open = [&](const Node& node) {
    return partition.HomeOf(node) == kNone && refusals.obstacles[node.id()] == Obstacle::kNone;
  };
  for (const std::string& name : options.exclude_node_list) {
    const Node* node = graph.Find(name);
    if (node != nullptr && is_open(*node)) refusals.Add(*node, Obstacle::kExcluded);
  }

  Candidates candidates{.kind_of = std::vector<int>(graph.id_limit(), kNone),
                        .roles = std::vector<Role>(graph.id_limit())};
  NodeScreen screen(options, contexts, candidates, refusals);
  std::vector<const Node*> constants;
  for (const Node& node : graph.nodes()) {
    if (!is_open(node)) continue;
    screen.Judge(node);
    if (node.op() == Op::kConst && candidates.contains(node)) constants.push_back(&node);
  }
  for (const Node* constant : constants) RefuseIfIdle(*constant, candidates, refusals);
  return candidates;
}

}  // namespace graft::segmentation
