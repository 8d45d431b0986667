#include <string>
#include <string_view>
#include <vector>

#include "analysis/segmentation/helpers.h"
#include "graft/analysis/segment_reasons.h"
#include "graft/analysis/shape_refiner.h"

namespace graft {
namespace {

using test::IsSupported;
using testing::HasSubstr;

TEST(SegmentReasons, ForNodesLeftOut) {
  const Module module = test::Parse(R"(
    x = Placeholder() {dtype=float, shape=<n, 4>}
    two = Placeholder() {dtype=float, shape=<2, 4>}
    ragged = Placeholder() {dtype=float, shape=<n, ?>}
    flat = Placeholder() {dtype=float, shape=<4>}
    p = Placeholder() {dtype=bool, shape=<>}
    idle = Const() {value=float<>[1]}
    a = Neg(x)
    b = Neg(a)
    c = Neg(b)
    e = Erf(c)
    lone = Neg(e)
    f = Erf(lone)
    few = Neg(f)
    few2 = Neg(few)
    banned = Neg(x)
    host = Neg(x) on '/cpu:0'
    dynamic = Neg(ragged)
    vector = Neg(flat)
    trimmed = Tanh(x)
    s = Switch(x, p)
    open = Placeholder() {dtype=float, shape=<m, 4>}
    mixed = Add(open, two))");
  ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(module.main()));
  const SegmentOptions options = {
      .is_candidate =
          [](const Node& node) {
            return node.op() == Op::kErf ? Unimplemented("no error function") : absl::OkStatus();
          },
      .accepts_input = [](const Edge& edge) { return edge.consumer().op() != Op::kTanh; },
      .exclude_node_list = {"banned", "x", "two", "ragged", "flat", "p", "open"},
      .device_type = "GPU",
      .max_segments = 1,
      .shapes = &shapes,
      .allow_dynamic_non_batch_dim = false,
      .use_implicit_batch = true};
  ASSERT_OK_AND_ASSIGN(const Segmentation segments, SegmentGraph(module.main(), options));
  const SegmentExplainer explainer(segments);
  const struct {
    std::string_view node;
    Obstacle obstacle;
    std::string message;
  } cases[] = {
      {"e", Obstacle::kUnsupported, "no error function"},
      {"banned", Obstacle::kExcluded, "excluded by name"},
      {"s", Obstacle::kControlFlow, "v1 control flow"},
      {"host", Obstacle::kDeviceType, "'/cpu:0'"},
      {"dynamic", Obstacle::kDynamicShape, "its shape [n, ?"},
      {"vector", Obstacle::kNoBatch, "it reads [4]"},
      {"mixed", Obstacle::kMixedBatch, "[m, 4], [2, 4]"},
      {"idle", Obstacle::kIdleConstant, "no supported node computes"},
      {"trimmed", Obstacle::kTrimmed, "from 'x:0' to 'trimmed' cannot be an input"},
      {"lone", Obstacle::kTooSmall, "minimum size is 2"},
      {"few", Obstacle::kOverCap, "max_segments"},
  };
  for (const auto& each : cases) {
    const std::vector<Reason> reasons = explainer.WhyLeftOut(*module.main().Find(each.node));
    ASSERT_EQ(reasons.size(), 1U) << each.node;
    EXPECT_EQ(reasons[0].obstacle, each.obstacle) << each.node;
    EXPECT_THAT(reasons[0].message, HasSubstr(each.message));
  }
  EXPECT_TRUE(explainer.WhyLeftOut(*module.main().Find("a")).empty());
}

TEST(SegmentReasons, ForSegmentsApart) {
  const struct {
    std::string_view text;
    Obstacle obstacle;
    std::string message;
  } cases[] = {
      {"e = Erf(a) \n f = Erf(e) \n b = Add(a, f)", Obstacle::kCycle, "'e' (Erf) -> 'f' (Erf)"},
      {"m = Tanh(a) \n b = Add(a, m)", Obstacle::kCycle, "through segment 1"},
      {"b = Neg(a) on '/gpu:1'", Obstacle::kDevice, "'/device:GPU:0' and '/device:GPU:1'"},
      {"b = Neg(y)", Obstacle::kBatch, "batch sizes are n and 6"},
      {"b = Neg(x)", Obstacle::kUnconnected, "no data edge"},
      {"b = Tanh(a)", Obstacle::kGroup, "groups 0 and 1"},
      {"s = Switch(a, p) \n b = Neg(s)", Obstacle::kContext, "arms"},
  };
  for (const auto& each : cases) {
    const Module module = test::Parse(Cat(R"(
      x = Placeholder() {dtype=float, shape=<n, 4>}
      y = Placeholder() {dtype=float, shape=<6, 4>}
      p = Placeholder() {dtype=bool, shape=<>}
      a = Neg(x) on '/gpu:0'
    )",
                                          each.text));
    const Graph& graph = module.main();
    ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(graph));
    ASSERT_OK_AND_ASSIGN(
        const Segmentation segments,
        SegmentGraph(graph, {.is_candidate = IsSupported,
                             .group = [](const Node& node) { return node.op() == Op::kTanh; },
                             .minimum_segment_size = 1,
                             .keep_connected = true,
                             .shapes = &shapes,
                             .use_implicit_batch = true}));
    const Reason reason = SegmentExplainer(segments).WhyApart(
        *segments.SegmentOf(*graph.Find("a")), *segments.SegmentOf(*graph.Find("b")));
    EXPECT_EQ(reason.obstacle, each.obstacle) << each.text;
    EXPECT_THAT(reason.message, HasSubstr(each.message));
  }
}

constexpr std::string_view kResidual = R"(
  x = Placeholder() {dtype=float}
  a = Neg(x)
  b = Neg(a)
  e = Erf(b)
  c = Add(b, e)
  d = Neg(c)
  t = Atan2(d, d))";

TEST(SegmentReasons, NameEachBackend) {
  const Module module = test::Parse(kResidual);
  const SegmentOptions backends[] = {{.backend = "npu", .is_candidate = IsSupported},
                                     {.backend = "cpu"}};
  ASSERT_OK_AND_ASSIGN(const Segmentation segments,
                       SegmentGraphForBackends(module.main(), backends));
  EXPECT_THAT(DescribePlacement(segments, *module.main().Find("e")),
              HasSubstr("npu: Erf is not supported; cpu: its segment would be too small"));
}

TEST(SegmentReasons, RankUnsupportedOps) {
  const Module module = test::Parse(kResidual);
  const SegmentOptions options = {.is_candidate = IsSupported};
  ASSERT_OK_AND_ASSIGN(const Segmentation segments, SegmentGraph(module.main(), options));
  ASSERT_OK_AND_ASSIGN(const std::vector<OpGain> ranking,
                       RankUnsupportedOps(module.main(), options));
  EXPECT_EQ(DescribeSegments(segments, ranking), R"(4 of 7 nodes in 2 segments

Unsupported ops, by what supporting each would gain:
  launches saved  nodes gained  segments saved  op
               2             1               1  Erf (1 node)
               1             1               0  Atan2 (1 node)

Nodes left out:
       1  Placeholder is not supported ('x')
       1  Erf is not supported ('e')
       1  Atan2 is not supported ('t')

Boundaries between segments:
  0 -> 1: joining them would close a cycle through 'e' (Erf)
)");
  EXPECT_EQ(DescribePlacement(segments, *module.main().Find("a")),
            R"(node 'a' (Neg) is in segment 0, which has 2 nodes

Inputs:
  x:0: float

Outputs:
  b:0: float

Boundaries between segments:
  0 -> 1: joining them would close a cycle through 'e' (Erf)
)");
}

}  // namespace
}  // namespace graft
