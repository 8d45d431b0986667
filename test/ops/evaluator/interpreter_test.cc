// Other tests trust the interpreter, so it has tests of its own.
#include "helpers/interpreter.h"

#include <set>

#include "helpers/expect.h"

namespace graft {
namespace {

using test::Interpret;

// Counts up to `n`, adding `step` each turn, but only if `go`.
constexpr std::string_view kGuardedLoop = R"(
  n = _Arg() {T=int32, index=0}
  go = _Arg() {T=bool, index=1}
  step = Const() {value=int32<>[3]}
  guard = Switch(step, go)
  start = Enter(guard:1) {frame_name='loop'}
  limit = Enter(n) {frame_name='loop', is_constant=true}
  stride = Enter(step) {frame_name='loop', is_constant=true}
  i = Merge(start, next)
  less = Less(i, limit)
  cond = LoopCond(less)
  turn = Switch(i, cond)
  sum = AddV2(turn:1, stride)
  next = NextIteration(sum)
  exit = Exit(turn)
  both = Merge(guard, exit)
  value = _Retval(both) {index=0}
  which = _Retval(both:1) {index=1}
)";

TEST(InterpreterTest, RunsV1LoopsAndDeadOnes) {
  const Module module = test::Parse(kGuardedLoop);
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const bool go = seed % 2 == 1;
    ASSERT_OK_AND_ASSIGN(
        const test::RunResult result,
        Interpret(module.main(),
                  {.arguments = {Tensor::Scalar(10), Tensor::Scalar(go)}, .seed = seed}));
    EXPECT_THAT(result.values,
                testing::ElementsAre(Tensor::Scalar(go ? 12 : 3), Tensor::Scalar(go ? 1 : 0)));
  }
}

TEST(InterpreterTest, RefusesDeadResultsAndEndlessLoops) {
  const Module module = test::Parse(kGuardedLoop);
  const Tensor far = Tensor::Scalar(1 << 30);
  EXPECT_ERROR(
      Interpret(module.main(), {.arguments = {far, Tensor::Scalar(false)}, .fetches = {"exit"}}),
      "'exit'", "dead");
  EXPECT_ERROR(
      Interpret(module.main(), {.arguments = {far, Tensor::Scalar(true)}, .max_steps = 100}),
      "does not end");
}

TEST(InterpreterTest, RunsFunctionsAndRecordsWrites) {
  const Module module = test::Parse(R"(
    func more(i: int32, v: resource) {
      three = Const() {value=int32<>[3]}
      less = Less(i, three)
      return less
    }
    func bump(i: int32, v: resource) {
      one = Const() {value=int32<>[1]}
      next = AddV2(i, one)
      add = AssignAddVariableOp(v, next)
      return next, v, ^add
    }
    i = Placeholder() {dtype=int32}
    v = VarHandleOp() {dtype=int32, shape=<>}
    loop = While(i, v) {cond=@more, body=@bump}
    read = ReadVariableOp(loop:1) {dtype=int32}
  )");
  ASSERT_OK_AND_ASSIGN(const test::RunResult result,
                       Interpret(module.main(), {.feeds = {{"i", Tensor::Scalar(1)}},
                                                 .fetches = {"read"},
                                                 .variables = {{"v", Tensor::Scalar(10)}}}));
  EXPECT_THAT(result.values, testing::ElementsAre(Tensor::Scalar(15)));
  EXPECT_THAT(result.writes.at("v"), testing::ElementsAre(Tensor::Scalar(12), Tensor::Scalar(15)));
}

TEST(InterpreterTest, SeedsExposeARace) {
  const Module module = test::Parse(R"(
    v = VarHandleOp() {dtype=int32, shape=<>}
    one = Const() {value=int32<>[1]}
    write = AssignVariableOp(v, one) pinned
    read = ReadVariableOp(v) {dtype=int32}
  )");
  std::set<int64_t> seen;
  for (uint32_t seed = 0; seed < 20; ++seed) {
    ASSERT_OK_AND_ASSIGN(
        const test::RunResult result,
        Interpret(module.main(),
                  {.fetches = {"read"}, .variables = {{"v", Tensor::Scalar(0)}}, .seed = seed}));
    seen.insert(result.values[0].GetInteger(0));
  }
  EXPECT_THAT(seen, testing::ElementsAre(0, 1));
}

}  // namespace
}  // namespace graft
