// Prune() and PinEndpoints() of init_graph.h.
#include <algorithm>
#include <utility>

#include "graft/ir/builder.h"
#include "graft/ir/calls.h"
#include "graft/ir/colocation.h"
#include "graft/passes/init_graph.h"
#include "graft/support/status.h"
#include "passes/init_graph/cut.h"

namespace graft {
namespace {

// Whether a tensor of the fed shape could not have had the shape that the file recorded for it.
bool ContradictsRecordedShape(const Endpoint& feed) {
  const Node& node = *feed.output.node;
  const std::span<const ShapeSpec> outputs = node.attr("_output_shapes").shapes();
  const ShapeSpec& recorded = feed.output.port < std::ssize(outputs) ? outputs[feed.output.port]
                                                                     : node.attr("shape").shape();
  if (!recorded.has_rank() || !feed.shape.has_rank()) return false;
  return !std::ranges::equal(recorded.dims(), feed.shape.dims(),
                             [](const DimSpec& old, const DimSpec& fed) {
                               return old.size == -1 || old.size == fed.size;
                             });
}

// TensorFlow refuses to import recorded shapes that are wrong.
absl::Status DropRecordedShapes(Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (node.attrs().Find("_output_shapes") == nullptr) continue;
    AttrList attrs = node.attrs();
    attrs.Erase("_output_shapes");
    GRAFT_RETURN_IF_ERROR(graph.SetAttrs(node, std::move(attrs)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> Prune(Module& module, const Config& config) {
  Graph& graph = module.main();
  GRAFT_ASSIGN_OR_RETURN(Cut cut, PlanCut(graph, config));
  const bool shapes_are_stale = std::ranges::any_of(cut.feeds, ContradictsRecordedShape);

  Builder builder(graph);
  std::vector<Output> placeholders;
  for (const Endpoint& feed : cut.feeds) {
    const std::string name = Cat(feed.output.node->name(), "_fed_", feed.output.port);
    placeholders.push_back(builder.Placeholder(name, feed.dtype, feed.shape));
  }
  GRAFT_RETURN_IF_ERROR(builder.status());
  for (const Output fetch : ApplyCut(graph, cut, placeholders)) graph.SetPinned(*fetch.node);

  std::vector<std::string> names;
  for (size_t i = 0; i < placeholders.size(); ++i) {
    const Node& placeholder = *placeholders[i].node;
    const Output fed = cut.feeds[i].output;
    if (fed.port == 0 && fed.node->is_erased()) graph.Rename(placeholder, fed.node->name());
    graph.SetDevice(placeholder, fed.node->device());
    graph.SetPinned(placeholder);
    names.emplace_back(placeholder.name());
  }
  if (shapes_are_stale) GRAFT_RETURN_IF_ERROR(DropRecordedShapes(graph));
  GRAFT_RETURN_IF_ERROR(DropDanglingColocations(graph));
  GRAFT_RETURN_IF_ERROR(RemoveUnusedFunctions(module));
  return names;
}

absl::Status PinEndpoints(Graph& graph, const Config& config) {
  const auto pin = [&](std::string_view kind, std::string_view tensor) {
    const absl::StatusOr<const Node*> node = graph.GetNode(ParseTensorName(tensor).node);
    if (node.ok()) graph.SetPinned(**node);
    return WithContext(node.status(), kind, " '", tensor, "'");
  };
  for (const Feed& feed : config.feeds) GRAFT_RETURN_IF_ERROR(pin("feed", feed.tensor));
  for (const Fetch& fetch : config.fetches) GRAFT_RETURN_IF_ERROR(pin("fetch", fetch.tensor));
  return absl::OkStatus();
}

}  // namespace graft
