#include "graft/passes/inline.h"

#include <memory>
#include <utility>

#include "graft/ir/builder.h"
#include "graft/ir/calls.h"
#include "helpers/expect.h"
#include "helpers/nest_property.h"

namespace graft {
namespace {

constexpr std::string_view kNested = R"(
  func inner(a: float) {
    two = Const() {value=float<>[2]}
    product = Mul(a, two) {_class=['loc:@a']}
    return product
  }
  func outer(a: float) {
    call = inner(a)
    return call, a
  }
  x = Placeholder() {dtype=float}
)";

constexpr std::string_view kBump = R"(
  func bump(v: resource, a: float) {
    add = AssignAddVariableOp(v, a)
    return a, ^add
  }
  v = VarHandleOp() {dtype=float, shape=<>}
  x = Placeholder() {dtype=float}
)";

void ExpectInlinedAs(std::string_view text, std::string_view expected,
                     const InlineOptions& options = {}) {
  Module module = test::Parse(text);
  ASSERT_OK(InlineCalls(module, options));
  EXPECT_TRUE(test::Matches(module, expected));
}

// Functions nested `depth` deep, each calling the next `width` times.
Module Tower(int depth, int width) {
  Module module;
  for (int level = 0; level < depth; ++level) {
    std::unique_ptr<Graph> body = module.NewGraph();
    Builder builder(*body);
    Output value = builder.Add("neg", Op::kNeg, {builder.Argument("a", DataType::kFloat, 0)});
    for (int i = 0; level > 0 && i < width; ++i) {
      value = builder.Add("call", Cat('f', level - 1), {value});
    }
    builder.Result("result", value, 0);
    EXPECT_OK(module.AddFunction(Cat('f', level), std::move(body)));
  }
  Builder builder(module.main());
  builder.Add("top", Cat('f', depth - 1), {builder.Placeholder("x", DataType::kFloat)});
  return module;
}

TEST(Inline, OpensNestedCallsAndKeepsTheCallFetchable) {
  ExpectInlinedAs(Cat(kNested, R"(
    y = PartitionedCall(x) {Tout=[float, float], f=@outer} on '/cpu:0' pinned
    z = Neg(y:1))"),
                  R"(
    x = Placeholder() {dtype=float}
    y/call/two = Const() {value=float<>[2]} on '/cpu:0'
    y/call/product = Mul(x, y/call/two) on '/cpu:0'
    y = IdentityN(y/call/product, x) on '/cpu:0' pinned
    z = Neg(y:1))");
}

TEST(Inline, ControlInputReachesNestedConstants) {
  ExpectInlinedAs(Cat(kNested, "first = NoOp()\n y = outer(x, ^first)"), R"(
    x = Placeholder() {dtype=float}
    first = NoOp()
    y/inputs = IdentityN(x, ^first)
    y/call/two = Const(^y/inputs) {value=float<>[2]}
    y/call/product = Mul(y/inputs, y/call/two)
    y = IdentityN(y/call/product, y/inputs))");
}

TEST(Inline, ReadersAndWaitersFollowAnUnusedControlResult) {
  ExpectInlinedAs(Cat(kBump, "y = bump(v, x)\n z = Neg(y)\n done = NoOp(^y)"), R"(
    v = VarHandleOp() {dtype=float, shape=<>}
    x = Placeholder() {dtype=float}
    y/add = AssignAddVariableOp(v, x)
    y = IdentityN(x, ^y/add)
    z = Neg(y)
    done = NoOp(^y))");
}

TEST(Inline, CallWithoutResultsStaysTargetable) {
  ExpectInlinedAs(R"(
    func reset(v: resource) {
      destroy = DestroyResourceOp(v)
      return
    }
    v = VarHandleOp() {dtype=float, shape=<>}
    y = reset(v) pinned)",
                  R"(
    v = VarHandleOp() {dtype=float, shape=<>}
    y/destroy = DestroyResourceOp(v)
    y = NoOp(^y/destroy) pinned)");
}

TEST(Inline, IgnoredOperandKeepsItsEffect) {
  ExpectInlinedAs(R"(
    func first(a: float, b: float) {
      return a
    }
    x = Placeholder() {dtype=float}
    checked = CheckNumerics(x) {message='m'}
    y = first(x, checked))",
                  R"(
    x = Placeholder() {dtype=float}
    checked = CheckNumerics(x) {message='m'}
    y = IdentityN(x, ^checked))");
}

TEST(Inline, ReadsAloneNeedNoOrder) {
  ExpectInlinedAs(R"(
    func scale(v: resource, a: float) {
      read = ReadVariableOp(v) {dtype=float}
      product = Mul(a, read)
      return product
    }
    v = VarHandleOp() {dtype=float, shape=<>}
    x = Placeholder() {dtype=float}
    y = scale(v, x)
    z = scale(v, y))",
                  R"(
    v = VarHandleOp() {dtype=float, shape=<>}
    x = Placeholder() {dtype=float}
    y/read = ReadVariableOp(v) {dtype=float}
    y/product = Mul(x, y/read)
    y = IdentityN(y/product)
    z/read = ReadVariableOp(v) {dtype=float}
    z/product = Mul(y, z/read)
    z = IdentityN(z/product))");
}

TEST(Inline, LeavesWhatMayNotBeInlined) {
  constexpr std::string_view kText = R"(
    func marked(a: float) with {_noinline=true} {
      return a
    }
    func implements(a: float) with {api_implements='lstm'} {
      return a
    }
    func plain(a: float) {
      return a
    }
    func opaque(a: float) {
      custom = Mystery(a)
      result = Identity(custom) {T=float}
      return result
    }
    x = Placeholder() {dtype=float}
    a = marked(x)
    b = implements(x)
    c = plain(x) {_noinline=true}
    d = opaque(x))";
  ExpectInlinedAs(kText, kText);
  Module module = test::Parse(kText);
  ASSERT_OK_AND_ASSIGN(
      const InlineResult result,
      InlineCalls(module, {.should_inline = [](const Node&, const Function&) { return true; }}));
  EXPECT_EQ(result.num_calls, 3);
  EXPECT_EQ(module.functions().size(), 1);
}

TEST(Inline, ReachesIntoBranchesUnlessToldNotTo) {
  const std::string text = Cat(kNested, R"(
    p = Placeholder() {dtype=bool}
    y = If(p, x) {Tout=[float, float], then_branch=@outer, else_branch=@outer})");
  ExpectInlinedAs(text, text, {.top_level_only = true});
  Module module = test::Parse(text);
  ASSERT_OK(InlineCalls(module));
  ASSERT_EQ(module.functions().size(), 1);
  EXPECT_NE(module.functions()[0]->built_body()->Find("call/product"), nullptr);
}

TEST(Inline, DeepNestKeepsNamesShort) {
  constexpr int kDepth = 3000;
  Module module = Tower(kDepth, 1);
  ASSERT_OK_AND_ASSIGN(const InlineResult result, InlineCalls(module));
  EXPECT_EQ(result.num_calls, kDepth);
  EXPECT_EQ(module.main().id_limit(), kDepth + 2);
  for (const Node& node : module.main().nodes()) ASSERT_LT(node.name().size(), 256);
}

TEST(Inline, RefusesGrowthPastTheLimit) {
  Module module = Tower(80, 2);
  const uint64_t edit_count = module.edit_count();
  EXPECT_ERROR(InlineCalls(module), "'top'", "'f79'", "limit");
  EXPECT_EQ(module.edit_count(), edit_count);
  Module small = Tower(4, 2);
  EXPECT_ERROR(InlineCalls(small, {.max_nodes = 10}), "limit of 10");
}

TEST(Inline, RefusesBadCallsAndChangesNothing) {
  const std::pair<std::string_view, std::string_view> kCases[] = {
      {"y = PartitionedCall(x) {Tout=[float], f=@gone}", "not in the library"},
      {"y = PartitionedCall(x, x) {Tout=[float], f=@inner}", "is given (float, float)"},
      {"y = PartitionedCall(x) {Tout=[int32], f=@inner}", "(int32) is expected"},
      {"y = PartitionedCall(x) {Tout=[float], f=@again}", "recursive"},
  };
  for (const auto& [line, reason] : kCases) {
    Module module = test::Parse(Cat(R"(
      func again(a: float) {
        call = PartitionedCall(a) {Tout=[float], f=@again}
        return call
      })",
                                    kNested, "fine = inner(x)\n", line));
    const uint64_t edit_count = module.edit_count();
    EXPECT_ERROR(InlineCalls(module), reason);
    EXPECT_EQ(module.edit_count(), edit_count);
  }
}

TEST(BodyInliner, InlinesOneBranchAndLeavesItsCalls) {
  Module module = test::Parse(Cat(kNested, R"(
    p = Placeholder() {dtype=bool}
    y = If(p, x) {Tout=[float, float], then_branch=@outer, else_branch=@outer})"));
  const Node& node = *module.main().Find("y");
  ASSERT_OK_AND_ASSIGN(const std::vector<const Graph*> branches, CalledBodies(node));
  ASSERT_OK(BodyInliner(module.main()).Inline(node, *branches[0]));
  EXPECT_TRUE(test::Matches(module, Cat(kNested, R"(
    p = Placeholder() {dtype=bool}
    y/call = inner(x)
    y = IdentityN(y/call, x))")));
}

TEST(Inline, KeepsRandomNests) {
  test::ExpectPassKeepsRandomNests(40, [](Module& module) {
    GRAFT_RETURN_IF_ERROR(InlineCalls(module).status());
    EXPECT_THAT(Print(module.main()), testing::Not(testing::HasSubstr("PartitionedCall")));
    return absl::OkStatus();
  });
}

}  // namespace
}  // namespace graft
