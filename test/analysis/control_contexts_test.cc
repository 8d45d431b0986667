#include "graft/analysis/control_contexts.h"

#include "graft/ir/builder.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using Kind = ControlContext::Kind;

class Analysed {
 public:
  explicit Analysed(std::string_view text)
      : module_(
            test::Parse(Cat("x = Placeholder() {dtype=int32}\n", "p = Placeholder() {dtype=bool}\n",
                            "q = Placeholder() {dtype=bool}\n", text))),
        contexts_(module_.main()) {}

  const ControlContexts* operator->() const { return &contexts_; }
  ContextId Of(std::string_view name) const { return contexts_.of(*module_.main().Find(name)); }
  const ControlContext& operator[](std::string_view name) const { return contexts_[Of(name)]; }

 private:
  Module module_;
  ControlContexts contexts_;
};

TEST(ControlContexts, PlainGraphIsTrivial) {
  const Analysed graph("y = Neg(x)");
  EXPECT_TRUE(graph->is_trivial());
  EXPECT_EQ(graph.Of("y"), kRootContext);
}

TEST(ControlContexts, SwitchesOnOnePredicateShareArms) {
  const Analysed graph(R"(
    id = Identity(p)
    s = Switch(x, id)
    gate = Switch(p, p)
    pivot = Identity(gate:1)
    one = Const(^pivot) {value=int32<>[1]}
    yes = AddV2(s:1, one)
    no = AddV2(s, x)
    m = Merge(yes, no)
    waits = NoOp(^s)
    trigger = ControlTrigger(^yes, ^no))");
  EXPECT_EQ(graph.Of("one"), graph.Of("yes"));
  EXPECT_EQ(graph.Of("no") + 1, graph.Of("yes"));
  EXPECT_EQ(graph["yes"].kind, Kind::kArm);
  EXPECT_EQ(graph["yes"].port, 1);
  EXPECT_EQ(graph["yes"].predicate.node->name(), "p");
  for (const char* name : {"s", "m", "waits", "trigger"}) EXPECT_EQ(graph.Of(name), kRootContext);
}

TEST(ControlContexts, LoopLiesInTheDeepestContextOfItsEnters) {
  const Analysed graph(R"(
    s = Switch(x, p)
    inside = Identity(s:1)
    limit = Enter(inside) {frame_name='f', is_constant=true}
    start = Enter(x) {frame_name='f'}
    i = Merge(start, next)
    less = Less(i, limit)
    more = LoopCond(less)
    turn = Switch(i, more)
    step = AddV2(turn:1, limit)
    next = NextIteration(step)
    exit = Exit(turn))");
  const ControlContext& frame = graph["start"];
  EXPECT_EQ(frame.kind, Kind::kFrame);
  EXPECT_EQ(frame.frame_name, "f");
  EXPECT_EQ(frame.parent, graph.Of("inside"));
  EXPECT_EQ(frame.enters.size(), 2);
  EXPECT_EQ(frame.exits.size(), 1);
  EXPECT_EQ(frame.next_iterations.size(), 1);
  EXPECT_EQ(graph.Of("less"), graph.Of("start"));
  EXPECT_EQ(graph["step"].frame, graph.Of("start"));
  EXPECT_TRUE(graph->IsLoopArm(graph.Of("step")));
  EXPECT_FALSE(graph->IsLoopArm(graph.Of("inside")));
  EXPECT_EQ(graph.Of("exit"), graph.Of("inside"));
}

TEST(ControlContexts, SwitchOnADecidedPredicateOpensNothing) {
  const Analysed graph(R"(
    s = Switch(x, p)
    again = Switch(s:1, p)
    always = Neg(again:1)
    never = Neg(again))");
  EXPECT_EQ(graph.Of("always"), graph.Of("again"));
  EXPECT_EQ(graph["never"].parent, graph.Of("again"));
}

TEST(ControlContexts, WhatDoesNotNestIsIrregular) {
  const Analysed graph(R"(
    s = Switch(x, p)
    t = Switch(x, q)
    both = AddV2(s:1, t:1)
    either = Merge(s:1, t:1)
    never = AddV2(s, s:1)
    stray = Exit(x))");
  for (const char* name : {"both", "either", "never", "stray"}) {
    EXPECT_EQ(graph[name].kind, Kind::kIrregular) << name;
    EXPECT_EQ(graph[name].cause->name(), name);
  }
  EXPECT_EQ(graph["either"].parent, kRootContext);
}

TEST(ControlContexts, EnclosesAgreesWithDepthInADeepNest) {
  Module module;
  Builder builder(module.main());
  std::vector<Output> values = {builder.Placeholder("x", DataType::kInt32)};
  for (int depth = 0; depth < 100; ++depth) {
    const Output predicate = builder.Placeholder("p", DataType::kBool);
    values.push_back(builder.Add("s", Op::kSwitch, {values.back(), predicate}));
  }
  const ControlContexts contexts(module.main());
  for (size_t i = 1; i < values.size(); ++i) {
    for (size_t j = 0; j < values.size(); ++j) {
      ASSERT_EQ(contexts.Encloses(contexts.of(values[i]), contexts.of(values[j])), i <= j);
      ASSERT_FALSE(contexts.Encloses(contexts.of(values[i]) + 1, contexts.of(values[j])));
    }
  }
}

}  // namespace
}  // namespace graft
