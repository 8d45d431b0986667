#include <memory>
#include <utility>
#include <vector>

#include "analysis/shape_refiner/graph_walk.h"
#include "graft/analysis/shape_refiner.h"
#include "graft/ir/module.h"
#include "graft/support/status.h"

namespace graft {

absl::StatusOr<Shapes> RefineShapes(const Graph& graph, const RefineShapesOptions& options) {
  using internal::Certainty;
  Certainty certainty =
      options.assume_whole_graph_runs ? Certainty::kPresumed : Certainty::kResults;
  while (true) {
    const auto store = std::make_shared<internal::ShapeStore>();
    internal::FactTable& table = store->tables.emplace_front(graph);
    internal::Analysis analysis = {*store, options.shape_functions,
                                   graph.module().info().producer_version};
    const internal::WalkResult result = internal::WalkGraph(analysis, table, certainty);
    if (result.status.ok()) return Shapes({store, &table});
    if (!result.is_presuming) return result.status;
    // Parts that require different things of one input may each run, though never together.
    certainty = Certainty::kResults;
  }
}

absl::Status WriteOutputShapes(Graph& graph, const Shapes& shapes) {
  for (const Node& node : graph.nodes()) {
    if (node.num_outputs() == 0) continue;
    std::vector<ShapeSpec> specs;
    specs.reserve(node.num_outputs());
    for (int port = 0; port < node.num_outputs(); ++port) {
      specs.push_back(ToSpec(shapes[node.output(port)]));
    }
    GRAFT_RETURN_IF_ERROR(graph.SetAttr(node, "_output_shapes", std::move(specs)));
  }
  return absl::OkStatus();
}

}  // namespace graft
