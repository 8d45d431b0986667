#include "graft/passes/init_graph.h"

#include "helpers/expect.h"

namespace graft {
namespace {

using testing::ElementsAre;

constexpr std::string_view kModel = R"(
  func uncalled() {
  }
  x = Placeholder() {dtype=float, shape=<?, 4>}
  k = Placeholder() {dtype=int32, shape=<>}
  left = Neg(x)
  right = Abs(x)
  sum = AddV2(left, right)
  top = TopKV2(sum, k)
  mystery = Vendor(sum)
)";

TEST(InitGraph, KeepsADiamondAndDropsTheRest) {
  Module module = test::Parse(kModel);
  std::vector<std::string_view> stages;
  ASSERT_OK(InitGraph(
      module,
      {.feeds = {{.tensor = "x:0", .shape = {"batch", 4}, .name = "image"}, {.tensor = "k"}},
       .fetches = {{"sum"}}},
      {.dump = [&](std::string_view stage, const Module&) { stages.push_back(stage); }}));
  EXPECT_TRUE(test::Matches(module, R"(
    _arg_0 = _Arg() {T=float, index=0, _debug_name='image', _feed_id='x:0', _shape=<batch, 4>}
    _arg_1 = _Arg() {T=int32, index=1, _debug_name='', _feed_id='k:0', _shape=<>}
    left = Neg(_arg_0)
    right = Abs(_arg_0)
    sum = AddV2(left, right)
    _retval_0 = _Retval(sum) {index=0, _fetch_id='sum:0'}
  )"));
  EXPECT_THAT(stages, ElementsAre("input", "pruned", "functionalized"));
}

TEST(InitGraph, FetchingAFedTensorGivesWhatWasFed) {
  Module module = test::Parse(kModel);
  ASSERT_OK(InitGraph(module, {.feeds = {{"top:1"}}, .fetches = {{"top:1", "best"}}}));
  EXPECT_TRUE(test::Matches(module, R"(
    _arg_0 = _Arg() {T=int32, index=0, _debug_name='', _feed_id='top:1', _shape=<*>}
    _retval_0 = _Retval(_arg_0) {index=0, _debug_name='best', _fetch_id='top:1'}
  )"));
}

TEST(InitGraph, FollowsControlEdgesAndPinsAndFeedsBehindUnknownOps) {
  Module module = test::Parse(R"(
    x = Placeholder() {dtype=float}
    reader = Vendor()
    effect = NoOp(^x)
    init = NoOp() pinned
    y = Neg(reader:2, ^effect) {T=float}
  )");
  ASSERT_OK(InitGraph(module, {.feeds = {{"x"}, {"reader:2"}}, .fetches = {{"y"}}}));
  EXPECT_TRUE(test::Matches(module, R"(
    _arg_0 = _Arg() {T=float, index=0, _debug_name='', _feed_id='x:0', _shape=<*>}
    _arg_1 = _Arg() {T=float, index=1, _debug_name='', _feed_id='reader:2', _shape=<*>}
    effect = NoOp(^_arg_0)
    init = NoOp() pinned
    y = Neg(_arg_1, ^effect)
    _retval_0 = _Retval(y) {index=0, _fetch_id='y:0'}
  )"));
}

TEST(InitGraph, KeepsProducersThatComeAfterTheirConsumers) {
  Module module = test::Parse(R"(
    early = NoOp()
    y = Const() {value=float<>[1]}
    later = NoOp(^early)
    unused = NoOp(^later)
    last = NoOp(^later)
  )");
  Graph& graph = module.main();
  graph.AddControlEdge(*graph.Find("last"), *graph.Find("y"));
  ASSERT_OK(InitGraph(module, {.fetches = {{"y"}}}));
  EXPECT_TRUE(test::Matches(module, R"(
    early = NoOp()
    later = NoOp(^early)
    last = NoOp(^later)
    y = Const(^last) {value=float<>[1]}
    _retval_0 = _Retval(y) {index=0, _fetch_id='y:0'}
  )"));
}

TEST(InitGraph, RunsAgainOnItsOwnOutput) {
  Module module = test::Parse(kModel);
  ASSERT_OK(InitGraph(module, {.feeds = {{"x"}}, .fetches = {{"sum"}}}));
  ASSERT_OK(InitGraph(module, {.feeds = {{"_arg_0"}}, .fetches = {{"left"}}}));
  EXPECT_TRUE(test::Matches(module, R"(
    _arg_0 = _Arg() {T=float, index=0, _debug_name='', _feed_id='_arg_0:0', _shape=<?, 4>}
    left = Neg(_arg_0)
    _retval_0 = _Retval(left) {index=0, _fetch_id='left:0'}
  )"));
}

TEST(InitGraph, ArgumentsKeepOnlyTheReadersOfWhatTheyFeed) {
  Module module = test::Parse(R"(
    first = NoOp() pinned
    _arg_1 = _Arg(^first) {T=float, index=0} pinned
    _arg_0 = Placeholder() {dtype=float}
    y = Sub(_arg_1, _arg_0)
  )");
  module.main().SetDevice(*module.main().Find("_arg_0"), "/cpu:0");
  ASSERT_OK(InitGraph(module, {.feeds = {{"_arg_1"}, {"_arg_0"}}, .fetches = {{"y"}, {"_arg_0"}}}));
  EXPECT_TRUE(test::Matches(module, R"(
    first = NoOp() pinned
    _arg_0 = _Arg() {T=float, index=0, _debug_name='', _feed_id='_arg_1:0', _shape=<*>}
    _arg_1 = _Arg() {T=float, index=1, _debug_name='', _feed_id='_arg_0:0', _shape=<*>}
    y = Sub(_arg_0, _arg_1)
    _retval_0 = _Retval(y) {index=0, _fetch_id='y:0'}
    _retval_1 = _Retval(_arg_1) {index=1, _fetch_id='_arg_0:0'}
  )"));
}

TEST(InitGraph, VariablesBecomeArgumentsAfterTheFeeds) {
  constexpr std::string_view kVariables = R"(
    x = Placeholder() {dtype=float}
    a = VarHandleOp() {dtype=float, shape=<3>, shared_name='w'}
    b = VarHandleOp() {dtype=float, shape=<3>, shared_name='w'}
    write = AssignVariableOp(a, x)
    read = ReadVariableOp(b, ^write) {dtype=float}
  )";
  Module module = test::Parse(kVariables);
  Config config = {.feeds = {{"x"}}, .fetches = {{"read"}}, .variables = {{"w"}, {"b"}}};
  EXPECT_ERROR(InitGraph(module, config), "variable 'b'", "twice");
  config.variables = {{.node = "w", .type = DataType::kInt32}};
  EXPECT_ERROR(InitGraph(module, config), "holds float");
  config.variables = {{"x"}};
  EXPECT_ERROR(InitGraph(module, config), "not a VarHandleOp");
  config.variables = {{"w"}};
  ASSERT_OK(InitGraph(module, config));
  EXPECT_TRUE(test::Matches(module, R"(
    _arg_0 = _Arg() {T=float, index=0, _debug_name='', _feed_id='x:0', _shape=<*>}
    _arg_1 = _Arg() {T=resource, index=1, _debug_name='w', _handle_dtypes=[float], _handle_shapes=[<3>], _is_read_only=false}
    write = AssignVariableOp(_arg_1, _arg_0)
    read = ReadVariableOp(_arg_1, ^write) {dtype=float}
    _retval_0 = _Retval(read) {index=0, _fetch_id='read:0'}
  )"));
}

TEST(InitGraph, AnonymousVariablesStayApart) {
  Module module = test::Parse(R"(
    a = VarHandleOp() {dtype=float, shape=<>, shared_name='cd2c89b7-88b7-44c8-ad83-06c2a9158347'}
    b = VarHandleOp() {dtype=float, shape=<>, shared_name='cd2c89b7-88b7-44c8-ad83-06c2a9158347'}
    read_a = ReadVariableOp(a) {dtype=float}
    read_b = ReadVariableOp(b) {dtype=float}
  )");
  ASSERT_OK(InitGraph(module, {.fetches = {{"read_a"}, {"read_b"}}, .variables = {{"a"}}}));
  EXPECT_EQ(module.main().Find("read_a")->input(0).node->name(), "_arg_0");
  EXPECT_EQ(module.main().Find("read_b")->input(0).node->name(), "b");
}

TEST(InitGraph, RefusesABadConfigAndChangesNothing) {
  const std::pair<Config, std::string_view> cases[] = {
      {{}, "no fetch"},
      {{.feeds = {{"x"}}}, "no fetch"},
      {{.feeds = {{""}}, .fetches = {{"sum"}}}, "node name is empty"},
      {{.fetches = {{":0"}}}, "node name is empty"},
      {{.feeds = {{"x:-1"}}, .fetches = {{"sum"}}}, "feed 'x:-1'"},
      {{.fetches = {{"sum:-1"}}}, "fetch 'sum:-1'"},
      {{.fetches = {{"top:7"}}}, "no output 7"},
      {{.fetches = {{"rigth"}}}, "did you mean 'right'"},
      {{.feeds = {{"x"}, {"x:0"}}, .fetches = {{"sum"}}}, "'x:0' is fed twice"},
      {{.feeds = {{"x"}}, .fetches = {{"sum"}, {"sum:0"}}}, "'sum:0' is fetched twice"},
      {{.feeds = {{.tensor = "x", .name = "a"}, {.tensor = "k", .name = "a"}},
        .fetches = {{"sum"}}},
       "feed name 'a' is used twice"},
      {{.feeds = {{.tensor = "x", .name = "a_data"}, {.tensor = "k", .name = "a"}},
        .fetches = {{"sum"}}},
       "clash"},
      {{.fetches = {{"left", "a"}, {"right", "a"}}}, "fetch name 'a' is used twice"},
      {{.fetches = {{"left", "a"}, {"right", "a_data"}}}, "clash"},
      {{.feeds = {{.tensor = "x", .type = DataType::kUInt8}}, .fetches = {{"sum"}}},
       "given as uint8, but the tensor is float"},
      {{.feeds = {{.tensor = "x", .shape = {-2}}}, .fetches = {{"sum"}}}, "below -1"},
      {{.feeds = {{"x"}}, .fetches = {{"top"}}},
       "need node 'k' (Placeholder), which nothing feeds"},
      {{.feeds = {{"x"}}, .fetches = {{"mystery:3"}}}, "until the op 'Vendor' is declared"},
      {{.feeds = {{"mystery"}}, .fetches = {{"mystery"}}}, "it needs a type"},
  };
  for (const auto& [config, message] : cases) {
    Module module = test::Parse(kModel);
    const uint64_t edits = module.edit_count();
    EXPECT_ERROR(InitGraph(module, config), message);
    EXPECT_EQ(module.edit_count(), edits) << message;
  }
}

TEST(InitGraph, AnAssignmentNeedsItsVariable) {
  Module module = test::Parse(R"(
    frozen = Const() {value=float<>[1]}
    v = VariableV2() {dtype=float, shape=<>}
    leftover = Assign(frozen, frozen)
    assign = Assign(v, frozen)
  )");
  EXPECT_ERROR(InitGraph(module, {.fetches = {{"leftover"}}}), "'leftover'",
               "'frozen:0' is not one");
  EXPECT_ERROR(InitGraph(module, {.feeds = {{"v"}}, .fetches = {{"assign"}}}), "'v:0' is fed");
  EXPECT_OK(InitGraph(module, {.fetches = {{"assign"}}}));
}

TEST(InitGraph, WhatIsComputedFromAFeedInsideALoopNeedsNoEnter) {
  constexpr std::string_view kLoop = R"(
    x = Placeholder() {dtype=int32, shape=<>}
    start = Enter(x) {frame_name='f'}
    i = Merge(start, next)
    negated = Neg(i)
    more = Less(negated, i)
    cond = LoopCond(more)
    turn = Switch(i, cond)
    step = Identity(turn:1)
    square = Square(step)
    change = Neg(square)
    sum = AddV2(step, change)
    next = NextIteration(sum)
    out = Exit(turn)
  )";
  Module module = test::Parse(kLoop);
  const Config config = {.feeds = {{"x"}, {"square"}}, .fetches = {{"out"}}};
  ASSERT_OK(InitGraph(module, config));
  EXPECT_FALSE(module.main().has_v1_control_flow());
  EXPECT_EQ(Print(*module.main().Find("change")), "change = Neg(_arg_1)");

  Module pruned = test::Parse(kLoop);
  ASSERT_OK(Prune(pruned, config));
  EXPECT_OK(InitGraph(pruned, config));
}

TEST(Prune, FeedsBecomePlaceholdersUnderTheirOwnNamesWherePossible) {
  Module module = test::Parse(kModel);
  ASSERT_OK_AND_ASSIGN(
      const std::vector<std::string> names,
      Prune(module, {.feeds = {{.tensor = "left", .shape = {2, 4}}, {"x"}, {"top:1"}},
                     .fetches = {{"sum"}}}));
  EXPECT_THAT(names, ElementsAre("left", "x", "top_fed_1"));
  EXPECT_TRUE(test::Matches(module, R"(
    x = Placeholder() {dtype=float, shape=<?, 4>} pinned
    left = Placeholder() {dtype=float, shape=<2, 4>} pinned
    top_fed_1 = Placeholder() {dtype=int32} pinned
    right = Abs(x)
    sum = AddV2(left, right) pinned
  )"));
}

TEST(Prune, DropsHintsThatTensorFlowWouldRefuse) {
  Module module = test::Parse(R"(
    x = Placeholder() {dtype=float, shape=<1, 4>}
    gone = NoOp()
    y = Neg(x) {_class=['loc:@gone', 'loc:@x'], _output_shapes=[<1, 4>]}
  )");
  ASSERT_OK(Prune(module, {.feeds = {{.tensor = "x", .shape = {8, 4}}}, .fetches = {{"y"}}}));
  EXPECT_EQ(Print(*module.main().Find("y")), "y = Neg(x) {_class=['loc:@x']} pinned");
}

}  // namespace
}  // namespace graft
