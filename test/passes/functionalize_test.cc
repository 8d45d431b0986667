#include "graft/passes/functionalize.h"

#include <algorithm>
#include <random>

#include "graft/ir/builder.h"
#include "graft/ir/calls.h"
#include "graft/ir/limits.h"
#include "helpers/expect.h"
#include "helpers/nest_property.h"

namespace graft {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kInputs = R"(
  x = Placeholder() {dtype=int32}
  p = Placeholder() {dtype=bool}
)";

// Counts `i` up to `x`. The body's `step` and the Exits are left to each test.
constexpr std::string_view kLoop = R"(
  zero = Const() {value=int32<>[0]}
  start = Enter(zero) {frame_name='f'}
  limit = Enter(x) {frame_name='f', is_constant=true}
  i = Merge(start, next)
  less = Less(i, limit)
  more = LoopCond(less)
  turn = Switch(i, more)
  pivot = Identity(turn:1)
  one = Const(^pivot) {value=int32<>[1]}
  step = AddV2(pivot, one)
)";

template <typename... Parts>
Module WithInputs(const Parts&... parts) {
  return test::Parse(Cat(kInputs, parts...));
}

absl::Status FunctionalizeWholly(Module& module) {
  GRAFT_RETURN_IF_ERROR(Functionalize(module).status());
  GRAFT_RETURN_IF_ERROR(Verify(module));
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> graphs, GraphsCalleesFirst(module.main()));
  for (const Graph* graph : graphs) {
    for (const Node& node : graph->nodes()) {
      if (IsV1ControlFlow(node.op())) return FailedPrecondition(node, " is left");
    }
  }
  return absl::OkStatus();
}

TEST(Functionalize, ConditionalBecomesIfAndItsMergeAnIdentity) {
  Module module = WithInputs(R"(
    id = Identity(p)
    s = Switch(x, id)
    gate = Switch(p, p)
    pivot = Identity(gate:1)
    unused = Identity(gate)
    one = Const(^pivot) {value=int32<>[1]}
    yes = AddV2(s:1, one) {_class=['loc:@s']}
    m = Merge(s, yes) {_output_shapes=[<2>, <>]}
    out = Neg(m) {_class=['loc:@yes', 'loc:@x']})");
  ASSERT_OK_AND_ASSIGN(const FunctionalizeResult result, Functionalize(module));
  EXPECT_EQ(result.num_conditionals, 1);
  EXPECT_TRUE(test::Matches(module, Cat(R"(
    func m_if_else(x: int32) {
      return x
    }
    func m_if_then(x: int32) {
      one = Const() {value=int32<>[1]}
      yes = AddV2(x, one)
      return yes
    })",
                                        kInputs, R"(
    id = Identity(p)
    m_if = If(id, x) {Tout=[int32], else_branch=@m_if_else, then_branch=@m_if_then}
    m = Identity(m_if) {_output_shapes=[<2>]}
    out = Neg(m) {_class=['loc:@x']})")));
}

TEST(Functionalize, LoopBecomesWhileWithResourcesLast) {
  Module module = WithInputs(R"(
    v = VarHandleOp() {dtype=int32, shape=<>}
    handle = Enter(v) {frame_name='f', is_constant=true}
    unused = Enter(p) {frame_name='f', is_constant=true})",
                             kLoop, R"(
    write = AssignVariableOp(handle, step)
    next = NextIteration(step, ^write)
    exit = Exit(turn))");
  ASSERT_OK_AND_ASSIGN(const FunctionalizeResult result, Functionalize(module));
  EXPECT_EQ(result.num_loops, 1);
  EXPECT_TRUE(test::Matches(module, Cat(R"(
    func more_while_cond(i: int32, x: int32, v: resource) {
      less = Less(i, x)
      more = Identity(less)
      return more
    }
    func more_while_body(i: int32, x: int32, v: resource) {
      pivot = Identity(i)
      one = Const() {value=int32<>[1]}
      step = AddV2(pivot, one)
      write = AssignVariableOp(v, step)
      return step, x, v, ^write
    })",
                                        kInputs, R"(
    v = VarHandleOp() {dtype=int32, shape=<>}
    zero = Const() {value=int32<>[0]}
    more_while = While(zero, x, v) {body=@more_while_body, cond=@more_while_cond, output_shapes=[<*>, <*>, <*>]}
    exit = Identity(more_while))")));
}

struct Example {
  std::string_view about;
  std::string text;
  int num_conditionals = 0;
  int num_loops = 0;
};

// Each has a node "out", whose value and writes must not change.
std::vector<Example> Examples() {
  const std::string variable = "v = VarHandleOp() {dtype=int32, shape=<>}\n";
  return {
      {"value_index, with the arms in either order", R"(
        s = Switch(x, p)
        m = Merge(s:1, s)
        out = AddV2(m, m:1))",
       1},
      {"a Merge of one input", R"(
        m = Merge(x)
        out = AddV2(m, m:1))"},
      {"conditionals in a row on one predicate", R"(
        s = Switch(x, p)
        a = Neg(s)
        m = Merge(a, s:1)
        t = Switch(m, p)
        b = Square(t:1)
        out = Merge(t, b))",
       2},
      {"unrelated conditionals on one predicate stay apart", R"(
        s = Switch(x, p)
        m = Merge(s, s:1)
        t = Switch(x, p)
        a = Neg(t)
        out = Merge(a, t:1))",
       2},
      {"a later conditional reads a stateful value of an earlier one", variable + R"(
        s = Switch(x, p)
        h = Switch(v, p)
        read = ReadVariableOp(h:1) {dtype=int32}
        m = Merge(s, read)
        t = Switch(m, p)
        write = AssignAddVariableOp(h:1, t:1)
        sum = AddV2(read, t:1, ^write)
        out = Merge(t, sum))",
       2},
      {"an effect that only its Merge waits for", variable + R"(
        s = Switch(x, p)
        write = AssignVariableOp(v, s:1)
        m = Merge(s, s:1, ^write)
        out = ReadVariableOp(v, ^m) {dtype=int32})",
       1},
      {"an effect, two levels down, that only a trigger waits for", variable + R"(
        s = Switch(x, p)
        two = Const() {value=int32<>[2]}
        q = Greater(x, two)
        t = Switch(s:1, q)
        write = AssignVariableOp(v, t:1)
        done = ControlTrigger(^write)
        out = ReadVariableOp(v, ^done) {dtype=int32})",
       2},
      {"a control edge from a Switch", R"(
        s = Switch(x, p)
        out = Neg(x, ^s))"},
      {"a Switch on a predicate that its arm has decided", R"(
        s = Switch(x, p)
        again = Switch(s:1, p)
        a = Neg(again:1)
        out = Merge(s, a))",
       1},
      {"a second variable without a Switch or an Exit", Cat(kLoop, R"(
        first = Enter(x) {frame_name='f'}
        last = Merge(first, again)
        again = NextIteration(step)
        next = NextIteration(step, ^last)
        out = Exit(turn))"),
       0, 1},
      {"two Exits, one behind an Identity, and one of an invariant", Cat(kLoop, R"(
        next = NextIteration(step)
        leaving = Identity(turn)
        a = Exit(leaving)
        b = Exit(turn)
        same = Switch(limit, more)
        c = Exit(same)
        out = AddN(a, b, c))"),
       0, 1},
      {"a value that both the test and the body read", Cat(kLoop, R"(
        twice = AddV2(i, i)
        jump = AddV2(twice, step)
        next = NextIteration(jump)
        out = Exit(turn))"),
       0, 1},
      {"an effect in the test runs once more than the body", Cat(variable, kLoop, R"(
        handle = Enter(v) {frame_name='f', is_constant=true}
        write = AssignVariableOp(handle, i)
        next = NextIteration(step, ^write)
        out = Exit(turn, ^write))"),
       0, 1},
      {"an effect that nothing waits for never runs", Cat(variable, kLoop, R"(
        handle = Enter(v) {frame_name='f', is_constant=true}
        write = AssignVariableOp(handle, step)
        next = NextIteration(step)
        out = Exit(turn))"),
       0, 1},
  };
}

TEST(Functionalize, KeepsValuesAndEffects) {
  for (const Example& example : Examples()) {
    SCOPED_TRACE(example.about);
    const Module original = WithInputs(example.text);
    Module module = WithInputs(example.text);
    ASSERT_OK_AND_ASSIGN(const FunctionalizeResult result, Functionalize(module));
    EXPECT_EQ(result.num_conditionals, example.num_conditionals);
    EXPECT_EQ(result.num_loops, example.num_loops);
    ASSERT_OK(FunctionalizeWholly(module));
    for (const bool flag : {false, true}) {
      const test::RunOptions options = {
          .feeds = {{"x", Tensor::Scalar(4)}, {"p", Tensor::Scalar(flag)}},
          .fetches = {"out"},
          .variables = {{"v", Tensor::Scalar(9)}}};
      ASSERT_OK_AND_ASSIGN(const test::RunResult wanted, test::Interpret(original.main(), options));
      ASSERT_OK_AND_ASSIGN(const test::RunResult got, test::Interpret(module.main(), options));
      EXPECT_EQ(got, wanted) << Print(module);
    }
  }
}

TEST(Functionalize, PureValueOfAnEarlierConditionalIsComputedAgain) {
  Module module = WithInputs(R"(
    s = Switch(x, p)
    forward = Square(s:1)
    m = Merge(s, forward)
    t = Switch(m, p)
    backward = Mul(forward, t:1)
    out = Merge(t, backward))");
  ASSERT_OK(FunctionalizeWholly(module));
  ASSERT_OK_AND_ASSIGN(const Graph* branch, module.Body({"out_if_then"}));
  EXPECT_NE(branch->Find("forward"), nullptr);
  EXPECT_THAT(Print(module), Not(HasSubstr("FakeParam")));
}

TEST(Functionalize, SwitchNBecomesCase) {
  Module module = WithInputs(R"(
    s = _SwitchN(x, x) {num_outs=3}
    a = Neg(s:2)
    out = Merge(s:1, a, s))");
  ASSERT_OK(FunctionalizeWholly(module));
  EXPECT_EQ(module.main().Find("out_if")->op(), Op::kCase);
  ASSERT_OK_AND_ASSIGN(const Graph* branch, module.Body({"out_if_branch2"}));
  EXPECT_NE(branch->Find("a"), nullptr);
}

TEST(Functionalize, PinnedMergeKeepsBothPorts) {
  Module module = WithInputs("s = Switch(x, p)\n m = Merge(s, s:1) pinned");
  ASSERT_OK(FunctionalizeWholly(module));
  EXPECT_EQ(Print(*module.main().Find("m")), "m = IdentityN(m_if, m_if:1) pinned");
}

TEST(Functionalize, InputsInsideAnArmStayAtTheTopLevel) {
  Module module = WithInputs(R"(
    s = Switch(x, p)
    pivot = Identity(s:1)
    inside = Placeholder(^pivot) {dtype=int32}
    m = Merge(s, inside)
    fed = _Arg() {T=int32, index=0}
    t = Switch(m, p)
    out = Merge(t, fed))");
  ASSERT_OK(FunctionalizeWholly(module));
  EXPECT_THAT(Print(module.main()), HasSubstr("m_if = If(p, x, inside)"));
  EXPECT_THAT(Print(module.main()), HasSubstr("out_if = If(p, m, fed)"));
}

TEST(Functionalize, TakesTheTypesOfUnknownOpsFromTheirReaders) {
  Module module = WithInputs(R"(
    before = Mystery(x)
    s = Switch(before, p) {T=int32}
    inside = Mystery(s:1, before)
    typed = Identity(s:1, ^inside)
    m = Merge(s, typed)
    t = Switch(m, p)
    later = Mystery(t:1, inside)
    out = Merge(t, later))");
  ASSERT_OK(FunctionalizeWholly(module));
  EXPECT_EQ(module.main().Find("m_if")->input_type(1), DataType::kInt32);
}

TEST(Functionalize, RefIsReadByValueUnlessItIsWritten) {
  Module module = WithInputs(R"(
    read = VariableV2() {dtype=int32, shape=<>}
    written = VariableV2() {dtype=int32, shape=<>}
    r = RefSwitch(read, p)
    w = RefSwitch(written, p)
    same = RefIdentity(r:1)
    update = AssignAdd(w:1, same)
    out = Merge(r, update))");
  ASSERT_OK(FunctionalizeWholly(module));
  ASSERT_OK_AND_ASSIGN(const Graph* branch, module.Body({"out_if_then"}));
  EXPECT_EQ(Print(*branch->Find("same")), "same = Identity(read)");
  const Node& variable = *branch->Find("update")->input(0).node;
  EXPECT_EQ(variable.op(), Op::kVariableV2);
  EXPECT_EQ(variable.attr("shared_name").string(), "written");
}

TEST(Functionalize, ConvertsOnlyFunctionsThatRunAndKeepsTheirEffects) {
  constexpr std::string_view kBody = R"((v: resource, x: int32, p: bool) with {_noinline=true} {
      s = Switch(x, p)
      write = AssignVariableOp(v, s:1)
      return x
    }
  )";
  Module module = test::Parse(Cat("func used", kBody, "func idle", kBody, kInputs, R"(
    v = VarHandleOp() {dtype=int32, shape=<>}
    out = used(v, x, p))"));
  ASSERT_OK(FunctionalizeWholly(module));
  EXPECT_TRUE(module.FindFunction("idle")->built_body()->Find("s") != nullptr);
  ASSERT_OK_AND_ASSIGN(
      const test::RunResult run,
      test::Interpret(
          module.main(),
          {.feeds = {{"x", Tensor::Scalar(4)}, {"p", Tensor::Scalar(true)}}, .fetches = {"out"}}));
  EXPECT_EQ(run.variables.at("v"), Tensor::Scalar(4));
}

TEST(Functionalize, RefusesAndChangesNothing) {
  struct Refusal {
    std::string text;
    std::string_view node;
    std::string_view reason;
  };
  const std::string forks = "s = Switch(x, p)\n q = LogicalNot(p)\n t = Switch(x, q)\n";
  const std::string closed = Cat(kLoop, "next = NextIteration(step)\n");
  const std::string handle = R"(
    v = VarHandleOp() {dtype=int32, shape=<>}
    handle = Enter(v) {frame_name='f', is_constant=true}
  )";
  const Refusal refusals[] = {
      {forks + "bad = AddV2(s, t)", "'bad'", "neither contains the other"},
      {forks + "bad = Merge(s, t)", "'bad'", "not the arms of one Switch"},
      {"bad = _SwitchN(x, x) {num_outs=1025}\n m = Merge(bad, x)", "'bad'", "1024 branches"},
      {"y = Neg(x)\n bad = Merge(x, y)", "'bad'", "which arrives first"},
      {forks + "bad = Neg(s) pinned", "'bad'", "only inside a branch on 'p:0'"},
      {forks + "bad = _Retval(s) {index=0}", "'bad'", "cannot be fetched"},
      {closed + "bad = Neg(step) pinned", "'bad'", "only inside the loop 'f'"},
      {closed + "bad = Neg(turn)\n out = Exit(bad)", "'bad'", "only Identity"},
      {closed + "bad = Exit(step)", "'bad'", "port 0 of a Switch"},
      {closed + "y = Neg(i)\n s = Switch(y, more)\n bad = Exit(s)", "'bad'", "not a variable"},
      {closed + "again = LoopCond(less)\n s = Switch(i, again)", "loop 'f'", "second LoopCond"},
      {closed + "m = Merge(start, next, next)\n s = Switch(m, more)\n out = Exit(s)", "'m'",
       "two inputs"},
      {Cat(kLoop, "y = AddV2(step, start)\n next = NextIteration(y)\n out = Exit(turn)"), "'start'",
       "only a loop's Merge"},
      {Cat(kLoop, "next = NextIteration(step, ^bad)\n out = Exit(turn)\n",
           "bad = Enter(out) {frame_name='f', is_constant=true}"),
       "'out'", "cannot start until it has finished"},
      {Cat(kLoop, handle, "bad = ResourceCountUpTo(handle) {limit=9, T=int32}\n",
           "y = AddV2(step, bad)\n", "next = NextIteration(y)\n out = Exit(turn)"),
       "'bad'", "side effects"},
      {forks + "r = TemporaryVariable() {dtype=int32, shape=<>}\n" +
           "bad = Assign(r, s)\n out = Merge(bad, s:1)",
       "'bad'", "same VariableV2"},
  };
  for (const Refusal& refusal : refusals) {
    SCOPED_TRACE(refusal.text);
    Module module = WithInputs(refusal.text);
    const uint64_t edit_count = module.edit_count();
    EXPECT_ERROR(Functionalize(module), refusal.node, refusal.reason);
    EXPECT_EQ(module.edit_count(), edit_count);
  }
}

TEST(Functionalize, LoopMayReadFromOutsideWithoutAnEnter) {
  for (const std::string_view inputs :
       {"step, x", "step, zero", "step, minus", "step, step, ^minus"}) {
    Module module = WithInputs(kLoop, Cat("minus = Neg(x)\n y = AddV2(", inputs,
                                          ")\n next = NextIteration(y)\n out = Exit(turn)"));
    EXPECT_OK(FunctionalizeWholly(module)) << inputs;
  }
}

// A small conditional, and then one whose Merges each give a value and its index.
Module WithWideConditional(int num_results) {
  Module module = WithInputs("s = Switch(x, p)\n first = Merge(s, s:1)\n t = Switch(first, p)");
  const Node& fork = *module.main().Find("t");
  Builder builder(module.main());
  for (int i = 0; i < num_results; i += 2) {
    const Output merged = builder.Add("m", Op::kMerge, {fork.output(0), fork.output(1)});
    module.main().SetPinned(*merged.node, i + 1 < num_results);
  }
  return module;
}

TEST(Functionalize, RefusesTooManyResultsOfAnIfBeforeEditing) {
  Module widest = WithWideConditional(kMaxOutputs);
  EXPECT_OK(Functionalize(widest).status());
  EXPECT_EQ(widest.functions().size(), 4);

  Module module = WithWideConditional(kMaxOutputs + 1);
  const uint64_t edit_count = module.edit_count();
  EXPECT_ERROR(Functionalize(module), "'m'", "65536");
  EXPECT_EQ(module.edit_count(), edit_count);
}

TEST(Functionalize, RefusesTooManyResultsOfAWhileBeforeEditing) {
  Module module = WithInputs(kLoop, "next = NextIteration(step)\n out = Exit(turn)");
  Graph& graph = module.main();
  const Node& limit = *graph.Find("limit");
  for (int i = 0; i < kMaxOutputs - 1; ++i) {
    const Output value = graph.AddCopy("c", *graph.Find("zero")).output();
    graph.AddControlEdge(graph.AddCopy("e", limit, {&value, 1}), *graph.Find("step"));
  }
  const uint64_t edit_count = module.edit_count();
  EXPECT_ERROR(Functionalize(module), "'more'", "65536");
  EXPECT_EQ(module.edit_count(), edit_count);
}

TEST(Functionalize, RefusesAMissingFunction) {
  Module module;
  Builder builder(module.main());
  builder.Add("call", Op::kPartitionedCall, {},
              {{"f", FunctionRef{"gone"}}, {"Tout", AttrValue::EmptyList()}});
  EXPECT_ERROR(Functionalize(module), "'call'", "'gone'");
}

TEST(Functionalize, DeepNestMovesEachNodeOnce) {
  constexpr int kDepth = 2000;
  Module module;
  Builder builder(module.main());
  Output value = builder.Placeholder("x", DataType::kBool);
  std::vector<const Node*> switches;
  for (int i = 0; i < kDepth; ++i) {
    value = builder.Add("not", Op::kLogicalNot, {value});
    switches.push_back(builder.Add("s", Op::kSwitch, {value, value}).node);
    value = switches.back()->output(1);
  }
  for (int i = kDepth; i-- > 0;)
    value = builder.Add("m", Op::kMerge, {switches[i]->output(), value});
  ASSERT_OK(FunctionalizeWholly(module));
  ASSERT_EQ(module.functions().size(), 2 * kDepth);
  for (const Function* function : module.functions()) {
    ASSERT_LE(function->built_body()->id_limit(), 5);
  }
}

// Adds a control edge or moves a data edge, unless that would close a cycle.
void Damage(Graph& graph, std::mt19937& random) {
  const std::vector<const Node*> order = *TopologicalOrder(graph);
  const size_t at = 1 + (random() % (order.size() - 1));
  const Node& consumer = *order[at];
  const Node& producer = *order[at - 1 - (random() % std::min<size_t>(at, 12))];
  if (random() % 3 == 0 || consumer.num_inputs() == 0 || producer.num_outputs() == 0) {
    return graph.AddControlEdge(producer, consumer);
  }
  const int index = random() % consumer.num_inputs();
  const Output value = producer.output(random() % producer.num_outputs());
  if (value.dtype() == consumer.input_type(index)) graph.SetInput(consumer, index, value);
}

TEST(Functionalize, ConvertsOrRefusesDamagedNests) {
  int num_converted = 0;
  int num_refused = 0;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    Module module = test::RandomNest(seed);
    std::mt19937 random(seed);
    for (uint32_t i = 0; i <= seed % 4; ++i) Damage(module.main(), random);
    const uint64_t edit_count = module.edit_count();
    const absl::Status status = FunctionalizeWholly(module);
    ASSERT_TRUE(status.ok() || module.edit_count() == edit_count) << seed << ": " << status;
    ++(status.ok() ? num_converted : num_refused);
  }
  EXPECT_GT(num_converted, 20);
  EXPECT_GT(num_refused, 20);
}

TEST(Functionalize, KeepsRandomNests) { test::ExpectPassKeepsRandomNests(60, FunctionalizeWholly); }

}  // namespace
}  // namespace graft
