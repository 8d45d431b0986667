#include "graft/analysis/const_analysis.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graft/ir/builder.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Every case may use these. The arguments are x (0), then a, b and c (1 to 3), then flag (4).
constexpr std::string_view kPrelude = R"(
  func reshape(t: float, size: int32) {
    r = Reshape(t, size)
    return r
  }
  func needs_first(t: float, p: int32, q: int32) {
    r = Reshape(t, p)
    return r
  }
  func needs_second(t: float, p: int32, q: int32) {
    r = Reshape(t, q)
    return r
  }
  func negate_each(p: int32, q: int32) {
    np = Neg(p)
    nq = Neg(q)
    return np, nq
  }
  func keep_first(p: int32, q: int32) {
    nq = Neg(q)
    return p, nq
  }
  func first_is_positive(p: int32, q: int32, r: int32) {
    zero = Const() {value=int32<>[0]}
    go = Greater(p, zero)
    return go
  }
  func forever(p: int32, q: int32, r: int32) {
    go = Const() {value=bool<>[true]}
    return go
  }
  x = _Arg() {T=float, index=0}
  a = _Arg() {T=int32, index=1}
  b = _Arg() {T=int32, index=2}
  c = _Arg() {T=int32, index=3}
  flag = _Arg() {T=bool, index=4}
)";

Module Parse(std::string_view text) { return test::Parse(Cat(kPrelude, text)); }

std::vector<int> Arguments(const ConstAnalysis& analysis) {
  return {analysis.arguments().begin(), analysis.arguments().end()};
}

std::string Names(const ConstAnalysis& analysis) {
  std::vector<std::string_view> names;
  for (const Node* node : analysis.Nodes()) names.push_back(node->name());
  return Join(names, " ");
}

struct Case {
  std::string name;
  std::string_view text;
  std::vector<int> arguments;
  std::vector<int> varying = {};  // Loop variables.
};

const Case kCases[] = {
    {"ShapeAndAxes", "r = Reshape(x, a) \n s = Sum(r, b)", {1, 2}},
    {"ReadOnlyForItsShape", "s = Shape(a) \n r = Reshape(x, s)", {}},
    {"ChainedReshapes", "s = Reshape(a, b) \n r = Reshape(x, s)", {1, 2}},
    {"ChainedReshapesSwapped", "s = Reshape(b, a) \n r = Reshape(x, s)", {1, 2}},
    {"ControlEdgesCarryNothing", "s = Neg(a, ^b) \n r = Reshape(x, s, ^c)", {1}},
    {"AttributeRemovesDemand", "r = Reshape(x, a) {_XlaCompileTimeConstantInputs=[]}", {}},
    {"AttributeAddsDemand", "s = AddV2(a, b) {_XlaCompileTimeConstantInputs=['y']}", {2}},
    {"ArgumentAfterAList", "j = ConcatV2(a, b, c)", {3}},
    {"ListArgument", "o = ConcatOffset(a, b, c)", {1, 2, 3}},
    {"IdentityNByPort", "n = IdentityN(a, b, c) \n r = Reshape(x, n:1)", {2}},
    {"PartitionedCall", "y = PartitionedCall(x, b) {Tout=[float], f=@reshape}", {2}},
    {"FunctionAsOp", "y = reshape(x, c)", {3}},
    {"OneResultOfACall", "n = negate_each(a, b) \n r = Reshape(x, n:1)", {2}},
    {"ResultsAtTwoSites",
     "n = negate_each(a, c) \n m = negate_each(c, b) \n r = Reshape(x, n) \n s = Reshape(x, m:1)",
     {1, 2}},
    {"ResultOfNestedCalls",
     R"(func outer(p: int32, q: int32) {
          n = negate_each(q, p)
          m = negate_each(n, n:1)
          return m, m:1
        }
        n = outer(a, b)
        r = Reshape(x, n))",
     {2}},
    {"EitherBranch",
     "y = If(flag, x, a, b) {Tout=[float], then_branch=@needs_first, else_branch=@needs_second}",
     {1, 2}},
    {"CaseOperand", "y = Case(c, x, a, b) {Tout=[float], branches=[@needs_second]}", {2}},
    {"BranchResultNeedsPredicate",
     R"(n = If(flag, a, b) {Tout=[int32, int32], then_branch=@negate_each, else_branch=@keep_first}
        r = Reshape(x, n))",
     {1, 4}},
    {"BranchesThatAgreeNeedNoPredicate",
     R"(n = If(flag, a, b) {Tout=[int32, int32], then_branch=@keep_first, else_branch=@keep_first}
        r = Reshape(x, n))",
     {1}},
    {"InvariantAndVaryingNeeds",
     R"(func body(p: int32, q: int32, r: int32) {
          np = Reshape(p, q)
          nr = Reshape(r, r)
          same = Identity(q)
          return np, same, nr
        }
        w = While(a, b, c) {cond=@first_is_positive, body=@body})",
     {2},
     {2}},
    {"NeedOfTheCondition",
     R"(func cond(p: int32, q: int32, r: int32) {
          s = Sum(p, r)
          return s
        }
        func body(p: int32, q: int32, r: int32) {
          return q, p, r
        }
        w = While(a, b, c) {cond=@cond, body=@body})",
     {3}},
    {"InvariantThroughCallAndLoop",
     R"(func inner(p: int32, q: int32, r: int32) {
          k = keep_first(q, p)
          return k:1, k, r
        }
        func body(p: int32, q: int32, r: int32) {
          s = Sum(p, q)
          w = While(s, q, r) {cond=@first_is_positive, body=@inner}
          return w, w:1, w:2
        }
        w = While(a, b, c) {cond=@first_is_positive, body=@body})",
     {2}},
    {"SwappedVariablesVary",
     R"(func body(p: int32, q: int32, r: int32) {
          s = Sum(p, q)
          return s, r, q
        }
        w = While(a, b, c) {cond=@first_is_positive, body=@body})",
     {},
     {1}},
    {"InvariantResult",
     R"(func body(p: int32, q: int32, r: int32) {
          np = Sub(p, q)
          return np, q, r
        }
        w = While(a, b, c) {cond=@first_is_positive, body=@body}
        r = Reshape(x, w:1))",
     {2}},
    {"ComputedResultNeedsTheCondition",
     R"(func body(p: int32, q: int32, r: int32) {
          np = Neg(p)
          nq = Neg(q)
          return np, nq, r
        }
        w = While(a, b, c) {cond=@first_is_positive, body=@body}
        r = Reshape(x, w:1))",
     {1, 2}},
    {"ComputedResultReachesAFixedPoint",
     R"(func body(p: int32, q: int32, r: int32) {
          return q, r, r
        }
        w = While(a, b, c) {cond=@forever, body=@body}
        r = Reshape(x, w))",
     {1, 2, 3}},
    {"V1LoopReachesAFixedPoint",
     R"(start = Enter(a) {frame_name='f'}
        step = Enter(b) {frame_name='f', is_constant=true}
        go = Enter(flag) {frame_name='f', is_constant=true}
        merge = Merge(start, next)
        cond = LoopCond(go)
        switch = Switch(merge, cond)
        sum = AddV2(switch:1, step)
        next = NextIteration(sum)
        exit = Exit(switch)
        r = Reshape(x, exit))",
     {1, 2, 4}},
};

TEST(ConstAnalysis, FindsArguments) {
  for (const Case& each : kCases) {
    SCOPED_TRACE(each.name);
    const Module module = Parse(each.text);
    ASSERT_OK_AND_ASSIGN(const ConstAnalysis analysis, BackwardsConstAnalysis(module.main()));
    EXPECT_EQ(Arguments(analysis), each.arguments);
    std::vector<int> varying;
    for (const LoopVaryingDemand& demand : analysis.loop_varying_demands()) {
      varying.push_back(demand.variable);
    }
    EXPECT_EQ(varying, each.varying);
    for (const Node* node : analysis.Nodes()) {
      const DemandPath path = analysis.Why(*node);
      ASSERT_THAT(path.edges, testing::Not(IsEmpty()));
      EXPECT_EQ(&path.edges.front()->producer(), node);
      EXPECT_THAT(*GetCompileTimeConstInputs(path.edges.back()->consumer()),
                  testing::Contains(path.edges.back()->index()));
    }
  }
}

TEST(ConstAnalysis, MarksNodesUpToAShapeOp) {
  const Module module = Parse(R"(
    hidden = Neg(x)
    shape = Shape(hidden)
    size = Mul(shape, a)
    same = Identity(size)
    r = Reshape(x, same))");
  ASSERT_OK_AND_ASSIGN(const ConstAnalysis analysis, BackwardsConstAnalysis(module.main()));
  EXPECT_EQ(Names(analysis), "a shape size same");
  EXPECT_THAT(analysis.Why(*module.main().Find("hidden")).edges, IsEmpty());
  EXPECT_THAT(analysis.WhyArgument(0).edges, IsEmpty());
}

TEST(ConstAnalysis, FilterCutsEdgesOfTheGraphOnly) {
  const Module module = Parse("sum = AddV2(a, b) \n y = reshape(x, sum) \n z = Sum(x, c)");
  const auto filter = [&](const Edge& edge) {
    EXPECT_EQ(&edge.consumer().graph(), &module.main());
    return edge.producer().name() != "b" && edge.producer().name() != "c";
  };
  ASSERT_OK_AND_ASSIGN(const ConstAnalysis analysis,
                       BackwardsConstAnalysis(module.main(), {.edge_filter = filter}));
  EXPECT_EQ(Names(analysis), "a sum");
}

TEST(ConstAnalysis, ExplainsAcrossFunctions) {
  const Module module = Parse("n = negate_each(a, b) \n y = reshape(x, n:1)");
  ASSERT_OK_AND_ASSIGN(const ConstAnalysis analysis, BackwardsConstAnalysis(module.main()));
  const std::string rest =
      "'n:1' is input 1 (size) of node 'y' (reshape)\n"
      "'size:0' is input 1 (shape) of node 'r' (Reshape) in function 'reshape', which must be a "
      "compile-time constant";
  EXPECT_EQ(ToString(analysis.WhyArgument(2)),
            "'b:0' is input 1 (q) of node 'n' (negate_each)\n" + rest);
  const Graph& callee = **module.Body({"negate_each"});
  EXPECT_THAT(ToString(analysis.Why(*callee.Find("nq"))), testing::EndsWith(rest));
  EXPECT_THAT(analysis.Why(*callee.Find("np")).edges, IsEmpty());
}

TEST(ConstAnalysis, ExplainsAVaryingDemand) {
  const Module module = Parse(R"(
    func body(p: int32, q: int32, r: int32) {
      s = Sum(q, p)
      return s, q, r
    }
    w = While(a, b, c) {cond=@forever, body=@body})");
  ASSERT_OK_AND_ASSIGN(const ConstAnalysis analysis, BackwardsConstAnalysis(module.main()));
  ASSERT_EQ(analysis.loop_varying_demands().size(), 1U);
  const LoopVaryingDemand& demand = analysis.loop_varying_demands()[0];
  EXPECT_THAT(ToString(demand), HasSubstr("node 'w' (While): loop variable 0 ('p'"));
  EXPECT_THAT(ToString(analysis.Why(*demand.argument)),
              HasSubstr("(reduction_indices) of node 's'"));
}

TEST(ConstAnalysis, ConstInputsOfOneNode) {
  const Module module = Parse(R"(
    plain = Neg(x)
    slice = StridedSlice(x, a, b, c)
    y = If(flag, x, a, b) {Tout=[float], then_branch=@needs_second, else_branch=@needs_second})");
  const auto inputs = [&](std::string_view name) {
    return *GetCompileTimeConstInputs(*module.main().Find(name));
  };
  EXPECT_THAT(inputs("plain"), IsEmpty());
  EXPECT_THAT(inputs("slice"), ElementsAre(1, 2, 3));
  EXPECT_THAT(inputs("y"), ElementsAre(3));
}

Output AddCall(Builder& builder, std::string function, Output operand) {
  return builder.Add(
      "call", Op::kPartitionedCall, {operand},
      {{"Tout", std::vector{DataType::kInt32}}, {"f", FunctionRef{std::move(function)}}});
}

// f<i> calls f<i-1> `width` times in a row. f0 calls `innermost`, or has a Reshape if there is
// none.
Module NestedCalls(int depth, int width, const std::string& innermost = "") {
  Module module;
  for (int level = 0; level < depth; ++level) {
    std::unique_ptr<Graph> body = module.NewGraph();
    Builder builder(*body);
    Output value = builder.Argument("x", DataType::kInt32, 0);
    if (level == 0) {
      value = innermost.empty() ? builder.Add("r", Op::kReshape, {value, value})
                                : AddCall(builder, innermost, value);
    }
    for (int i = 0; level > 0 && i < width; ++i)
      value = AddCall(builder, Cat("f", level - 1), value);
    builder.Result("y", value, 0);
    EXPECT_OK(module.AddFunction(Cat("f", level), std::move(body)));
  }
  Builder builder(module.main());
  const Output x = builder.Argument("x", DataType::kInt32, 0);
  builder.Add("r", Op::kReshape, {x, AddCall(builder, Cat("f", depth - 1), x)});
  EXPECT_OK(builder.status());
  return module;
}

TEST(ConstAnalysis, NeitherRecursesNorExpandsCalls) {
  for (const auto& [depth, width] : {std::pair(20'000, 1), std::pair(61, 2)}) {
    const Module module = NestedCalls(depth, width);
    ASSERT_OK_AND_ASSIGN(const ConstAnalysis analysis, BackwardsConstAnalysis(module.main()));
    EXPECT_THAT(Arguments(analysis), ElementsAre(0));
    const DemandPath path = analysis.WhyArgument(0);
    EXPECT_EQ(path.edges.size(), depth + 1U);
    EXPECT_THAT(ToString(path), HasSubstr(Cat("... ", depth + 1 - 40, " more steps ...")));
  }
}

TEST(ConstAnalysis, RefusesBadInput) {
  const Module recursive = NestedCalls(3, 1, "f2");
  EXPECT_ERROR(BackwardsConstAnalysis(recursive.main()), "recurs");
  EXPECT_ERROR(GetCompileTimeConstInputs(*recursive.main().Find("call")), "recurs");
  EXPECT_ERROR(BackwardsConstAnalysis(NestedCalls(2, 1, "absent").main()), "absent", "node 'call'");
  const Module huge = test::Parse("i = _Arg() {T=int32, index=4294967296} \n r = Reshape(i, i)");
  EXPECT_ERROR(BackwardsConstAnalysis(huge.main()), "node 'i'", "index");
}

}  // namespace
}  // namespace graft
