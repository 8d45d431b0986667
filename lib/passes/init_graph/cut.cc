#include "passes/init_graph/cut.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "graft/ir/limits.h"
#include "graft/ir/purity.h"
#include "graft/ir/traversal.h"
#include "graft/support/status.h"
#include "support/strings.h"

namespace graft {
namespace {

constexpr size_t kMostInputsNamed = 8;

// Generated code derives both `x` and `x_data` from the name `x`.
template <typename Entry>
absl::Status CheckNames(std::string_view kind, const std::vector<Entry>& entries) {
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
  if (node == nullptr || node->op() != Op::kUnknown || name.port >= kMaxOutputs) {
    GRAFT_ASSIGN_OR_RETURN(const Output output, graph.GetOutput(tensor));
    return Endpoint{output, output.dtype()};
  }
  Endpoint endpoint{node->output(name.port)};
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

// The position of each endpoint, by its output.
using Positions = absl::flat_hash_map<Output, int>;

Positions PositionsOf(std::span<const Endpoint> endpoints) {
  Positions positions;
  for (int i = 0; i < std::ssize(endpoints); ++i) positions.emplace(endpoints[i].output, i);
  return positions;
}

absl::Status CheckDistinct(std::span<const Endpoint> endpoints, const Positions& positions,
                           std::string_view verb) {
  for (int i = 0; i < std::ssize(endpoints); ++i) {
    if (positions.at(endpoints[i].output) != i) {
      return InvalidArgument("the tensor '", endpoints[i].output, "' is ", verb, " twice");
    }
  }
  return absl::OkStatus();
}

// Walks back from the fetches, stopping at fed tensors.
class Tracer {
 public:
  Tracer(const Graph& graph, Cut& cut, const Positions& fed)
      : graph_(graph), cut_(cut), fed_(fed), has_fed_output_(graph) {
    for (const Endpoint& feed : cut.feeds) has_fed_output_.insert(*feed.output.node);
  }

  absl::Status Run() {
    for (const Endpoint& fetch : cut_.fetches) {
      if (!IsFed(fetch.output)) Keep(*fetch.output.node);
    }
    for (const Node& node : graph_.nodes()) {
      const bool is_root = node.is_pinned() || node.is_control_result();
      if (is_root && !IsGraphInput(node) && !has_fed_output_.contains(node)) Keep(node);
    }
    while (!pending_.empty()) {
      const Node& node = *pending_.back();
      pending_.pop_back();
      GRAFT_RETURN_IF_ERROR(Trace(node));
    }
    return unfed_.empty() ? absl::OkStatus() : UnfedError();
  }

 private:
  bool IsFed(Output output) const {
    return has_fed_output_.contains(*output.node) && fed_.contains(output);
  }

  void Keep(const Node& node) {
    if (cut_.kept.insert(node)) pending_.push_back(&node);
  }

  absl::Status Trace(const Node& node) {
    if (IsGraphInput(node) && !has_fed_output_.contains(node)) unfed_.push_back(&node);
    if (node.op() == Op::kRetval)
      return InvalidArgument(node, " is waited for, so it cannot be replaced");
    for (const Edge& edge : node.input_edges()) {
      const bool is_fed = IsFed(edge.source());
      if (!is_fed) Keep(edge.producer());
      if (IsRef(node.operation().input_types()[edge.index()]) &&
          (is_fed || IsPlainValue(edge.source()))) {
        return InvalidArgument(node, ": input ", edge.index(), " must be a variable, but '",
                               edge.source(), is_fed ? "' is fed" : "' is not one");
      }
    }
    for (const ControlEdge& edge : node.control_inputs()) Keep(edge.producer());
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
  NodeSet has_fed_output_;
  std::vector<const Node*> pending_;
  std::vector<const Node*> unfed_;
};

void MakeSureItExists(Graph& graph, Output output) {
  if (output.node->op() == Op::kUnknown) graph.WidenUnknownOp(*output.node, output.port + 1);
}

}  // namespace

absl::StatusOr<Cut> PlanCut(const Graph& graph, const Config& config) {
  if (config.fetches.empty()) return InvalidArgument("the config has no fetch");
  GRAFT_RETURN_IF_ERROR(CheckNames("feed", config.feeds));
  GRAFT_RETURN_IF_ERROR(CheckNames("fetch", config.fetches));
  GRAFT_RETURN_IF_ERROR(CheckNames("variable", config.variables));

  Cut cut{{}, {}, NodeSet(graph)};
  for (const Feed& feed : config.feeds) {
    GRAFT_ASSIGN_OR_RETURN(cut.feeds.emplace_back(),
                           WithContext(FindFeed(graph, feed), "feed '", feed.tensor, "'"));
  }
  const Positions fed = PositionsOf(cut.feeds);
  GRAFT_RETURN_IF_ERROR(CheckDistinct(cut.feeds, fed, "fed"));
  for (const Fetch& fetch : config.fetches) {
    GRAFT_ASSIGN_OR_RETURN(Endpoint endpoint, WithContext(FindEndpoint(graph, fetch.tensor),
                                                          "fetch '", fetch.tensor, "'"));
    if (const auto feed = fed.find(endpoint.output); feed != fed.end())
      endpoint = cut.feeds[feed->second];
    cut.fetches.push_back(std::move(endpoint));
  }
  GRAFT_RETURN_IF_ERROR(CheckDistinct(cut.fetches, PositionsOf(cut.fetches), "fetched"));
  GRAFT_RETURN_IF_ERROR(Tracer(graph, cut, fed).Run());
  return cut;
}

std::vector<Output> ApplyCut(Graph& graph, Cut& cut, std::span<const Output> replacements) {
  for (size_t i = 0; i < cut.feeds.size(); ++i) {
    const Output fed = cut.feeds[i].output;
    const Node& replacement = *replacements[i].node;
    MakeSureItExists(graph, fed);
    graph.ReplaceAllUses(fed, replacements[i]);
    if (IsGraphInput(*fed.node) && cut.kept.contains(*fed.node)) {  // It is only waited for.
      graph.CopyControlInputs(*fed.node, replacement);
      graph.MoveControlOutputs(*fed.node, replacement);
      cut.kept.erase(*fed.node);
    }
    cut.kept.insert(replacement);
  }
  const Positions fed = PositionsOf(cut.feeds);
  std::vector<Output> fetched;
  fetched.reserve(cut.fetches.size());
  for (const Endpoint& fetch : cut.fetches) {
    MakeSureItExists(graph, fetch.output);
    const auto feed = fed.find(fetch.output);
    fetched.push_back(feed != fed.end() ? replacements[feed->second] : fetch.output);
  }
  EraseAllBut(graph, cut.kept);
  return fetched;
}

}  // namespace graft
