// Control flow, lists, variables and failures at run time.
#include "compile/compile_graph/compiled_model.h"

namespace graft::test {
namespace {

constexpr int kBadIndex = 1;
constexpr int kFailedCheck = 2;

Tensor Int(int32_t value) { return Tensor::Scalar(value); }

TEST(CompiledControlFlow, BranchesAndLoopsNest) {
  for (const int turns : {0, 1, 5}) {
    ExpectMatchesEvaluator(Cat(R"(
      func negate(x: float) {
        r = Neg(x)
        return r
      }
      func squash(x: float) {
        r = Tanh(x)
        return r
      }
      func reset(x: float) {
        r = Const() {value=float<3>[1, 2, 3]}
        return r
      }
      func more(i: int32, n: int32, a: float, b: float) {
        r = Less(i, n)
        return r
      }
      func turn(i: int32, n: int32, a: float, b: float) {
        one = Const() {value=int32<>[1]}
        next = AddV2(i, one)
        chosen = Case(i, a) {Tout=[float], branches=[@negate, @reset, @squash]}
        sum = AddV2(chosen, b)
        return next, n, sum, a
      }
      x = Placeholder() {dtype=float, shape=<3>}
      n = Placeholder() {dtype=int32, _value=int32<>[)",
                               turns, R"(]}
      zero = Const() {value=int32<>[0]}
      ones = Const() {value=float<3>[1]}
      y_loop = While(zero, n, x, ones) {cond=@more, body=@turn}
      y_if = If(n, y_loop:2) {Tout=[float], then_branch=@squash, else_branch=@negate}
    )"));
  }
}

TEST(CompiledLists, AreFilledByALoopOfAnyLength) {
  ASSERT_OK_AND_ASSIGN(const CompiledModel model, CompiledModel::Of(R"(
    func more(i: int32, n: int32, in: variant, out: variant) {
      r = Less(i, n)
      return r
    }
    func turn(i: int32, n: int32, in: variant, out: variant) {
      one = Const() {value=int32<>[1]}
      any = Const() {value=int32<>[-1]}
      next = AddV2(i, one)
      item = TensorListGetItem(in, i, any) {element_dtype=float}
      squared = Square(item)
      written = TensorListSetItem(out, i, squared)
      return next, n, in, written
    }
    x = Placeholder() {dtype=float, shape=<3, 2>}
    n = Placeholder() {dtype=int32, shape=<>}
    zero = Const() {value=int32<>[0]}
    any = Const() {value=int32<>[-1]}
    in = TensorListFromTensor(x, any)
    length = TensorListLength(in)
    out = TensorListReserve(any, length) {element_dtype=float}
    loop = While(zero, n, in, out) {cond=@more, body=@turn}
    y = TensorListStack(loop:3, any) {element_dtype=float}
  )"));
  const Tensor x = Tensor::Of<float>({3, 2}, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(model.Call({x, Int(3)}).results[0], Tensor::Of<float>({3, 2}, {1, 4, 9, 16, 25, 36}));
  EXPECT_EQ(model.Call({x, Int(1)}).results[0], Tensor::Of<float>({3, 2}, {1, 4, 0}));
  EXPECT_EQ(model.Call({x, Int(4)}).code, kBadIndex);
}

TEST(CompiledLists, GrowShrinkAndRegroup) {
  ExpectMatchesEvaluator(R"(
    x = Placeholder() {dtype=int32, _value=int32<2, 2>[1, 2, 3, 4]}
    item = Placeholder() {dtype=int32, _value=int32<2>[5, 6]}
    order = Placeholder() {dtype=int32, _value=int32<2>[2, 0]}
    any = Const() {value=int32<>[-1]}
    three = Const() {value=int32<>[3]}
    list = TensorListFromTensor(x, any)
    pushed = TensorListPushBack(list, item)
    y_gathered = TensorListGather(pushed, order, any) {element_dtype=int32}
    want_gathered = Const() {value=int32<2, 2>[5, 6, 1, 2]}
    popped = TensorListPopBack(list, any) {element_dtype=int32}
    y_last = Identity(popped:1)
    want_last = Const() {value=int32<2>[3, 4]}
    grown = TensorListSetItem(popped, three, item) {resize_if_index_out_of_bounds=true}
    y_joined = TensorListConcat(grown) {element_dtype=int32}
    want_joined = Const() {value=int32<8>[1, 2, 0, 0, 0, 0, 5, 6]}
    scattered = TensorListScatterV2(x, order, any, three)
    y_scattered = TensorListStack(scattered, any) {element_dtype=int32}
    want_scattered = Const() {value=int32<3, 2>[3, 4, 0, 0, 1, 2]}
    y_shape = TensorListElementShape(scattered) {shape_type=int32}
    want_shape = Identity(any)
  )");
}

TEST(CompiledLists, TensorArraysPassThroughV1Loops) {
  ExpectMatchesEvaluator(R"(
    x = Placeholder() {dtype=int32, _value=int32<2>[2, 3]}
    n = Const() {value=int32<>[3]}
    zero = Const() {value=int32<>[0]}
    one = Const() {value=int32<>[1]}
    array = TensorArrayV3(n) {dtype=int32}
    i0 = Enter(zero) {frame_name='f'}
    flow0 = Enter(array:1) {frame_name='f'}
    handle = Enter(array) {frame_name='f', is_constant=true}
    x_in = Enter(x) {frame_name='f', is_constant=true}
    n_in = Enter(n) {frame_name='f', is_constant=true}
    one_in = Enter(one) {frame_name='f', is_constant=true}
    i = Merge(i0, i_next)
    flow = Merge(flow0, flow_next)
    less = Less(i, n_in)
    more = LoopCond(less)
    i_now = Switch(i, more)
    flow_now = Switch(flow, more)
    multiple = Mul(x_in, i_now:1)
    written = TensorArrayWriteV3(handle, i_now:1, multiple, flow_now:1)
    sum = AddV2(i_now:1, one_in)
    i_next = NextIteration(sum)
    flow_next = NextIteration(written)
    done = Exit(flow_now)
    size = TensorArraySizeV3(array, done)
    every = Range(zero, size, one)
    y = TensorArrayGatherV3(array, every, done) {dtype=int32}
    want = Const() {value=int32<3, 2>[0, 0, 2, 3, 4, 6]}
  )");
}

TEST(CompiledVariables, AreUpdatedInPlaceAndReadInOrder) {
  constexpr std::string_view kText = R"(
    func bump(v: resource, row: int32) {
      ten = Const() {value=float<>[10]}
      add = ResourceScatterAdd(v, row, ten)
      return row, ^add
    }
    func skip(v: resource, row: int32) {
      return row
    }
    row = Placeholder() {dtype=int32, shape=<>}
    v = VarHandleOp() {dtype=float, shape=<3>}
    y_before = ReadVariableOp(v) {dtype=float}
    maybe = If(row, v, row, ^y_before) {Tout=[int32], then_branch=@bump, else_branch=@skip}
    y_after = ResourceGather(v, maybe) {dtype=float}
  )";
  ASSERT_OK_AND_ASSIGN(const CompiledModel model, CompiledModel::Of(kText, {{"v"}}));
  const Tensor initial = Tensor::Vector<float>({1, 2, 3});
  const Called first = model.Call({Int(2), initial});
  EXPECT_THAT(first.results, testing::ElementsAre(initial, Tensor::Scalar(13.0F)));
  EXPECT_EQ(model.Call(first.arguments).arguments[1], Tensor::Vector<float>({1, 2, 23}));
  EXPECT_EQ(model.Call({Int(0), initial}).arguments[1], initial);
}

TEST(CompiledVariables, MayBeInitialisedByTheGraph) {
  ExpectMatchesEvaluator(R"(
    func more(i: int32, v: resource) {
      zero = Const() {value=int32<>[0]}
      r = Greater(i, zero)
      return r
    }
    func turn(i: int32, v: resource) {
      one = Const() {value=int32<>[1]}
      next = Sub(i, one)
      add = AssignAddVariableOp(v, i)
      return next, v, ^add
    }
    n = Placeholder() {dtype=int32, _value=int32<>[4]}
    start = Const() {value=int32<>[100]}
    v = VarHandleOp() {dtype=int32, shape=<>}
    init = AssignVariableOp(v, start)
    loop = While(n, v, ^init) {cond=@more, body=@turn}
    y = ReadVariableOp(v, ^loop) {dtype=int32}

    ref = VariableV2() {dtype=int32, shape=<>}
    set = Assign(ref, start)
    y_ref = AssignSub(set, n)
    want_ref = Sub(start, n)
  )");
}

TEST(CompiledVariables, AnonymousOnesStayApart) {
  ExpectMatchesEvaluator(R"(
    x = Placeholder() {dtype=int32, _value=int32<>[3]}
    a = VarHandleOp() {dtype=int32, shape=<>, shared_name='cd2c89b7-88b7-44c8-ad83-06c2a9158347'}
    b = VarHandleOp() {dtype=int32, shape=<>, shared_name='cd2c89b7-88b7-44c8-ad83-06c2a9158347'}
    minus = Neg(x)
    set_a = AssignVariableOp(a, x)
    set_b = AssignVariableOp(b, minus, ^set_a)
    y = ReadVariableOp(a, ^set_b) {dtype=int32}
    want = Identity(x)
  )");
}

TEST(CompiledFailures, BadIndicesAreReportedAndNeverFollowed) {
  constexpr std::string_view kOperands = R"(
    x = Placeholder() {dtype=float, shape=<2, 3>}
    i = Placeholder() {dtype=int64, shape=<>}
    zero = Const() {value=int64<>[0]}
    one = Const() {value=int32<>[1]}
    ones = Const() {value=int64<2>[1]}
    values = Const() {value=float<2>[7]}
    pair = Pack(zero, i)
    pairs = Pack(pair, pair)
  )";
  // Each takes i as a column.
  for (const std::string_view node :
       {"GatherV2(x, i, one)", "GatherV2(x, pair, one) {batch_dims=1}", "GatherNd(x, pair)",
        "TensorScatterUpdate(x, pairs, values)", "Slice(x, pair, ones)",
        "StridedSlice(x, pair, pair, ones) {shrink_axis_mask=3}"}) {
    ASSERT_OK_AND_ASSIGN(const CompiledModel model,
                         CompiledModel::Of(Cat(kOperands, "y = ", node)));
    const auto code = [&](int64_t column) {
      return model.Call({Tensor::Of<float>({2, 3}, {1}), Tensor::Scalar(column)}).code;
    };
    EXPECT_EQ(code(2), 0) << node;
    for (const int64_t bad : {int64_t{3}, int64_t{-4}, int64_t{1} << 32, INT64_MAX, INT64_MIN}) {
      EXPECT_EQ(code(bad), kBadIndex) << node << " at " << bad;
    }
  }
}

TEST(CompiledFailures, ChecksStopTheFunction) {
  for (const std::string_view nodes :
       {"y = FloorDiv(i, i)",
        "f = Cast(i) {DstT=float}\nr = Reciprocal(f)\ny = CheckNumerics(r) {message=''}",
        "ok = Cast(i) {DstT=bool}\ncheck = Assert(ok, i)\ny = Identity(i, ^check)"}) {
    ASSERT_OK_AND_ASSIGN(
        const CompiledModel model,
        CompiledModel::Of(Cat("i = Placeholder() {dtype=int32, shape=<>}\n", nodes)));
    EXPECT_EQ(model.Call({Int(2)}).code, 0) << nodes;
    EXPECT_EQ(model.Call({Int(0)}).code, kFailedCheck) << nodes;
  }
}

TEST(CompiledFailures, OperandsThatDoNotFitStopOnlyARunThatReachesThem) {
  constexpr std::string_view kFunctions = R"(
    func keep(i: int32, x: float) {
      return i, x
    }
    func misfit(i: int32, x: float) {
      zero = Const() {value=int32<>[0]}
      scalar = Const() {value=float<>[1]}
      near = ApproximateEqual(x, scalar)
      r = Cast(near) {DstT=float}
      return zero, r
    }
    func more(i: int32, x: float) {
      return i
    }
    i = Placeholder() {dtype=int32, shape=<>}
    x = Const() {value=float<2>[1, 2]}
  )";
  for (const std::string_view node :
       {"y = If(i, i, x) {Tout=[int32, float], then_branch=@misfit, else_branch=@keep}",
        "y = While(i, x) {cond=@more, body=@misfit}"}) {
    ASSERT_OK_AND_ASSIGN(const CompiledModel model, CompiledModel::Of(Cat(kFunctions, node)));
    EXPECT_EQ(model.Call({Int(0)}).code, 0) << node;
    EXPECT_EQ(model.Call({Int(1)}).code, kFailedCheck) << node;
  }
}

}  // namespace
}  // namespace graft::test
