// What lowering decides at compile time, and what it leaves to run time.
#include "compile/lower/interpreter.h"
#include "compile/lower/lowering.h"

namespace graft::compile {
namespace {

using testing::ElementsAre;

constexpr std::string_view kCountToLimit = R"(
  func below(i: int32, limit: int32, x: float) {
    more = Less(i, limit)
    return more
  }
  zero = Const() {value=int32<>[0]}
  x = _Arg() {T=float, index=0, _shape=<2>}
)";

TEST(Lower, DescribesArgumentsAndResults) {
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, LowerText(R"(
    x = _Arg() {T=float, index=0, _shape=<2, 3>, _feed_id='in:0', _debug_name=''}
    total = _Arg() {T=resource, index=1, _handle_dtypes=[float], _handle_shapes=[<2, 3>], _debug_name='sum'}
    unread = _Arg() {T=resource, index=2, _handle_dtypes=[int64], _handle_shapes=[<>], _debug_name='step'}
    add = AssignAddVariableOp(total, x)
    size = Size(x, ^add)
    r = _Retval(size) {index=0, _fetch_id='split:1'}
  )"));
  EXPECT_THAT(lowered.shape.arguments,
              ElementsAre(BufferSpec{"in", DataType::kFloat, {2, 3}},
                          BufferSpec{"sum", DataType::kFloat, {2, 3}, true},
                          BufferSpec{"step", DataType::kInt64, {}}));
  EXPECT_THAT(lowered.shape.results, ElementsAre(BufferSpec{"split:1", DataType::kInt32, {}}));
  EXPECT_EQ(lowered.program.updates.size(), 1);
}

TEST(Lower, FoldsShapeArithmeticAndConstantsOfAnyType) {
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, LowerText(R"(
    x = _Arg() {T=float, index=0, _shape=<4, 6>}
    shape = Shape(x)
    wide = Cast(shape) {DstT=double}
    scale = Const() {value=double<2>[0.5, 2]}
    scaled = Mul(wide, scale)
    sizes = Cast(scaled) {DstT=int32}
    y = Reshape(x, sizes)
    r = _Retval(y) {index=0}
  )"));
  EXPECT_THAT(lowered.shape.results[0].sizes, ElementsAre(2, 12));
  EXPECT_EQ(Count(lowered.program.main, Opcode::kMul), 0);
}

TEST(Lower, DoesNotSpellOutALargeBroadcast) {
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, LowerText(R"(
    row = Const() {value=float<2>[1, 2]}
    shape = Const() {value=int32<2>[100000000, 2]}
    y = BroadcastTo(row, shape)
    r = _Retval(y) {index=0}
  )"));
  EXPECT_EQ(lowered.program.main.results[0]->opcode, Opcode::kView);
}

TEST(Lower, TakesOnlyTheBranchThatAConstantChooses) {
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, LowerText(R"(
    func supported(x: float) {
      y = Tanh(x)
      return y
    }
    func unsupported(x: float) {
      y = Cholesky(x)
      return y
    }
    x = _Arg() {T=float, index=0, _shape=<2, 2>}
    rank = Rank(x)
    y = If(rank, x) {Tout=[float], then_branch=@supported, else_branch=@unsupported}
    r = _Retval(y) {index=0}
  )"));
  EXPECT_EQ(Count(lowered.program.main, Opcode::kBranch), 0);
  EXPECT_EQ(Count(lowered.program.main, Opcode::kTanh), 1);
}

TEST(Lower, KeepsALoopAndCarriesOnlyWhatVaries) {
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered, LowerText(Cat(kCountToLimit, R"(
    func step(i: int32, limit: int32, x: float) {
      one = Const() {value=int32<>[1]}
      next = AddV2(i, one)
      y = Tanh(x)
      same = Identity(limit)
      return next, same, y
    }
    three = Const() {value=int32<>[3]}
    loop = While(zero, three, x) {cond=@below, body=@step}
    sizes = Pack(loop:1)
    filled = Fill(sizes, loop)
    r = _Retval(loop:2) {index=0}
    r1 = _Retval(filled) {index=1}
  )")));
  EXPECT_EQ(Count(lowered.program.main, Opcode::kTanh), 1);
  EXPECT_EQ(lowered.program.main.results[0]->operands[0]->operands.size(), 2);
  EXPECT_THAT(lowered.shape.results[1].sizes, ElementsAre(3));
}

TEST(Lower, UnrollsALoopWhoseShapesChange) {
  const std::string doubling = Cat(kCountToLimit, R"(
    func step(i: int32, limit: int32, x: float) {
      one = Const() {value=int32<>[1]}
      axis = Const() {value=int32<>[0]}
      next = AddV2(i, one)
      y = ConcatV2(x, x, axis)
      return next, limit, y
    }
  )");
  constexpr std::string_view kLoop = R"(
    loop = While(zero, turns, x) {cond=@below, body=@step}
    r = _Retval(loop:2) {index=0}
  )";
  ASSERT_OK_AND_ASSIGN(const LoweredGraph lowered,
                       LowerText(Cat(doubling, "turns = Const() {value=int32<>[3]}", kLoop)));
  EXPECT_THAT(lowered.shape.results[0].sizes, ElementsAre(16));
  EXPECT_EQ(Count(lowered.program.main, Opcode::kLoop), 0);

  EXPECT_ERROR(LowerText(Cat(doubling, "turns = _Arg() {T=int32, index=1, _shape=<>}", kLoop)),
               "unknown dimensions", "'loop'", "result 2 is either float[2] or float[4]");
}

TEST(Lower, RunsALoopOfConstantsUnlessItIsLong) {
  const auto loops_left = [](int turns) {
    const absl::StatusOr<LoweredGraph> lowered = LowerText(Cat(kCountToLimit, R"(
      func step(i: int32, limit: int32, x: float) {
        one = Const() {value=int32<>[1]}
        next = AddV2(i, one)
        return next, limit, x
      }
      c = Const() {value=float<>[1]}
      turns = Const() {value=int32<>[)",
                                                               turns, R"(]}
      loop = While(zero, turns, c) {cond=@below, body=@step}
      r = _Retval(loop) {index=0}
    )"));
    return lowered.ok() ? Count(lowered->program.main, Opcode::kLoop) : -1;
  };
  EXPECT_EQ(loops_left(lowering::kMaxUnrolledTurns), 0);
  EXPECT_EQ(loops_left(lowering::kMaxUnrolledTurns + 1), 1);
}

// Function i calls function i - 1, `calls` times in a row.
std::string CallChain(int depth, int calls) {
  std::string text = "func f0(x: float) {\nreturn x\n}\n";
  for (int i = 1; i <= depth; ++i) {
    Append(text, "func f", i, "(x0: float) {\n");
    for (int call = 0; call < calls; ++call)
      Append(text, "x", call + 1, " = f", i - 1, "(x", call, ")\n");
    Append(text, "return x", calls, "\n}\n");
  }
  return Cat(text, "x = _Arg() {T=float, index=0, _shape=<>}\ny = f", depth,
             "(x)\nr = _Retval(y) {index=0}\n");
}

TEST(Lower, RefusesCallsPastItsLimits) {
  EXPECT_OK(LowerText(CallChain(lowering::kMaxNesting - 1, 1)));
  EXPECT_ERROR(LowerText(CallChain(lowering::kMaxNesting, 1)), "calls, branches and loops deep");
  EXPECT_ERROR(LowerText(CallChain(60, 2)), "nodes once its calls and loops are spelt out");
}

}  // namespace
}  // namespace graft::compile
