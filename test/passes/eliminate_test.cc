#include "graft/passes/eliminate.h"

#include "graft/ir/calls.h"
#include "helpers/expect.h"
#include "helpers/nest_property.h"

namespace graft::test {
namespace {

TEST(CommonSubexpressionsTest, MergesChainsConstantsAndSwappedOperands) {
  Module module = Parse(R"(
    x = Placeholder() {dtype=float}
    a = Const() {value=float<>[2]}
    b = Const() {value=float<>[2]}
    xa = Mul(x, a)
    bx = Mul(b, x)
    wait = NoOp(^bx)
    y = Sub(xa, bx, ^wait)
  )");
  EXPECT_EQ(EliminateCommonSubexpressions(module.main()).value_or(-1), 2);
  EXPECT_TRUE(Matches(module, R"(
    x = Placeholder() {dtype=float}
    a = Const() {value=float<>[2]}
    xa = Mul(x, a)
    wait = NoOp(^xa)
    y = Sub(xa, xa, ^wait)
  )"));
}

TEST(CommonSubexpressionsTest, KeepsWhatOnlyLooksAlike) {
  const std::string_view pairs[][2] = {
      {"Placeholder() {dtype=float}", "Placeholder() {dtype=float}"},
      {"PlaceholderWithDefault(x) {shape=<*>}", "PlaceholderWithDefault(x) {shape=<*>}"},
      {"RandomUniform(n) {dtype=float}", "RandomUniform(n) {dtype=float}"},
      {"PartitionedCall(n) {Tout=[float], f=@roll}", "PartitionedCall(n) {Tout=[float], f=@roll}"},
      {"Identity(ref)", "Identity(ref)"},
      {"Const() {value=float<>[0]}", "Const() {value=float<>[-0.0]}"},
      {"Sub(x, ref2)", "Sub(ref2, x)"},
      {"Neg(x)", "Neg(x, ^n)"},
      {"Neg(x)", "Neg(x) on '/device:GPU:0'"},
      {"Neg(x)", "Neg(x) pinned"},
      {"Neg(x) pinned", "Neg(x)"},
      {"Enter(x) {frame_name='f'}", "Enter(x) {frame_name='f'}"},
  };
  for (const auto& [a, b] : pairs) {
    Module module = Parse(Cat(R"(
      func roll(n: int32) {
        r = RandomUniform(n) {dtype=float}
        return r
      }
      x = Placeholder() {dtype=float}
      n = Placeholder() {dtype=int32}
      ref = VariableV2() {dtype=float, shape=<>}
      ref2 = Abs(x)
    )",
                              "a = ", a, "\nb = ", b, "\ny = Pack(a, b)"));
    EXPECT_EQ(EliminateCommonSubexpressions(module.main()).value_or(-1), 0) << b;
  }
}

TEST(CommonSubexpressionsTest, KeepsResultsThatMayBeFetched) {
  Module module = Parse("x = Placeholder() {dtype=float}\n a = Neg(x)\n b = Neg(x)");
  EXPECT_EQ(EliminateCommonSubexpressions(module.main()).value_or(-1), 0);
  EXPECT_EQ(EliminateDeadNodes(module.main()).value_or(-1), 0);
}

TEST(DeadNodesTest, KeepsInputsEffectsAndWhatResultsWaitFor) {
  constexpr std::string_view kLive = R"(
    x = Placeholder() {dtype=float}
    unused = Placeholder() {dtype=float}
    v = VarHandleOp() {dtype=float, shape=<*>}
    written = Square(x)
    write = AssignVariableOp(v, written)
    awaited = Abs(x)
    y = Neg(x, ^awaited) pinned
  )";
  Module module = Parse(Cat(kLive, "dead = Exp(y)\n deader = Log(dead, ^write)"));
  EXPECT_EQ(EliminateDeadNodes(module.main()).value_or(-1), 2);
  EXPECT_TRUE(Matches(module, kLive));
}

TEST(EliminateTest, ResultsAndWritesStayTheSame) {
  int64_t num_merged = 0;
  int64_t num_dead = 0;
  ExpectPassKeepsRandomNests(30, [&](Module& module) -> absl::Status {
    GRAFT_ASSIGN_OR_RETURN(const std::vector<Graph*> graphs, EditableGraphsCalleesFirst(module));
    for (Graph* graph : graphs) {
      num_merged += EliminateCommonSubexpressions(*graph).value();
      num_dead += EliminateDeadNodes(*graph).value();
    }
    return absl::OkStatus();
  });
  EXPECT_GT(num_merged, 30);
  EXPECT_GT(num_dead, 30);
}

}  // namespace
}  // namespace graft::test
