// The half of findings.h that is for people.
#include <algorithm>

#include "absl/strings/str_format.h"
#include "graft/ir/purity.h"
#include "tool/command/findings.h"
#include "tool/command/wording.h"

namespace graft::tool {
namespace {

using Lines = std::vector<std::string>;

Lines DescribeShapes(const Graph& graph, const Shapes& shapes) {
  size_t total = 0;
  size_t fixed = 0;
  size_t ranked = 0;
  std::vector<std::string> results;
  for (const Node& node : graph.nodes()) {
    for (int port = 0; port < node.num_outputs(); ++port) {
      const Shape shape = shapes[node.output(port)];
      ++total;
      fixed += shape.is_static() ? 1 : 0;
      ranked += shape.has_rank() ? 1 : 0;
    }
    if (node.op() == Op::kRetval)
      results.push_back(Cat(EndpointName(node), " is ", shapes[node.input(0)]));
  }
  Lines lines = {Cat(Count(total, "tensor"), ": ", fixed, " static, ", ranked - fixed,
                     " symbolic, ", total - ranked, " of unknown rank")};
  if (!results.empty()) lines.push_back(FirstFew(results));
  return lines;
}

Lines DescribeConstants(const ConstAnalysis& constants) {
  const std::vector<const Node*> nodes = constants.Nodes();
  std::vector<std::string> inputs;
  for (const Node* node : nodes) {
    if (IsGraphInput(*node)) inputs.push_back(EndpointName(*node));
  }
  Lines lines = {Cat(Count(nodes.size(), "node"), " must be constant, ",
                     inputs.empty() ? "but no input" : Cat("among them ", FirstFew(inputs)))};
  std::vector<std::string> varying;
  for (const LoopVaryingDemand& demand : constants.loop_varying_demands())
    varying.push_back(ToString(demand));
  if (!varying.empty()) lines.push_back(FirstFew(varying, 1));
  return lines;
}

Lines DescribeSegmentSizes(const Segmentation& segments) {
  size_t largest = 0;
  for (const Segment& segment : segments) largest = std::max(largest, segment.nodes().size());
  return {Cat(Count(segments.size(), "segment"), " with ", segments.num_nodes(), " of ",
              Count(segments.graph().num_nodes(), "node"), "; the largest has ", largest)};
}

Lines DescribeStep(const PipelineRun& run, size_t step, const Findings& findings) {
  const std::string& pass = run.timings[step].pass;
  if (pass == "refine-shapes") return DescribeShapes(run.graph(), *findings.shapes);
  if (pass == "const-analysis") return DescribeConstants(*findings.constants);
  if (pass == "segment") return DescribeSegmentSizes(*findings.segments);
  const std::string nodes = Count(run.node_counts[step], "node");
  if (step == 0 || run.node_counts[step] == run.node_counts[step - 1]) return {nodes};
  return {Cat(run.node_counts[step - 1], " -> ", nodes)};
}

}  // namespace

std::string Summary(const PipelineRun& run, const Findings& findings) {
  std::string text;
  for (size_t step = 0; step < run.timings.size(); ++step) {
    std::string head = absl::StrFormat("%-15s %8.2f ms  ", run.timings[step].pass,
                                       run.timings[step].elapsed.count());
    for (const std::string& line : DescribeStep(run, step, findings)) {
      Append(text, head, line, '\n');
      head.assign(head.size(), ' ');
    }
  }
  return text;
}

}  // namespace graft::tool
