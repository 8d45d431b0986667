#include <string>
#include <string_view>
#include <vector>

#include "graft/ir/verifier.h"
#include "graft/passes/encapsulate.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using test::Matches;
using test::Parse;

bool IsNotErf(const Node& node) { return node.op() != Op::kErf; }

// The names in each outlined function, without its boundary: "a b | c d".
std::string Bodies(const absl::StatusOr<std::vector<OutlinedSegment>>& outlined) {
  if (!outlined.ok()) return outlined.status().ToString();
  std::vector<std::string> bodies;
  for (const OutlinedSegment& segment : *outlined) {
    std::vector<std::string_view> names;
    for (const Node& node : (*segment.function->Body())->nodes()) {
      if (node.op() != Op::kArg && node.op() != Op::kRetval) names.push_back(node.name());
    }
    bodies.push_back(Join(names, " "));
  }
  return Join(bodies, " | ");
}

constexpr std::string_view kResidualGraph = R"(
  x = _Arg() {T=float, index=0}
  k = Const() {value=float<2>[1, 2]}
  a = Mul(x, k) on '/cpu:0'
  b = Neg(a)
  e = Erf(b)
  c = Add(b, e)
  d = Mul(c, k)
  y = _Retval(d) {index=0})";

TEST(Encapsulate, ReplacesSegmentsWithCallsAndCopiesConstants) {
  Module module = Parse(kResidualGraph);
  const Operation* constant = &module.main().Find("k")->operation();
  ASSERT_OK_AND_ASSIGN(
      const std::vector<OutlinedSegment> outlined,
      Encapsulate(module, {.backends = {{.backend = "npu", .is_candidate = IsNotErf}}}));
  EXPECT_TRUE(Matches(module, R"(
    func segment_0(input_0: float) with {_graft_segment_backend='npu'} {
      k = Const() {value=float<2>[1, 2]}
      a = Mul(input_0, k) on '/cpu:0'
      b = Neg(a)
      return b
    }
    func segment_1(input_0: float, input_1: float) with {_graft_segment_backend='npu'} {
      k = Const() {value=float<2>[1, 2]}
      c = Add(input_0, input_1)
      d = Mul(c, k)
      return d
    }
    x = _Arg() {T=float, index=0}
    segment_0 = PartitionedCall(x) {Tout=[float], f=@segment_0} on '/device:CPU:0'
    e = Erf(segment_0)
    segment_1 = PartitionedCall(segment_0, e) {Tout=[float], f=@segment_1}
    y = _Retval(segment_1) {index=0})"));
  for (const OutlinedSegment& segment : outlined) {
    EXPECT_EQ(&(*segment.function->Body())->Find("k")->operation(), constant);
  }
  EXPECT_EQ(Bodies(Encapsulate(module, {.backends = {{.minimum_segment_size = 1}}})), "e");
}

TEST(Encapsulate, KeepsEffectsAndTheirOrder) {
  Module module = Parse(R"(
    x = _Arg() {T=float, index=0}
    v = VarHandleOp() {dtype=float, shape=<>}
    first = Erf(x)
    write = AssignVariableOp(v, x, ^first)
    read = ReadVariableOp(v, ^write) {dtype=float}
    last = Erf(read, ^write)
    y = _Retval(last) {index=0})");
  ASSERT_OK(Encapsulate(module, {.backends = {{.is_candidate = IsNotErf}}}));
  EXPECT_TRUE(Matches(module, R"(
    func segment_0(input_0: resource, input_1: float) with {_graft_segment_backend=''} {
      write = AssignVariableOp(input_0, input_1)
      read = ReadVariableOp(input_0, ^write) {dtype=float}
      return read, ^write
    }
    x = _Arg() {T=float, index=0}
    v = VarHandleOp() {dtype=float, shape=<>}
    first = Erf(x)
    segment_0 = StatefulPartitionedCall(v, x, ^first) {Tout=[float], f=@segment_0}
    last = Erf(segment_0, ^segment_0)
    y = _Retval(last) {index=0})"));
}

TEST(Encapsulate, LeavesWhatCannotMove) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"m = Neg(b) pinned", "a b | c d"},
      {"m = PlaceholderWithDefault(b) {shape=<*>}", "a b | c d"},
      {"m = Erf(b) \n dead = Neg(a) \n deader = Neg(dead)", "a b | c d"},
      {"v = VariableV2() {dtype=float, shape=<>} \n w = Assign(v, b) \n m = Neg(w)", "a b | c d"},
      {R"(size = Const() {value=int32<>[1]}
          array = TensorArrayV3(size, ^b) {dtype=float}
          m = TensorArrayReadV3(array, size, array:1) {dtype=float})",
       "a b | c d"},
      {R"(func receive(t: float) {
            r = _Recv() {tensor_type=float, tensor_name='t', send_device='a', send_device_incarnation=1, recv_device='b'}
            return r
          }
          m = receive(b))",
       "a b | c d"},
      {"m = Enter(b) {frame_name='f'}", "a b | c d"},
  };
  for (const auto& [middle, expected] : cases) {
    Module module = Parse(Cat("x = Placeholder() {dtype=float} \n a = Neg(x) \n b = Neg(a)\n",
                              middle, "\n c = Neg(m) \n d = Neg(c) \n y = _Retval(d) {index=0}"));
    EXPECT_EQ(Bodies(Encapsulate(module, {.backends = {{.is_candidate = IsNotErf}}})), expected)
        << middle;
    EXPECT_OK(Verify(module));
  }
}

TEST(Encapsulate, TakesTheTypeOfAnUnknownOpsResultFromItsReader) {
  Module module = Parse("a = Placeholder() {dtype=float} \n b = Neg(a) \n c = Neg(b)");
  Graph& graph = module.main();
  const Output a = graph.Find("a")->output();
  const Node& mystery =
      graph.AddNode("m", module.MakeUnknownOperation("Mystery", {}, 1, 1), {&a, 1});
  graph.SetInput(*graph.Find("b"), 0, mystery.output());
  EXPECT_EQ(Bodies(Encapsulate(module)), "b c");
  EXPECT_EQ(graph.Find("segment_0")->input_type(0), DataType::kFloat);
  EXPECT_OK(Verify(module));
}

TEST(Encapsulate, KeepsEntryPointsApartAndTheirNames) {
  Module module = Parse(R"(
    x = Placeholder() {dtype=float}
    v = VarHandleOp() {dtype=float, shape=<>}
    zero = Const() {value=float<>[0]}
    reset = AssignVariableOp(v, zero)
    init = NoOp(^reset)
    read = ReadVariableOp(v) {dtype=float}
    e = Erf(x) {_class=['loc:@read', 'loc:@v']}
    out = Mul(e, read) {_class=['loc:@v']})");
  ASSERT_OK(Encapsulate(module, {.backends = {{.is_candidate = IsNotErf}}}));
  EXPECT_TRUE(Matches(module, R"(
    func segment_0(input_0: resource) with {_graft_segment_backend=''} {
      zero = Const() {value=float<>[0]}
      reset = AssignVariableOp(input_0, zero)
      init = NoOp(^reset)
      return ^init
    }
    func segment_1(input_0: resource, input_1: float) with {_graft_segment_backend=''} {
      read = ReadVariableOp(input_0) {dtype=float}
      out = Mul(input_1, read)
      return out
    }
    x = Placeholder() {dtype=float}
    v = VarHandleOp() {dtype=float, shape=<>}
    e = Erf(x) {_class=['loc:@v']}
    segment_0 = StatefulPartitionedCall(v) {Tout=[], f=@segment_0}
    segment_1 = StatefulPartitionedCall(v, e) {Tout=[float], f=@segment_1}
    init = NoOp(^segment_0)
    out = Identity(segment_1))"));
}

TEST(Encapsulate, PassesConstantsThatTheBackendRefuses) {
  Module module = Parse(kResidualGraph);
  const std::vector<std::string> lacking = {"Const", "Erf"};
  EXPECT_EQ(Bodies(Encapsulate(
                module, {.backends = {{.is_candidate = CandidateTest::AllOpsBut(lacking)}}})),
            "a b | c d");
}

TEST(Encapsulate, EntersOnlyFunctionsThatStayOutside) {
  constexpr std::string_view kText = R"(
    func inner(t: float) {
      p = Neg(t)
      q = Neg(p)
      return q
    }
    x = _Arg() {T=float, index=0}
    a = Neg(x)
    call = inner(a)
    y = _Retval(call) {index=0})";
  const auto bodies = [&](const EncapsulateOptions& options) {
    Module module = Parse(kText);
    return Bodies(Encapsulate(module, options));
  };
  const SegmentOptions no_calls = {
      .is_candidate = [](const Node& node) { return !IsCall(node.op()); }};
  EXPECT_EQ(bodies({}), "a call");
  EXPECT_EQ(bodies({.backends = {no_calls}}), "p q");
  EXPECT_EQ(bodies({.backends = {no_calls}, .enter_functions = false}), "");
  EXPECT_THAT(bodies({.backends = {{.use_implicit_batch = true}}}),
              testing::HasSubstr("needs shapes"));
}

TEST(Encapsulate, UsesTheBackendsOpOrChangesNothing) {
  OpRegistry ops;
  ASSERT_OK(ops.Add("Engine(x: float) -> (y: float) {plan: func}"));
  const MakeSegmentOp make_op = [](Module& module, const Segment&, const Function& function) {
    return module.MakeOperation("Engine", {{"plan", FunctionRef{std::string(function.name())}}});
  };
  Module module = Parse(kResidualGraph, ops);
  EXPECT_ERROR(Encapsulate(module, {.backends = {{.is_candidate = IsNotErf}}, .make_op = make_op}),
               "node 'c'", "must take (float, float)");
  EXPECT_TRUE(Matches(module, kResidualGraph));

  ASSERT_OK(Encapsulate(module, {.make_op = make_op}));
  EXPECT_EQ(module.main().Find("y")->input(0).node->op_name(), "Engine");
}

TEST(OutlineSegments, CutsSegmentsAroundWhatStays) {
  Module module = Parse(R"(
    x = _Arg() {T=float, index=0}
    a = Neg(x)
    fetched = Neg(a) pinned
    b = Add(fetched, a)
    y = _Retval(b) {index=0})");
  ASSERT_OK_AND_ASSIGN(const Segmentation segments, SegmentGraph(module.main()));
  ASSERT_EQ(segments.num_nodes(), 5);
  EXPECT_EQ(Bodies(OutlineSegments(module.main(), segments)), "a | b");
  EXPECT_OK(Verify(module));
}

}  // namespace
}  // namespace graft
