#include "passes/init_graph/cut.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "graft/ir/calls.h"
#include "graft/ir/limits.h"
#include "graft/ir/purity.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft {
namespace {

constexpr size_t kMostInputsNamed = 8;

// Generated code derives both `x` and `x_data` from the name `x`.
template <typename Entry>
absl::Status CheckNames(std::string_view kind, const std::vector<Entry>& entries) {
  if (entries.size() < 2) return absl::OkStatus();
  TextSet names;
  for (const Entry& entry : entries) {
    if (!entry.name.empty() && !names.insert(entry.name).second) {
      return InvalidArgument("the ", kind, " name '", entry.name, "' is used twice");
    }
  }
  constexpr std::string_view kSuffix = "_data";
  for (const Entry& entry : entries) {
    const std::string_view name = entry.name;
    if (!name.ends_with(kSuffix)) continue;
    const std::string_view stem = name.substr(0, name.size() - kSuffix.size());
    if (names.contains(stem)) {
      return InvalidArgument("the ", kind, " names '", stem, "' and '", name,
                             "' clash in generated code");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Endpoint> FindEndpoint(const Graph& graph, std::string_view tensor) {
  const TensorName name = ParseTensorName(tensor);
  if (name.node.empty()) return InvalidArgument("its node name is empty");
  const Node* node = graph.Find(name.node);
  if (node == nullptr ||
      name.port >= (node->op() == Op::kUnknown ? kMaxOutputs : node->num_outputs())) {
    return graph.GetOutput(tensor).status();
  }
  Endpoint endpoint{node->output(name.port)};
  if (node->op() != Op::kUnknown) return Endpoint{endpoint.output, endpoint.output.dtype()};
  if (name.port >= node->num_outputs()) return endpoint;
  for (const Edge& use : endpoint.output.uses()) {
    const DataType expected = use.consumer().input_type(use.index());
    if (expected != DataType::kUnknown) endpoint.dtype = expected;
  }
  return endpoint;
}

absl::Status CheckShape(const ShapeSpec& shape) {
  if (shape.rank() > kMaxRank) return LimitExceeded("its rank is past the limit of ", kMaxRank);
  if (std::ranges::all_of(shape.dims(), [](const DimSpec& dim) { return dim.size >= -1; })) {
    return absl::OkStatus();
  }
  return InvalidArgument("its shape, ", shape, ", has a size below -1");
}

absl::StatusOr<Endpoint> FindFeed(const Graph& graph, const Feed& feed) {
  GRAFT_RETURN_IF_ERROR(CheckShape(feed.shape));
  GRAFT_ASSIGN_OR_RETURN(Endpoint endpoint, FindEndpoint(graph, feed.tensor));
  const DataType given = WithoutRef(feed.type);
  if (endpoint.dtype == DataType::kUnknown) endpoint.dtype = given;
  if (endpoint.dtype == DataType::kUnknown) {
    return InvalidArgument("it needs a type, since ", *endpoint.output.node, " is an unknown op");
  }
  if (given != DataType::kUnknown && given != endpoint.dtype) {
    return InvalidArgument("it is given as ", given, ", but the tensor is ", endpoint.dtype);
  }
  endpoint.shape = feed.shape;
  const Node& node = *endpoint.output.node;
  if (!feed.shape.has_rank() && (IsGraphInput(node) || node.op() == Op::kPlaceholderWithDefault)) {
    endpoint.shape = node.attr(node.op() == Op::kArg ? "_shape" : "shape").shape();
  }
  return endpoint;
}

// The position of each feed, by its output.
using Positions = absl::flat_hash_map<Output, int>;

// Goes back from the fetches, stopping at fed tensors. Producers mostly have lower ids than their
// consumers, so this is one scan down the ids, in the order of memory, with detours for the others.
class Tracer {
 public:
  Tracer(const Graph& graph, Cut& cut, const Positions& fed)
      : graph_(graph), cut_(cut), fed_(fed), marks_(graph.id_limit()) {
    for (const Endpoint& feed : cut.feeds) marks_[feed.output.node->id()].has_fed_output = true;
  }

  absl::Status Run() {
    for (const Endpoint& fetch : cut_.fetches) {
      if (fetch.feed < 0) marks_[fetch.output.node->id()].is_needed = true;
    }
    for (NodeId id = graph_.id_limit(); id-- > 0;) {
      const Node* node = graph_.node(id);
      if (node == nullptr) continue;
      if (marks_[id].is_needed || IsRoot(*node)) {
        marks_[id].is_needed = true;
        GRAFT_RETURN_IF_ERROR(Trace(*node, id));
      } else if (!marks_[id].has_fed_output || !IsGraphInput(*node)) {
        cut_.unneeded.push_back(node);
      }
    }
    std::erase_if(cut_.unneeded, [&](const Node* node) { return marks_[node->id()].is_needed; });
    for (Endpoint& feed : cut_.feeds) feed.is_needed = marks_[feed.output.node->id()].is_needed;
    return unfed_.empty() ? absl::OkStatus() : UnfedError();
  }

 private:
  struct Mark {
    bool is_needed = false;
    bool has_fed_output = false;
  };

  [[gnu::noinline]] bool IsFed(Output output) const { return fed_.contains(output); }

  bool IsRoot(const Node& node) const {
    return (node.is_pinned() || node.is_control_result()) && !IsGraphInput(node) &&
           !marks_[node.id()].has_fed_output;
  }

  // Marks the producers of `start`, and goes on with those that the scan has passed.
  absl::Status Trace(const Node& start, NodeId position) {
    const auto need = [&](NodeId id) {
      const bool was_needed = std::exchange(marks_[id].is_needed, true);
      if (id > position && !was_needed) [[unlikely]]
        passed_.push_back(graph_.node(id));
    };
    const Node* node = &start;
    while (true) {
      if (IsGraphInput(*node) || node->op() == Op::kRetval || MayTakeRef(*node)) {
        GRAFT_RETURN_IF_ERROR(Check(*node));
      }
      for (const Edge& edge : node->input_edges()) {
        const NodeId id = edge.producer_id();
        if (!marks_[id].has_fed_output || !IsFed(edge.source())) need(id);
      }
      for (const ControlEdge& edge : node->control_inputs()) need(edge.producer().id());
      if (passed_.empty()) return absl::OkStatus();
      node = passed_.back();
      passed_.pop_back();
    }
  }

  // Asks the node first, since each Const has an Operation of its own to fetch from memory.
  static bool MayTakeRef(const Node& node) { return node.num_inputs() > 0 && HasState(node); }

  absl::Status Check(const Node& node) {
    if (IsGraphInput(node) && !marks_[node.id()].has_fed_output) unfed_.push_back(&node);
    if (node.op() == Op::kRetval)
      return InvalidArgument(node, " is waited for, so it cannot be replaced");
    for (const Edge& edge : node.input_edges()) {
      if (!IsRef(node.operation().input_types()[edge.index()])) continue;
      if (const bool is_fed = IsFed(edge.source()); is_fed || IsPlainValue(edge.source())) {
        return InvalidArgument(node, ": input ", edge.index(), " must be a variable, but '",
                               edge.source(), is_fed ? "' is fed" : "' is not one");
      }
    }
    return absl::OkStatus();
  }

  static bool IsPlainValue(Output output) {
    return !output.is_ref() && output.dtype() != DataType::kUnknown;
  }

  absl::Status UnfedError() {
    std::ranges::sort(unfed_, {}, &Node::id);
    std::vector<std::string> names;
    for (const Node* node : std::span(unfed_).first(std::min(unfed_.size(), kMostInputsNamed))) {
      names.push_back(ToString(*node));
    }
    if (names.size() < unfed_.size()) names.push_back(Cat(unfed_.size() - names.size(), " more"));
    return InvalidArgument("the fetches need ", Join(names), ", which nothing feeds");
  }

  const Graph& graph_;
  Cut& cut_;
  const Positions& fed_;
  std::vector<Mark> marks_;          // By node id.
  std::vector<const Node*> passed_;  // Found to be needed only after the scan went by.
  std::vector<const Node*> unfed_;
};

void MakeSureItExists(Graph& graph, Output output) {
  if (output.node->op() == Op::kUnknown) graph.WidenUnknownOp(*output.node, output.port + 1);
}

void ReplaceFeed(Graph& graph, const Endpoint& feed, Output replacement, Cut& cut) {
  const Node& node = *feed.output.node;
  MakeSureItExists(graph, feed.output);
  graph.ReplaceAllUses(feed.output, replacement);
  if (!IsGraphInput(node)) return;
  if (!feed.is_needed) {  // Nothing waits for it, so what it waits for is forgotten.
    for (const ControlEdge& edge : node.control_inputs()) graph.RemoveControlEdge(edge);
    for (const ControlEdge& edge : node.control_outputs()) graph.RemoveControlEdge(edge);
    graph.RemoveControlResult(node);
  }
  if (replacement.node == &node) return;
  graph.CopyControlInputs(node, *replacement.node);
  graph.MoveControlOutputs(node, *replacement.node);
  cut.unneeded.push_back(&node);
}

}  // namespace

absl::StatusOr<Cut> PlanCut(const Graph& graph, const Config& config) {
  if (config.fetches.empty()) return InvalidArgument("the config has no fetch");
  GRAFT_RETURN_IF_ERROR(CheckNames("feed", config.feeds));
  GRAFT_RETURN_IF_ERROR(CheckNames("fetch", config.fetches));
  GRAFT_RETURN_IF_ERROR(CheckNames("variable", config.variables));

  Cut cut;
  Positions fed;
  cut.feeds.reserve(config.feeds.size());
  for (const Feed& feed : config.feeds) {
    GRAFT_ASSIGN_OR_RETURN(Endpoint endpoint,
                           WithContext(FindFeed(graph, feed), "feed '", feed.tensor, "'"));
    endpoint.feed = static_cast<int>(cut.feeds.size());
    if (!fed.emplace(endpoint.output, endpoint.feed).second) {
      return InvalidArgument("the tensor '", endpoint.output, "' is fed twice");
    }
    cut.feeds.push_back(std::move(endpoint));
  }
  absl::flat_hash_set<Output> fetched;
  cut.fetches.reserve(config.fetches.size());
  for (const Fetch& fetch : config.fetches) {
    GRAFT_ASSIGN_OR_RETURN(Endpoint endpoint, WithContext(FindEndpoint(graph, fetch.tensor),
                                                          "fetch '", fetch.tensor, "'"));
    if (!fetched.insert(endpoint.output).second) {
      return InvalidArgument("the tensor '", endpoint.output, "' is fetched twice");
    }
    if (const auto feed = fed.find(endpoint.output); feed != fed.end())
      endpoint = cut.feeds[feed->second];
    cut.fetches.push_back(std::move(endpoint));
  }
  GRAFT_RETURN_IF_ERROR(Tracer(graph, cut, fed).Run());
  return cut;
}

std::vector<Output> ApplyCut(Graph& graph, Cut& cut, std::span<const Output> replacements) {
  for (const Endpoint& feed : cut.feeds) ReplaceFeed(graph, feed, replacements[feed.feed], cut);
  std::vector<Output> fetched;
  fetched.reserve(cut.fetches.size());
  for (const Endpoint& fetch : cut.fetches) {
    MakeSureItExists(graph, fetch.output);
    fetched.push_back(fetch.feed >= 0 ? replacements[fetch.feed] : fetch.output);
  }
  graph.Erase(cut.unneeded);
  return fetched;
}

}  // namespace graft
