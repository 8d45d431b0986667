#include <string>

#include "passes/fold_constants/expect_folded.h"

namespace graft::test {
namespace {

TEST(FoldBranchesTest, TakesNestedBranchesAndDropsTheOthers) {
  Module module = Parse(R"(
    func negate(x: int32) {
      y = Neg(x)
      return y
    }
    func square(x: int32) {
      y = Square(x)
      return y
    }
    func choose(x: int32) {
      y = StatelessCase(x, x) {Tout=[int32], branches=[@negate, @square]}
      return y
    }
    no = Const() {value=bool<>[false]}
    seven = Const() {value=int32<>[7]}
    result = StatelessIf(no, seven) {Tout=[int32], then_branch=@negate, else_branch=@choose} pinned
  )");
  ASSERT_OK_AND_ASSIGN(const FoldConstantsResult result, FoldConstants(module));
  EXPECT_EQ(result.num_branches, 2);
  EXPECT_TRUE(Matches(module, "result = Const() {value=int32<>[49]} pinned"));
}

constexpr std::string_view kCond = R"(
  x = Placeholder() {dtype=float}
  training = Const() {value=bool<>[false]}
  switch = Switch(x, training)
  dropped = Square(switch:1)
  kept = Neg(switch)
)";

TEST(FoldBranchesTest, RemovesADeadArm) {
  ExpectFolded(Cat(kCond, "merge = Merge(dropped, kept)"), R"(
    x = Placeholder() {dtype=float}
    kept = Neg(x)
    merge = Identity(kept)
  )");
}

TEST(FoldBranchesTest, APinnedMergeKeepsBothPorts) {
  ExpectFolded(Cat(kCond, "merge = Merge(dropped, kept) pinned"), R"(
    x = Placeholder() {dtype=float}
    kept = Neg(x)
    merge/value_index = Const() {value=int32<>[1]}
    merge = IdentityN(kept, merge/value_index) pinned
  )");
}

TEST(FoldBranchesTest, ADeadResultStaysDead) {
  ExpectFolded(Cat(kCond, "result = Abs(dropped) pinned"), R"(
    x = Placeholder() {dtype=float}
    training = Const() {value=bool<>[false]}
    switch = Switch(x, training)
    dropped = Square(switch:1)
    kept = Neg(x)
    result = Abs(dropped) pinned
  )");
}

TEST(FoldBranchesTest, RemovesALoopInADeadArm) {
  ExpectFolded(R"(
    x = Placeholder() {dtype=int32}
    no = Const() {value=bool<>[false]}
    guard = Switch(x, no)
    start = Enter(guard:1) {frame_name='loop'}
    i = Merge(start, next)
    limit = Enter(guard:1) {frame_name='loop', is_constant=true}
    less = Less(i, limit)
    cond = LoopCond(less)
    turn = Switch(i, cond)
    sum = AddV2(turn:1, limit)
    next = NextIteration(sum)
    exit = Exit(turn)
    merge = Merge(guard, exit)
  )",
               R"(
    x = Placeholder() {dtype=int32}
    merge = Identity(x)
  )");
}

TEST(FoldBranchesTest, AValueKnownOnAnArmStaysOnIt) {
  ExpectFolded(R"(
    x = Placeholder() {dtype=float, shape=<5>}
    p = Placeholder() {dtype=bool, shape=<>}
    switch = Switch(x, p)
    size = Size(switch:1)
  )",
               R"(
    x = Placeholder() {dtype=float, shape=<5>}
    p = Placeholder() {dtype=bool, shape=<>}
    switch = Switch(x, p)
    switch/pivot = Identity(switch:1)
    size = Const(^switch/pivot) {value=int32<>[5]}
  )");
}

TEST(FoldBranchesTest, AWriteThatOnlyTheDeadArmNeedsStillRuns) {
  ExpectNotFolded(R"(
    x = Placeholder() {dtype=float}
    v = VarHandleOp() {dtype=float, shape=<*>}
    write = AssignVariableOp(v, x)
    after = Identity(x, ^write)
    no = Const() {value=bool<>[false]}
    switch = Switch(after, no)
    merge = Merge(x, switch:1)
  )");
}

}  // namespace
}  // namespace graft::test
