#include "graft/passes/rearrange_arguments.h"

#include <algorithm>

#include "graft/ir/calls.h"
#include "graft/ir/traversal.h"
#include "graft/ir/verifier.h"
#include "graft/passes/functionalize.h"
#include "helpers/expect.h"
#include "helpers/nest_property.h"

namespace graft {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kInputs = R"(
  v = VarHandleOp() {dtype=float, shape=<>}
  w = VarHandleOp() {dtype=float, shape=<>}
  p = Placeholder() {dtype=bool}
)";

constexpr std::string_view kLoopFunctions = R"(
  func test(r: resource, b: bool) {
    return b
  }
  func turn(r: resource, b: bool) with {_input_shapes=[<>, <1>]} {
    same = Identity(r)
    flipped = LogicalNot(b)
    return same, flipped
  }
)";

constexpr std::string_view kLoop = R"(
  loop = While(v, p) {cond=@test, body=@turn, output_shapes=[<>, <1>], _read_only_resource_inputs=[0]}
  read = ReadVariableOp(loop) {dtype=float}
  flag = Identity(loop:1)
)";

constexpr std::string_view kChoices = R"(
  func first(r: resource, b: bool, s: resource) {
    return r, b
  }
  func second(r: resource, b: bool, s: resource) {
    return s, b
  }
  func via_call(r: resource, b: bool, s: resource) {
    call = first(r, b, s)
    return call, b
  }
)";

TEST(RearrangeArguments, WhileKeepsItsResourceResults) {
  Module module = test::Parse(Cat(kLoopFunctions, kInputs, kLoop));
  ASSERT_OK_AND_ASSIGN(const RearrangeResult result, RearrangeFunctionArguments(module));
  EXPECT_EQ(result.num_rearranged_nodes, 1);
  EXPECT_TRUE(test::Matches(module, Cat(R"(
    func test_rearranged(b: bool, r: resource) {
      return b
    }
    func turn_rearranged(b: bool, r: resource) with {_input_shapes=[<1>, <>]} {
      same = Identity(r)
      flipped = LogicalNot(b)
      return flipped, same
    })",
                                        kInputs, R"(
    loop = While(p, v) {cond=@test_rearranged, body=@turn_rearranged, output_shapes=[<1>, <>], _read_only_resource_inputs=[1]}
    loop/resource_0 = Identity(v, ^loop)
    read = ReadVariableOp(loop/resource_0) {dtype=float}
    flag = Identity(loop))")));
}

TEST(RearrangeArguments, LikeLoopsEachKeepTheirOwnOperandsAndReaders) {
  Module module = test::Parse(Cat(kLoopFunctions, kInputs, R"(
    one = While(v, p) {cond=@test, body=@turn}
    two = While(w, one:1) {cond=@test, body=@turn}
    read = ReadVariableOp(two) {dtype=float})"));
  ASSERT_OK_AND_ASSIGN(const RearrangeResult result, RearrangeFunctionArguments(module));
  EXPECT_EQ(result.num_rearranged_nodes, 2);
  EXPECT_OK(Verify(module));
  const Graph& graph = module.main();
  EXPECT_EQ(graph.Find("one")->input(1), graph.Find("v")->output());
  EXPECT_EQ(graph.Find("two")->input(0), graph.Find("one")->output());
  EXPECT_EQ(SkipIdentities(graph.Find("read")->input(0)), graph.Find("w")->output());
}

TEST(RearrangeArguments, XlaFormDropsThemFromTheBody) {
  Module module = test::Parse(Cat(kLoopFunctions, kInputs, kLoop));
  ASSERT_OK(RearrangeFunctionArguments(module, {.xla_form = true}));
  ASSERT_OK(Verify(module));
  EXPECT_EQ(module.FindFunction("turn_rearranged")->signature().outputs.size(), 1);
  EXPECT_EQ(module.main().Find("loop")->num_outputs(), 2);
  const uint64_t edit_count = module.edit_count();
  ASSERT_OK(RearrangeFunctionArguments(module, {.xla_form = true}));
  EXPECT_EQ(module.edit_count(), edit_count);
}

TEST(RearrangeArguments, PinnedNodeKeepsItsPorts) {
  Module module = test::Parse(
      Cat(kLoopFunctions, kInputs, "loop = StatelessWhile(v, p) {cond=@test, body=@turn} pinned"));
  ASSERT_OK(RearrangeFunctionArguments(module));
  EXPECT_EQ(Print(*module.main().Find("loop")),
            "loop = IdentityN(loop/resource_0, loop/rearranged, ^loop/rearranged) pinned");
}

TEST(RearrangeArguments, IfLosesAResourceResultButNotTheEffectBehindIt) {
  Module module = test::Parse(Cat(R"(
    func clear(r: resource, b: bool) {
      destroy = DestroyResourceOp(r)
      after = Identity(r, ^destroy)
      same = Identity(after)
      return same, b
    })",
                                  kInputs, R"(
    a = If(p, v, p) {Tout=[resource, bool], then_branch=@clear, else_branch=@clear, _output_shapes=[<>, <1>]}
    b = If(a:1, w, p) {Tout=[resource, bool], then_branch=@clear, else_branch=@clear}
    read = ReadVariableOp(b) {dtype=float})"));
  ASSERT_OK(RearrangeFunctionArguments(module));
  EXPECT_TRUE(test::Matches(module, Cat(R"(
    func clear_rearranged(b: bool, r: resource) {
      destroy = DestroyResourceOp(r)
      after = Identity(r, ^destroy)
      return b, ^after
    })",
                                        kInputs, R"(
    a = If(p, p, v) {Tout=[bool], then_branch=@clear_rearranged, else_branch=@clear_rearranged, _output_shapes=[<1>]}
    b = If(a, p, w) {Tout=[bool], then_branch=@clear_rearranged, else_branch=@clear_rearranged}
    b/resource_0 = Identity(w, ^b)
    read = ReadVariableOp(b/resource_0) {dtype=float})")));
}

TEST(RearrangeArguments, CaseSeesAResourceThroughACall) {
  Module module = test::Parse(Cat(kChoices, kInputs, R"(
    i = Placeholder() {dtype=int32}
    pick = Case(i, v, p, w) {Tout=[resource, bool], branches=[@first, @via_call]}
    read = ReadVariableOp(pick) {dtype=float})"));
  const uint64_t edit_count = module.edit_count();
  ASSERT_OK(RearrangeFunctionArguments(module, {.skip_case = true}));
  EXPECT_EQ(module.edit_count(), edit_count);
  ASSERT_OK(RearrangeFunctionArguments(module));
  ASSERT_OK(Verify(module));
  EXPECT_THAT(Print(module.main()), HasSubstr("pick = Case(i, p, v, w) {Tout=[bool],"));
  EXPECT_THAT(Print(module.main()), HasSubstr("pick/resource_0 = Identity(v, ^pick)"));
}

TEST(RearrangeArguments, ResourceThatVariesStaysAResultOrIsRefused) {
  const std::string branches = Cat(kChoices, kInputs, R"(
    node = If(p, v, p, w) {Tout=[resource, bool], then_branch=@first, else_branch=@second}
    read = ReadVariableOp(node) {dtype=float})");
  const std::string swaps = Cat(R"(
    func test(r: resource, b: bool, s: resource) {
      return b
    }
    func swap(r: resource, b: bool, s: resource) {
      return s, b, r
    })",
                                kInputs, R"(
    node = While(v, p, w) {cond=@test, body=@swap}
    read = ReadVariableOp(node) {dtype=float})");
  for (const std::string& text : {branches, swaps}) {
    Module module = test::Parse(text);
    const uint64_t edit_count = module.edit_count();
    EXPECT_ERROR(RearrangeFunctionArguments(module, {.xla_form = true}), "'node'", "result 0");
    EXPECT_EQ(module.edit_count(), edit_count);
    ASSERT_OK(RearrangeFunctionArguments(module));
    ASSERT_OK(Verify(module));
    EXPECT_THAT(Print(module.main()), HasSubstr("read = ReadVariableOp(node:1)"));
  }
}

TEST(RearrangeArguments, InlinesOnlyStatefulCallsAndReachesNestedBodies) {
  Module module = test::Parse(Cat(kLoopFunctions, "func looping(v: resource, p: bool) {", kLoop, R"(
      return flag
    }
    func wrapper(v: resource, p: bool) {
      inner = StatefulPartitionedCall(v, p) {Tout=[bool], f=@looping}
      return inner
    })",
                                  kInputs, R"(
    a = StatefulPartitionedCall(v, p) {Tout=[bool], f=@wrapper}
    b = PartitionedCall(v, p) {Tout=[bool], f=@looping})"));
  ASSERT_OK_AND_ASSIGN(const RearrangeResult result, RearrangeFunctionArguments(module));
  ASSERT_OK(Verify(module));
  EXPECT_EQ(result.num_inlined_calls, 2);
  EXPECT_EQ(result.num_rearranged_nodes, 2);
  EXPECT_EQ(module.main().Find("b")->op(), Op::kPartitionedCall);
  EXPECT_EQ(module.functions().size(), 3);
}

absl::Status RearrangeWholly(Module& module) {
  GRAFT_RETURN_IF_ERROR(RearrangeFunctionArguments(module).status());
  GRAFT_ASSIGN_OR_RETURN(const std::vector<const Graph*> graphs, GraphsCalleesFirst(module.main()));
  const auto is_resource = [](DataType type) { return type == DataType::kResource; };
  for (const Graph* graph : graphs) {
    for (const Node& node : graph->nodes()) {
      if (!IsIf(node.op()) && !IsWhile(node.op())) continue;
      EXPECT_TRUE(std::ranges::is_sorted(node.operation().input_types(), {}, is_resource));
      EXPECT_TRUE(std::ranges::is_sorted(node.operation().output_types(), {}, is_resource));
    }
  }
  return absl::OkStatus();
}

TEST(RearrangeArguments, KeepsRandomNests) {
  test::ExpectPassKeepsRandomNests(40, RearrangeWholly);
}

TEST(RearrangeArguments, KeepsRandomNestsBetweenFunctionalizations) {
  test::ExpectPassKeepsRandomNests(40, [](Module& module) {
    GRAFT_RETURN_IF_ERROR(RearrangeFunctionArguments(module).status());
    GRAFT_RETURN_IF_ERROR(Functionalize(module).status());
    return RearrangeWholly(module);
  });
}

}  // namespace
}  // namespace graft
