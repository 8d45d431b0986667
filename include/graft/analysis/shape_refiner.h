// Shape inference with symbolic sizes. docs/passes/refine-shapes.md is the guide.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/graph.h"
#include "graft/ir/shapes.h"
#include "graft/ops/shape_registry.h"

namespace graft {

struct RefineShapesOptions {
  // For ops that are not built in. Not owned.
  const ShapeRegistry* shape_functions = nullptr;
  // A graph with _Retval nodes is taken to compute them all, and one without to run whole, so what
  // a MatMul requires of `x` shows wherever `x` is used. Turn this off if a run may fetch only part
  // of a graph that has no _Retval nodes.
  bool assume_whole_graph_runs = true;
};

// The shape of every output, through calls, branches and loops. An op without a shape function is
// opaque. Fails, naming the node and its input shapes, if an op cannot accept its operands.
// Linear in the graph, plus each function body once for each different set of argument shapes.
absl::StatusOr<Shapes> RefineShapes(const Graph& graph, const RefineShapesOptions& options = {});

// Sets `_output_shapes` on every node that has outputs, for viewers such as Netron.
absl::Status WriteOutputShapes(Graph& graph, const Shapes& shapes);

// Why a shape is not static.
struct ShapeExplanation {
  struct Cause {
    std::vector<int> axes;       // The axes that depend on it; none if it is the rank's cause.
    std::string symbol;          // How it is written in the shape.
    const Node* node = nullptr;  // Where it became unknown, which may be inside a function.
    std::string reason;
  };

  Output output;
  std::string shape;
  std::vector<Cause> causes;  // Empty for a static shape.
};

ShapeExplanation ExplainShape(const Shapes& shapes, Output output);
// A line for the shape and one for each cause, each ending in a newline.
std::string ToString(const ShapeExplanation& explanation);

struct ShapeRefinerOptions {
  const ShapeRegistry* shape_functions = nullptr;  // Not owned.
  // Whether AddNode() refuses an op that has no shape function.
  bool require_shape_inference_fns = true;
  // The GraphDef version that the ops are read under. By default, the module's.
  std::optional<int> graph_version = std::nullopt;
};

// Shape inference a node at a time, for a graph that is being built or edited. What an op requires
// of its operands shows only in its own results, so an edit cannot leave a stale conclusion
// upstream. The graph must outlive the refiner, and functions that it has seen must not be edited.
// A call that fails changes nothing.
class ShapeRefiner {
 public:
  // The shapes around one node.
  struct Context {
    std::vector<Shape> inputs;
    std::vector<Shape> outputs;
  };

  explicit ShapeRefiner(const Graph& graph, const ShapeRefinerOptions& options = {});
  ShapeRefiner(ShapeRefiner&& other) noexcept;
  ShapeRefiner& operator=(ShapeRefiner&& other) noexcept;
  ~ShapeRefiner();

  // Infers the node's outputs. Fails if an input, other than a loop's back edge, has not been
  // added.
  absl::Status AddNode(const Node& node);
  // Declares what the caller knows about an output, for as long as the refiner lives. Fails if that
  // contradicts what is inferred. Nodes that were added already see it once they are updated.
  absl::Status SetShape(Output output, const ShapeSpec& shape);
  // Infers an added node again, after an edit to it or to its inputs, and then whichever added
  // nodes that affects. Returns whether anything changed.
  absl::StatusOr<bool> UpdateNode(const Node& node);
  // The same for edits that only make sense together.
  absl::StatusOr<bool> UpdateNodes(std::span<const Node* const> nodes);

  // Null if the node has not been added.
  std::optional<Context> GetContext(const Node& node) const;
  // A live view: it changes with each call above.
  const Shapes& shapes() const;
  int graph_version() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace graft
