#include "analysis/shape_refiner/shape_text.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using test::ExpectRefined;

constexpr std::string_view kLibrary = R"(
  func same(x: float) {
    y = Tanh(x)
    return y
  }
  func doubled(x: float) {
    axis = Const() {value=int32<>[0]}
    y = ConcatV2(x, x, axis)
    return y
  }
  func needs_three(x: float) {
    w = Const() {value=float<3, 3>[1]}
    y = MatMul(x, w)
    return y
  }
  func nonzero(x: float) {
    y = Where(x)
    return y
  }
  func always(x: float) {
    yes = Const() {value=bool<>[true]}
    return yes
  }
  x = Placeholder() {dtype=float, shape=<n, ?>}
  wide = Placeholder() {dtype=float, shape=<2, 5>}
  flag = Placeholder() {dtype=bool, shape=<>}
)";

std::string WithLibrary(std::string_view nodes) { return Cat(kLibrary, nodes); }

TEST(CallShapesTest, FollowEachCallsArguments) {
  ExpectRefined(WithLibrary(R"(
    a = PartitionedCall(x) {Tout=[float], f=@doubled}
    b = doubled(a)
    c = doubled(wide))"),
                {{"a", "[2*n, ?]"}, {"b", "[4*n, ?]"}, {"c", "[4, 5]"}});
}

TEST(CallShapesTest, TeachTheCallerAndNameTheNodeAtFault) {
  ExpectRefined(WithLibrary("y = needs_three(x)"), {{"x", "[n, 3]"}});
  EXPECT_ERROR(test::RefineText(WithLibrary("call = needs_three(wide)")), "node 'call'",
               "'y' (MatMul) in function 'needs_three'", "[2, 5], [3, 3]");
}

TEST(CallShapesTest, AreUnknownIfDisabledMissingOrRecursive) {
  ExpectRefined(WithLibrary(R"(
    off = PartitionedCall(x) {Tout=[float], f=@same, _disable_call_shape_inference=true}
    lost = PartitionedCall(x) {Tout=[float], f=@absent})"),
                {{"off", "[*]"}, {"lost", "[*]"}});
  ExpectRefined(R"(
    func endless(x: float) {
      y = PartitionedCall(x) {Tout=[float, float], f=@endless}
      return y, x
    }
    x = Placeholder() {dtype=float, shape=<2>}
    y = endless(x))",
                {{"y:0", "[*]"}, {"y:1", "[2]"}});
}

TEST(CallShapesTest, IgnoreWhatTheBodyNeverRuns) {
  ExpectRefined(R"(
    func f(x: float) {
      unused = MatMul(x, x)
      return x
    }
    x = Placeholder() {dtype=float, shape=<2, 3>}
    y = f(x))",
                {{"y", "[2, 3]"}});
}

TEST(CallShapesTest, PassValuesAndHandles) {
  ExpectRefined(R"(
    func swap(a: resource, b: resource, dims: int32) {
      one = Const() {value=float<>[1]}
      filled = Fill(dims, one)
      return b, a, filled
    }
    a = VarHandleOp() {dtype=float, shape=<2>}
    b = VarHandleOp() {dtype=float, shape=<3, 4>}
    x = Placeholder() {dtype=float, shape=<n, 6>}
    dims = Shape(x)
    call = swap(a, b, dims)
    read = ReadVariableOp(call) {dtype=float})",
                {{"read", "[3, 4]"}, {"call:2", "[n, 6]"}});
}

TEST(CallShapesTest, RenewWhatTheBodyMakesUpAndShowTheBody) {
  const Module module = test::Parse(WithLibrary("a = nonzero(wide)\nb = nonzero(wide)"));
  const Node &a = *module.main().Find("a"), &b = *module.main().Find("b");
  ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(module.main()));
  EXPECT_FALSE(shapes.ProvablyEqual(a.output(), b.output()));

  ASSERT_OK_AND_ASSIGN(const Graph* body, module.Body({"nonzero"}));
  const Output argument = body->Find("x")->output();
  EXPECT_EQ(ToString(shapes.Body(a).value_or(Shapes())[argument]), "[2, 5]");
  EXPECT_FALSE(shapes[argument].has_rank());
  EXPECT_FALSE(shapes.Body(a, 1).has_value());
}

// Each function calls the one before it `width` times, and the first does `innermost`.
std::string NestedCalls(int depth, int width, std::string_view innermost) {
  std::string text = Cat("func f0(x: float) {\n", innermost, "\nreturn y\n}\n");
  for (int level = 1; level < depth; ++level) {
    Append(text, "func f", level, "(y0: float) {\n");
    for (int i = 0; i < width; ++i) Append(text, "y", i + 1, " = f", level - 1, "(y", i, ")\n");
    Append(text, "return y", width, "\n}\n");
  }
  return Cat(text, "x = Placeholder() {dtype=float, shape=<n, 4>}\ny = f", depth - 1, "(x)");
}

TEST(CallShapesTest, NeitherRecurseNorExpand) {
  ExpectRefined(NestedCalls(2000, 1, "y = Tanh(x)"), {{"y", "[n, 4]"}});
  ExpectRefined(NestedCalls(60, 2, "y = Tanh(x)"), {{"y", "[n, 4]"}});
  ExpectRefined(NestedCalls(20, 2, "p = Const() {value=int32<2, 2>[0, 1, 0, 0]}\ny = Pad(x, p)"),
                {{"y", "[n+524288, 4]"}});
}

TEST(BranchShapesTest, AreWhatAllBranchesAgreeOn) {
  ExpectRefined(WithLibrary(R"(
    either = If(flag, wide) {Tout=[float], then_branch=@same, else_branch=@doubled}
    last = Const() {value=int32<>[9]}
    taken = Case(last, wide) {Tout=[float], branches=[@same, @doubled]})"),
                {{"either", "[?, 5]"}, {"taken", "[4, 5]"}});
}

TEST(BranchShapesTest, KeepTheirRequirementsToThemselves) {
  ExpectRefined(WithLibrary(R"(
    y = If(flag, x) {Tout=[float], then_branch=@needs_three, else_branch=@same}
    z = If(flag, wide) {Tout=[float], then_branch=@needs_three, else_branch=@same})"),
                {{"x", "[n, ?]"}, {"y", "[n, ?]"}, {"z", "[2, 5]"}});
  EXPECT_ERROR(
      test::RefineText(WithLibrary(
          "y = If(flag, wide) {Tout=[float], then_branch=@needs_three, else_branch=@needs_three}")),
      "node 'y' (If)", "MatMul");
}

TEST(LoopShapesTest, HoldOnEveryTurn) {
  ExpectRefined(WithLibrary(R"(
    kept = While(x) {cond=@always, body=@needs_three}
    grown = While(wide) {cond=@always, body=@doubled}
    unfit = While(wide) {cond=@always, body=@needs_three})"),
                {{"x", "[n, ?]"}, {"kept", "[n, ?]"}, {"grown", "[?, 5]"}, {"unfit", "[*]"}});
}

TEST(LoopShapesTest, NestWithoutMultiplyingTheWork) {
  std::string loops;
  for (int level = 1; level <= 40; ++level) {
    Append(loops, "func loop", level, "(x: float) {\ny = While(x) {cond=@always, body=@",
           level == 1 ? "doubled" : Cat("loop", level - 1), "}\nreturn y\n}\n");
  }
  ExpectRefined(WithLibrary(Cat(loops, "y = loop40(wide)")), {{"y", "[?, 5]"}});
}

TEST(LoopShapesTest, BelieveOutputShapesUnlessTheyAreStale) {
  ExpectRefined(WithLibrary(R"(
    promised = While(x) {cond=@always, body=@same, output_shapes=[<?, 7>]}
    named = While(x) {cond=@always, body=@same, output_shapes=[<1, 7>]}
    stale = While(wide) {cond=@always, body=@doubled, output_shapes=[<1, 5>]})"),
                {{"promised", "[n, 7]"}, {"named", "[n, ?]"}, {"stale", "[?, 5]"}});
}

TEST(LoopShapesTest, FindWhatAListIsFilledWith) {
  constexpr std::string_view kLoop = R"(
    func more(list: variant, x: float) {
      yes = Const() {value=bool<>[true]}
      return yes
    }
    func push(list: variant, x: float) {
      longer = TensorListPushBack(list, x)
      axis = Const() {value=int32<>[1]}
      wider = ConcatV2(x, x, axis)
      return longer, wider
    }
    any = Const() {value=int32<>[-1]}
    empty = EmptyTensorList(any, any) {element_dtype=float}
    x = Placeholder() {dtype=float, shape=<n, 2>}
    loop = While(empty, x) {cond=@more, body=@push}
    item = TensorListPopBack(loop, any) {element_dtype=float})";
  ExpectRefined(kLoop, {{"item:1", "[n, ?]"}});
}

TEST(V1ShapesTest, ArmsAreBranches) {
  ExpectRefined(WithLibrary(R"(
    arms = Switch(x, flag)
    fixed = needs_three(arms:1)
    merged = Merge(arms, fixed)
    no = Const() {value=bool<>[false]}
    decided = Switch(wide, no)
    never = doubled(decided:1)
    invalid = needs_three(decided:1)
    only = Merge(decided, never, invalid))"),
                {{"x", "[n, ?]"}, {"merged", "[n, ?]"}, {"merged:1", "[]"}, {"only", "[2, 5]"}});
}

TEST(V1ShapesTest, TheFlowOfATensorArraySaysWhatWasWritten) {
  ExpectRefined(WithLibrary(R"(
    index = Const() {value=int32<>[0]}
    array = TensorArrayV3(index) {dtype=float, dynamic_size=true}
    one = TensorArrayWriteV3(array, index, wide, array:1)
    first = TensorArrayReadV3(array, index, one) {dtype=float}
    taller = doubled(wide)
    two = TensorArrayWriteV3(array, index, taller, one)
    any = TensorArrayReadV3(array, index, two) {dtype=float}
    later = TensorArrayReadV3(array, index, one, ^two) {dtype=float})"),
                {{"first", "[2, 5]"}, {"any", "[?, 5]"}, {"later", "[*]"}});
}

TEST(V1ShapesTest, LoopsReachAFixedPoint) {
  const std::string text = WithLibrary(R"(
    go = Enter(flag) {frame_name='loop', is_constant=true}
    enter_a = Enter(wide) {frame_name='loop'}
    enter_b = Enter(wide) {frame_name='loop'}
    enter_c = Enter(x) {frame_name='loop'}
    a = Merge(enter_a, next_a) {T=float}
    b = Merge(enter_b, next_b) {T=float}
    c = Merge(enter_c, next_c) {T=float}
    more = LoopCond(go)
    switch_a = Switch(a, more)
    switch_b = Switch(b, more)
    switch_c = Switch(c, more)
    exit_b = Exit(switch_b)
    exit_c = Exit(switch_c)
    grown = doubled(switch_a:1)
    next_a = NextIteration(grown)
    next_b = NextIteration(switch_a:1)
    next_c = NextIteration(switch_c:1))");
  ExpectRefined(text, {{"exit_b", "[?, 5]"}, {"grown", "[2*?, 5]"}, {"exit_c", "[n, ?]"}});

  const Module module = test::Parse(text);
  const Node& last_turn = *module.main().Find("switch_a");
  ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(module.main()));
  EXPECT_FALSE(shapes.ProvablyEqual(last_turn.output(0), last_turn.output(1)));
}

}  // namespace
}  // namespace graft
