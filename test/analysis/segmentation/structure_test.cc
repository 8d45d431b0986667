// Segments as the edges, devices and options of a graph decide them.
#include <string>
#include <string_view>
#include <vector>

#include "analysis/segmentation/helpers.h"
#include "graft/ir/builder.h"

namespace graft {
namespace {

using test::IsSupported;
using test::Layout;

Module Parse(std::string_view text) {
  return test::Parse(Cat("x = Placeholder() {dtype=float}\n", text));
}

constexpr std::string_view kFiveAdds = R"(
  a0 = Add(x, x)
  a1 = Add(x, x)
  a2 = Add(a0, a1)
  a3 = Add(a0, a2)
  a4 = Add(a2, a2))";

constexpr std::string_view kNineAdds = R"(
  a0 = Add(x, x)
  a1 = Add(x, x)
  a7 = Add(x, x)
  a2 = Add(a0, a1)
  a5 = Add(a2, a7)
  a8 = Add(a7, a7)
  a3 = Add(a0, a2)
  a4 = Add(a2, a5)
  a6 = Add(a5, a8))";

constexpr std::string_view kTwoArms = R"(
  a0 = Add(x, x)
  a1 = Add(a0, a0)
  a2 = Add(a1, a1)
  a3 = Add(a2, a2)
  a4 = Add(a0, a0)
  a5 = Add(a4, a4)
  a6 = Add(a5, a5)
  a7 = Add(a3, a6))";

struct Case {
  std::string_view text;
  std::string_view expected;
  std::string_view unsupported = {};  // Each of these names a node.
  std::string_view takes_no_input = {};
  std::string_view gives_no_output = {};
};

TEST(Segment, FollowsPredicates) {
  const Case cases[] = {
      {"", ""},
      {"i = Identity(x) \n j = Snapshot(i) \n k = StopGradient(j) \n n = Neg(k)", ""},
      {kFiveAdds, "a0 a1 a2 a3 a4"},
      {kFiveAdds, "a0 a2 a3 a4", "a1"},
      {kFiveAdds, "a3 a4", "a1", "a2"},
      {kFiveAdds, "a0 a1 a2 a3 a4", "", "a2"},
      {kFiveAdds, "a0 a2 a3 a4", "", "a1"},
      {kFiveAdds, "a0 a1 a2 a3 a4", "", "", "a3"},
      {"a = Neg(x) \n b = Neg(a) \n c = Add(a, b)", "", "b"},
      {kNineAdds, "a0 a1 a7 a2 a3 | a8 a4 a6", "a5"},
      {kNineAdds, "a0 a1 a7 a2 a3 | a8 a6", "a5", "a4"},
      {kNineAdds, "a0 a1 a7 | a8 a4 a6", "a5", "", "a2"},
      {kTwoArms, "a0 a1 | a3 a4 a5 a6 a7", "a2"},
      // A constant that may not leave is evicted alone.
      {"k = Const() {value=float<>[1]} \n a = Add(x, k) \n b = Neg(a) \n e = Atan2(k, b)", "a b",
       "", "", "k"},
      // Eviction exposes another refused edge.
      {"a = Neg(x) \n b = Neg(a) \n c = Neg(b) \n d = Neg(c) \n e = Erf(d) \n f = Erf(b)", "", "",
       "", "b"},
      // The way back is a control edge.
      {"a = Neg(x) \n b = Neg(a) \n e = Erf(b) \n c = Neg(b, ^e) \n d = Neg(c)", "a b | c d"},
      // A constant goes with its first reader, and nowhere if no supported node reads it.
      {R"(k = Const() {value=float<>[1]}
          idle = Const() {value=float<>[2]}
          read = Identity(idle)
          a = Neg(x)
          b = Neg(a)
          e = Atan2(b, read)
          c = Add(e, k))",
       "a b | k c"},
      // A dead end leaves a cluster that is too small, or makes one large enough.
      {"a = Neg(x) \n b = Neg(a) \n end = Identity(a) \n e = Erf(b) \n out = Identity(e)",
       "a b end"},
      {"a = Neg(x) \n end = Neg(a) \n e = Erf(a) \n b = Neg(e) \n c = Neg(b)", "a end | b c"},
      // What could run earlier does not pad a lone node into a segment.
      {R"(a = Neg(x)
          b = Neg(a)
          e = Erf(b)
          lone = Neg(e)
          side = Neg(x)
          f = Atan2(lone, side))",
       "a b side"},
  };
  for (const Case& each : cases) {
    const Module module = Parse(each.text);
    const SegmentOptions options = {
        .is_candidate =
            [&](const Node& node) { return IsSupported(node) && node.name() != each.unsupported; },
        .accepts_input =
            [&](const Edge& edge) { return edge.consumer().name() != each.takes_no_input; },
        .accepts_output =
            [&](const Edge& edge) { return edge.producer().name() != each.gives_no_output; }};
    EXPECT_EQ(Layout(SegmentGraph(module.main(), options)), each.expected) << each.text;
  }
}

TEST(Segment, KeepsSegmentsConnectedOnRequest) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"a = Neg(x) \n b = Neg(a) \n c = Neg(x, ^b) \n d = Neg(c)", "a b | c d"},
      // A control edge beside a data edge is no detour.
      {"a = Neg(x) \n b = Neg(a, ^a)", "a b"},
      // Each pair waits for the other, so only one can be a segment.
      {"a = Neg(x) \n c = Neg(x) \n b = Neg(a, ^c) \n d = Neg(c, ^a)", "a b"},
      // The sweep puts `side` with `c`, to which it is not connected.
      {"a = Neg(x) \n b = Neg(a) \n side = Neg(a) \n e = Erf(b) \n c = Neg(e) \n d = Neg(c)",
       "a b side | c d"},
  };
  for (const auto& [text, expected] : cases) {
    const Module module = Parse(text);
    EXPECT_EQ(
        Layout(SegmentGraph(module.main(), {.is_candidate = IsSupported, .keep_connected = true})),
        expected);
  }
}

TEST(Segment, SeparatesDevices) {
  const Module module = Parse(R"(
    a = Neg(x) on '/job:w/gpu:0'
    b = Neg(a)
    c = Neg(b) on '/task:1/device:GPU:*'
    d = Neg(c) on '/device:CPU:0'
    e = Neg(d) on '/cpu:0'
    f = Neg(e) on 'toaster'
    g = Neg(f) on 'toaster')");
  const absl::StatusOr<Segmentation> all =
      SegmentGraph(module.main(), {.is_candidate = IsSupported});
  ASSERT_EQ(Layout(all), "a b c | d e | f g");
  EXPECT_EQ((*all)[0].device(), "/job:w/task:1/device:GPU:0");
  EXPECT_EQ((*all)[1].device(), "/device:CPU:0");
  EXPECT_EQ((*all)[2].device(), "toaster");
  EXPECT_EQ(
      Layout(SegmentGraph(module.main(), {.is_candidate = IsSupported, .device_type = "CPU"})),
      "d e | f g");
}

TEST(Segment, LetsAnUnhurriedNodeWaitForItsKind) {
  const Module module = Parse(R"(
    a = Neg(x) on '/gpu:1'
    b = Neg(a) on '/gpu:0'
    side = Neg(x) on '/gpu:1')");
  EXPECT_EQ(
      Layout(SegmentGraph(module.main(), {.is_candidate = IsSupported, .minimum_segment_size = 1})),
      "a side | b");
}

TEST(Segment, SeparatesArmsAndFrames) {
  const Module module = Parse(R"(
    p = Placeholder() {dtype=bool}
    before = Neg(x)
    s = Switch(before, p)
    no = Neg(s)
    yes = Neg(s:1)
    m = Merge(no, yes)
    between = Neg(m)
    enter = Enter(between) {frame_name='f'}
    go = Enter(p) {frame_name='f', is_constant=true}
    merge = Merge(enter, next)
    cond = LoopCond(go)
    turn = Switch(merge, cond)
    body = Neg(turn:1)
    next = NextIteration(body)
    exit = Exit(turn)
    after = Add(exit, between))");
  ASSERT_OK_AND_ASSIGN(
      const Segmentation segments,
      SegmentGraph(module.main(), {.is_candidate = IsSupported, .minimum_segment_size = 1}));
  EXPECT_EQ(segments.size(), 6U);
  EXPECT_EQ(segments.num_nodes(), 6);
}

TEST(Segment, AppliesSizeCapGroupsAndExclusions) {
  const Module module = Parse(R"(
    a = Neg(x)
    b = Neg(a)
    e = Erf(b)
    c = Neg(e)
    d = Tanh(c)
    f = Tanh(d))");
  const auto layout = [&](SegmentOptions options) {
    options.is_candidate = IsSupported;
    return Layout(SegmentGraph(module.main(), options));
  };
  EXPECT_EQ(layout({}), "a b | c d f");
  EXPECT_EQ(layout({.minimum_segment_size = 3}), "c d f");
  EXPECT_EQ(layout({.max_segments = 1}), "c d f");
  EXPECT_EQ(layout({.max_segments = 0}), "");
  EXPECT_EQ(layout({.exclude_node_list = {"f", "absent"}}), "a b | c d");
  EXPECT_EQ(layout({.group = [](const Node& node) { return node.op() == Op::kTanh; }}),
            "a b | d f");
}

TEST(Segment, TestsOpsByName) {
  const Module module = Parse(R"(
    func twice(t: float) {
      sum = AddV2(t, t)
      n = Neg(sum)
      return n
    }
    a = Neg(x)
    b = twice(a)
    c = Tanh(b))");
  const std::vector<std::string> names = {"Neg", "twice"};
  EXPECT_EQ(Layout(SegmentGraph(module.main(), {.is_candidate = CandidateTest::OnlyOps(names)})),
            "a b");
  EXPECT_EQ(Layout(SegmentGraph(module.main(), {.is_candidate = CandidateTest::AllOpsBut(names),
                                                .minimum_segment_size = 1})),
            "x | c");
  const std::vector<std::string> boundary = {"_Arg", "_Retval"};
  EXPECT_EQ(Layout(SegmentGraph(**module.Body({"twice"}),
                                {.is_candidate = CandidateTest::AllOpsBut(boundary)})),
            "sum n");
}

TEST(Segment, LaterBackendsTakeWhatIsLeft) {
  const Module module = Parse(R"(
    lone = Neg(x)
    e = Erf(lone)
    a = Neg(e)
    b = Neg(a)
    f = Erf(b)
    g = Atan2(f, e))");
  const SegmentOptions backends[] = {
      {.backend = "npu", .is_candidate = IsSupported},
      {.backend = "cpu", .is_candidate = [](const Node& node) { return node.num_inputs() > 0; }}};
  const absl::StatusOr<Segmentation> segments = SegmentGraphForBackends(module.main(), backends);
  ASSERT_EQ(Layout(segments), "lone e | a b | f g");
  EXPECT_EQ((*segments)[0].backend_name(), "cpu");
  EXPECT_EQ((*segments)[1].backend(), 0);
}

TEST(Segment, CopesWithErasedNodesAndLongPaths) {
  Module module;
  Builder builder(module.main());
  Output value = builder.Placeholder("x", DataType::kFloat);
  for (int i = 1; i <= 30'000; ++i) {
    module.main().Erase(*builder.Add(Cat("gap", i), Op::kNeg, {value}).node);
    value = builder.Add(Cat("n", i), i % 100 == 0 ? Op::kErf : Op::kNeg, {value});
  }
  for (const bool keep_connected : {false, true}) {
    ASSERT_OK_AND_ASSIGN(const Segmentation segments,
                         SegmentGraph(module.main(), {.is_candidate = IsSupported,
                                                      .keep_connected = keep_connected}));
    EXPECT_EQ(segments.size(), 300U);
    EXPECT_EQ(segments.num_nodes(), 29'700);
  }
}

TEST(Segment, RefusesBadInput) {
  const Module module = Parse(R"(
    enter = Enter(x) {frame_name='f'}
    exit = Exit(enter)
    again = Enter(exit) {frame_name='f'})");
  const Graph& graph = module.main();
  EXPECT_ERROR(SegmentGraph(graph), "node 'exit'", "back into the loop");
  EXPECT_ERROR(SegmentGraph(graph, {.minimum_segment_size = 0}), "minimum_segment_size");
  EXPECT_ERROR(SegmentGraph(graph, {.max_segments = -1}), "max_segments");
  EXPECT_ERROR(SegmentGraph(graph, {.maximum_batch_size = 0}), "maximum_batch_size");
  EXPECT_ERROR(SegmentGraph(graph, {.use_implicit_batch = true}), "needs shapes");
  EXPECT_ERROR(SegmentGraph(graph, {.allow_dynamic_non_batch_dim = false}), "needs shapes");
}

}  // namespace
}  // namespace graft
