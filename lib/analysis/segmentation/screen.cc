#include "analysis/segmentation/screen.h"

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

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
constexpr bool BelongsToExecutor(Op op) { return IsV1ControlFlow(op) || op == Op::kControlTrigger; }

bool IsOfType(const Device* device, std::string_view wanted) {
  return wanted.empty() || device == nullptr || device->type.empty() ||
         absl::EqualsIgnoreCase(ToAbsl(device->type), ToAbsl(wanted));
}

constexpr std::optional<Role> RoleOf(Op op) {
  if (BelongsToExecutor(op)) return std::nullopt;
  if (op == Op::kIdentity || op == Op::kSnapshot || op == Op::kStopGradient) return Role::kForwards;
  return op == Op::kConst ? Role::kConstant : Role::kComputes;
}

// RoleOf() without its branches, which are hard to predict.
constexpr auto kRoles = [] {
  std::array<std::optional<Role>, static_cast<size_t>(Op::kUnknown) + 1> roles;
  for (size_t op = 0; op < roles.size(); ++op) roles[op] = RoleOf(static_cast<Op>(op));
  return roles;
}();

// A constant that no candidate computes with would only pass through a segment. So would the
// Identity nodes behind it, which is how a frozen graph reads its weights. `copies` is scratch.
void RefuseIfIdle(const Node& constant, Candidates& candidates, Refusals& refusals,
                  std::vector<const Node*>& copies) {
  copies.clear();
  copies.emplace_back(&constant);
  for (size_t next = 0; next < copies.size(); ++next) {
    for (const Edge& edge : copies[next]->output().uses()) {
      const Node& reader = edge.consumer();
      if (!candidates.contains(reader)) continue;
      if (candidates.roles[reader.id()] != Role::kForwards) return;
      copies.emplace_back(&reader);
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

  // Its kind, or kNone once it is refused.
  int Judge(const Node& node) {
    if (const absl::Status verdict = options_.is_candidate(node); !verdict.ok()) {
      return Refuse(node, Obstacle::kUnsupported, verdict);
    }
    if (!IsLikeLast(node)) {
      if (const Obstacle obstacle = Classify(node); obstacle != Obstacle::kNone) {
        return Refuse(node, obstacle);
      }
    }
    return last_kind_;
  }

 private:
  int Refuse(const Node& node, Obstacle obstacle, const absl::Status& detail = absl::OkStatus()) {
    refusals_.Add(node, obstacle, detail);
    return kNone;
  }

  // Neighbours are mostly of one kind, and then share the text of their device.
  bool IsLikeLast(const Node& node) const {
    return is_like_by_place_ && node.device().data() == last_device_ &&
           (!has_contexts_ || contexts_.of(node) == last_context_);
  }

  // Makes it the last candidate, unless something is in the way.
  [[gnu::noinline]] Obstacle Classify(const Node& node) {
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
    last_device_ = node.device().data();
    is_like_by_place_ = !options_.needs_shapes() && !options_.group;
    return Obstacle::kNone;
  }

  const SegmentOptions& options_;
  const ControlContexts& contexts_;
  Candidates& candidates_;
  Refusals& refusals_;
  KindTable kinds_;
  bool has_contexts_ = !contexts_.is_trivial();
  bool is_like_by_place_ = false;  // Whether context and device alone decided the last kind.
  int last_kind_ = kNone;
  ContextId last_context_ = kRootContext;
  const char* last_device_ = nullptr;
};

}  // namespace

Candidates Screen(const Graph& graph, const SegmentOptions& options,
                  const ControlContexts& contexts, const Partition& partition, Refusals& refusals) {
  const auto is_open = [homes = std::span(partition.homes),
                        obstacles = std::span(refusals.obstacles)](NodeId id) {
    return homes[id] == kNone && obstacles[id] == Obstacle::kNone;
  };
  for (const std::string& name : options.exclude_node_list) {
    const Node* node = graph.Find(name);
    if (node != nullptr && is_open(node->id())) refusals.Add(*node, Obstacle::kExcluded);
  }

  Candidates candidates{.kind_of = std::vector<int>(graph.id_limit(), kNone),
                        .roles = std::vector<Role>(graph.id_limit())};
  NodeScreen screen(options, contexts, candidates, refusals);
  std::vector<NodeId> constants(graph.num_nodes());
  size_t num_constants = 0;
  const std::span<int> kind_of = candidates.kind_of;
  const std::span<Role> roles = candidates.roles;
  for (NodeId id = 0; id < kind_of.size(); ++id) {
    const Node* node = graph.node(id);
    if (node == nullptr || !is_open(id)) continue;
    const std::optional<Role> role = kRoles[static_cast<size_t>(node->op())];
    if (!role) {
      refusals.Add(*node, Obstacle::kControlFlow);
    } else if (const int kind = screen.Judge(*node); kind != kNone) {
      kind_of[id] = kind;
      roles[id] = *role;
      constants[num_constants] = id;
      num_constants += *role == Role::kConstant ? 1 : 0;
    }
  }
  std::vector<const Node*> copies;
  for (const NodeId id : std::span(constants).first(num_constants)) {
    RefuseIfIdle(*graph.node(id), candidates, refusals, copies);
  }
  return candidates;
}

}  // namespace graft::segmentation
