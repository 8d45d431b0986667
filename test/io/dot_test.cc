#include "graft/io/dot.h"

#include <string>
#include <string_view>

#include "graft/analysis/segmentation.h"
#include "graft/analysis/shape_refiner.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kModel = R"(
  x = Placeholder() {dtype=float, shape=<batch, 4>}
  net/one/k = Const() {value=float<>[2]}
  net/one/mul = Mul(x, net/one/k)
  net/one/relu = Relu(net/one/mul)
  net/two/erf = Erf(net/one/relu)
  net/two/square = Mul(net/two/erf, net/two/erf, ^x)
  out = Neg(net/two/square))";

// Without the lines that only set defaults.
std::string Statements(const std::string& dot) { return dot.substr(dot.find("  n0 ")); }

TEST(Dot, DrawsNodesEdgesShapesAndSegments) {
  const Module module = test::Parse(kModel);
  ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(module.main()));
  const std::vector<std::string> lacking = {"Placeholder", "Erf"};
  ASSERT_OK_AND_ASSIGN(
      const Segmentation segments,
      SegmentGraph(module.main(),
                   {.backend = "npu", .is_candidate = CandidateTest::AllOpsBut(lacking)}));
  EXPECT_EQ(
      Statements(ToDot(module.main(), {.shapes = &shapes, .segments = &segments, .fold_depth = 2})),
      R"dot(  n0 [label="x\nPlaceholder", fillcolor="#e2e8f0"];
  n2 [label="net/two/erf\nErf", fillcolor="#e2e8f0"];
  subgraph cluster_0 {
    graph [label="segment 0: npu", labeljust=l, style="rounded,filled", fillcolor="#dbeafe", color="#3b82f6"];
    n1 [label="net/one (3 nodes)\nMul, Relu", shape=box3d];
  }
  subgraph cluster_1 {
    graph [label="segment 1: npu", labeljust=l, style="rounded,filled", fillcolor="#dcfce7", color="#22a355"];
    n3 [label="net/two/square\nMul"];
    n4 [label="out\nNeg"];
  }
  n0 -> n1 [label=" [batch, 4]"];
  n1 -> n2 [label=" [batch, 4]"];
  n2 -> n3 [label=" [batch, 4]"];
  n0 -> n3 [style=dashed];
  n3 -> n4 [label=" [batch, 4]"];
}
)dot");
}

TEST(Dot, DrawsEachArrowOnce) {
  const Module module = test::Parse(R"(
    x = Placeholder() {dtype=float}
    net/square = Mul(x, x)
    net/negative = Neg(x))");
  EXPECT_THAT(ToDot(module.main()), EndsWith("];\n  n0 -> n1;\n  n0 -> n2;\n}\n"));
  EXPECT_THAT(ToDot(module.main(), {.fold_depth = 1}), EndsWith("];\n  n0 -> n1;\n}\n"));
}

TEST(Dot, ShowsOnlyTheSurroundingsOfAFocus) {
  const Module module = test::Parse(kModel);
  const Node* focus = module.main().Find("net/one/mul");
  EXPECT_EQ(Statements(ToDot(module.main(), {.hide_constants = true, .focus = focus, .radius = 1})),
            R"(  n0 [label="x\nPlaceholder", style="rounded,filled,dashed"];
  n1 [label="net/one/mul\nMul", penwidth=3, color=black];
  n2 [label="net/one/relu\nRelu", style="rounded,filled,dashed"];
  n0 -> n1;
  n1 -> n2;
}
)");
  EXPECT_THAT(ToDot(module.main(), {.fold_depth = 1, .focus = focus}), HasSubstr("net/one/mul"));
}

TEST(Dot, NamesStayText) {
  Module module = test::Parse("x = Placeholder() {dtype=float} \n y = Neg(x)");
  Graph& graph = module.main();
  graph.Rename(*graph.Find("x"), "a\"];\n\\N&lt;\xff");
  graph.Rename(*graph.Find("y"), std::string(20'000, 'y'));
  const std::string dot = ToDot(graph);
  EXPECT_THAT(dot, HasSubstr(R"([label="a\"];\\n\\N&amp;lt;\\xff\nPlaceholder"];)"));
  EXPECT_THAT(dot, Not(HasSubstr(std::string(100, 'y'))));
}

}  // namespace
}  // namespace graft
