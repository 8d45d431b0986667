// One frame becomes a While. The constructs inside it have been converted already.
#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "graft/support/status.h"
#include "passes/functionalize/convert.h"
#include "passes/functionalize/forward.h"
#include "passes/functionalize/outline.h"

namespace graft::functionalize {
namespace {

class LoopConverter {
 public:
  LoopConverter(const Step& step, Conversion& conversion)
      : graph_(conversion.graph),
        nesting_(conversion.nesting),
        exits_(step.ends),
        frame_(step.construct),
        body_(nesting_.BodyOf(frame_)),
        loop_cond_(*nesting_.contexts()[body_].predicate.node),
        outliner_(conversion, frame_, Cat(loop_cond_.name(), "_while")) {}

  absl::StatusOr<const Node*> Run() {
    FindMembers();
    AddOperands();
    const Region test = TestRegion();
    Region body = BodyRegion();
    outliner_.Capture(test);
    outliner_.Capture(body);
    outliner_.OrderOperands();
    body.results.clear();
    for (const Outliner::Operand& operand : outliner_.operands()) {
      const bool varies = operand.inside != operand.outside;
      body.results.push_back(
          {varies ? NextIterationOf(*operand.inside.node).input(0) : operand.inside});
    }
    GRAFT_ASSIGN_OR_RETURN(const Node* loop, AddWhile(test, body));
    GRAFT_RETURN_IF_ERROR(ForwardExits(*loop));
    graph_.Erase(members_);
    return loop;
  }

 private:
  void FindMembers() {
    const ContextId way_out = body_ - 1;
    for (const ContextId context : {frame_, body_, way_out}) {
      for (const Node* node : nesting_.members(context)) {
        if (!node->is_erased() && nesting_.of(*node) == context) members_.push_back(node);
      }
    }
    SortById(members_);
  }

  void AddOperands() {
    for (const Node* node : members_) {
      if (IsLoopVariable(*node)) outliner_.AddOperand(node->output(), EnterOf(*node).input(0));
    }
    for (const Node* node : members_) {
      if (IsInvariantEnter(*node)) outliner_.AddOperand(node->input(0), node->input(0));
      for (const ControlEdge& edge : node->control_inputs()) outliner_.WaitFor(edge.producer());
    }
    for (const Node* exit : exits_) {
      for (const ControlEdge& edge : exit->control_inputs()) outliner_.WaitFor(edge.producer());
    }
  }

  // Adds the nodes of the loop's test that the region's nodes and results depend on.
  void AddProducersFromTest(Region& region, bool follow_control_edges) const {
    absl::flat_hash_set<const Node*> seen;
    for (const Node* node : region.nodes) {
      if (nesting_.of(*node) == frame_) seen.insert(node);
    }
    const auto add = [&](const Node& node) {
      if (nesting_.of(node) == frame_ && !IsV1ControlFlow(node.op()) && seen.insert(&node).second) {
        region.nodes.push_back(&node);
      }
    };
    for (const Region::Result& result : region.results) {
      add(*outliner_.SkipEntrances(result.value).node);
    }
    size_t num_visited = 0;
    while (num_visited < region.nodes.size()) {
      const Node& node = *region.nodes[num_visited++];
      for (const Edge& edge : node.input_edges()) add(*outliner_.SkipEntrances(edge.source()).node);
      if (!follow_control_edges) continue;
      for (const ControlEdge& edge : node.control_inputs()) add(edge.producer());
    }
    SortById(region.nodes);
  }

  Region TestRegion() const {
    Region test{.role = "cond", .results = {{loop_cond_.output()}}};
    for (const Node* node : members_) {
      const bool must_run = nesting_.CannotRepeat(*node) || node->is_control_result();
      if (must_run && nesting_.of(*node) == frame_) test.nodes.push_back(node);
    }
    AddProducersFromTest(test, /*follow_control_edges=*/true);
    return test;
  }

  // The test has finished when the body starts, so the body need not wait for any of it.
  Region BodyRegion() const {
    Region body{.role = "body"};
    for (const Node* node : members_) {
      if (IsNextIteration(node->op())) {
        body.results.push_back({node->input(0)});
        for (const ControlEdge& edge : node->control_inputs()) {
          if (nesting_.of(edge.producer()) == body_) body.awaited.push_back(&edge.producer());
        }
      } else if (nesting_.of(*node) == body_) {
        body.nodes.push_back(node);
      }
    }
    AddProducersFromTest(body, /*follow_control_edges=*/false);
    return body;
  }

  absl::StatusOr<const Node*> AddWhile(const Region& test, const Region& body) {
    GRAFT_ASSIGN_OR_RETURN(FunctionRef test_function, outliner_.Outline(test));
    GRAFT_ASSIGN_OR_RETURN(FunctionRef body_function, outliner_.Outline(body));
    const Node& enter = *nesting_.contexts()[frame_].enters.front();
    AttrList attrs = {
        {"T", outliner_.OperandTypes()},
        {"cond", std::move(test_function)},
        {"body", std::move(body_function)},
        {"parallel_iterations", enter.attr("parallel_iterations")},
        // Without these TensorFlow assumes that the body changes no shape.
        {"output_shapes", std::vector<ShapeSpec>(outliner_.operands().size())},
    };
    return outliner_.AddNode(Op::kWhile, std::move(attrs), {}, loop_cond_);
  }

  absl::Status ForwardExits(const Node& loop) {
    for (const Node* exit : exits_) {
      const int port = outliner_.IndexOf(SourceOfExit(nesting_, *exit).output());
      for (const ControlEdge& edge : exit->control_inputs()) graph_.RemoveControlEdge(edge);
      GRAFT_RETURN_IF_ERROR(Forward(graph_, *exit, {loop.output(port)}));
    }
    return absl::OkStatus();
  }

  Graph& graph_;
  Nesting& nesting_;
  std::span<const Node* const> exits_;
  ContextId frame_;
  ContextId body_;
  const Node& loop_cond_;
  Outliner outliner_;
  std::vector<const Node*> members_;
};

}  // namespace

absl::Status ConvertLoop(const Step& step, Conversion& conversion) {
  GRAFT_ASSIGN_OR_RETURN(const Node* loop, LoopConverter(step, conversion).Run());
  for (const int index : step.waits) conversion.waits[index].producer = loop;
  return absl::OkStatus();
}

}  // namespace graft::functionalize
