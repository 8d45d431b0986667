#include "graft/ir/builder.h"
#include "passes/fold_constants/expect_folded.h"

namespace graft::test {
namespace {

TEST(FoldValuesTest, KeepsNamesDevicesAndResultsThatNothingReads) {
  ExpectFolded(R"(
    a = Const() {value=int32<2>[1, 2]}
    spare = Const() {value=int32<>[7]}
    sum = AddV2(a, a)
    product = Mul(sum, a) on '/device:CPU:0'
  )",
               R"(
    spare = Const() {value=int32<>[7]}
    product = Const() {value=int32<2>[2, 8]} on '/device:CPU:0'
  )");
}

TEST(FoldValuesTest, LeavesFailuresStateAndFeeds) {
  ExpectNotFolded(R"(
    zero = Const() {value=int32<1>[0]}
    fails = FloorDiv(zero, zero)
    random = RandomUniform(zero) {dtype=float}
    optional = PlaceholderWithDefault(zero) {shape=<1>}
    uses_optional = Neg(optional)
    fed = Const() {value=int32<1>[3]} pinned
    uses_fed = Neg(fed)
    filled = Fill(uses_fed, random)
  )");
}

TEST(FoldValuesTest, IgnoresShapesThatAFeedCouldChange) {
  ExpectNotFolded(R"(
    sizes = Const() {value=int32<1>[3]} pinned
    one = Const() {value=float<>[1]}
    filled = Fill(sizes, one)
    count = Size(filled) pinned
  )");
}

TEST(FoldValuesTest, InheritsControlEdges) {
  ExpectFolded(R"(
    first = NoOp()
    second = NoOp()
    a = Const(^first) {value=int32<>[1]}
    b = Neg(a, ^second)
    after = NoOp(^b)
  )",
               R"(
    first = NoOp()
    second = NoOp()
    b = Const(^second, ^first) {value=int32<>[-1]}
    after = NoOp(^b)
  )");
}

TEST(FoldValuesTest, SplitsANodeWithSeveralResults) {
  ExpectFolded(R"(
    x = Placeholder() {dtype=float}
    a = Const() {value=float<2>[1, 2]}
    parts = Unpack(a) {num=2}
    y = Mul(x, parts:1) pinned
  )",
               R"(
    x = Placeholder() {dtype=float}
    parts/output_1 = Const() {value=float<>[2]}
    y = Mul(x, parts/output_1) pinned
  )");
}

TEST(FoldValuesTest, KeepsPortsThatMayBeFetched) {
  ExpectFolded(R"(
    a = Const() {value=float<2>[1, 2]}
    parts = Unpack(a) {num=2}
    y = Neg(parts:1)
  )",
               R"(
    a = Const() {value=float<2>[1, 2]}
    parts = Unpack(a) {num=2}
    y = Const() {value=float<>[-2]}
  )");
}

TEST(FoldValuesTest, FoldsKnownSizesOfAPartlyKnownShape) {
  ExpectFolded(R"(
    x = Placeholder() {dtype=float, shape=<?, 6>}
    y = Relu(x)
    shape = Shape(y)
    one = Const() {value=int32<>[1]}
    zero = Const() {value=int32<>[0]}
    width = GatherV2(shape, one, zero) pinned
  )",
               R"(
    x = Placeholder() {dtype=float, shape=<?, 6>}
    width = Const() {value=int32<>[6]} pinned
  )");
}

TEST(FoldValuesTest, AShapeStillWaitsForState) {
  ExpectFolded(R"(
    v = VarHandleOp() {dtype=float, shape=<3>}
    read = ReadVariableOp(v) {dtype=float}
    zeros = ZerosLike(read)
  )",
               R"(
    v = VarHandleOp() {dtype=float, shape=<3>}
    read = ReadVariableOp(v) {dtype=float}
    zeros = Const(^read) {value=float<3>[0]}
  )");
}

TEST(FoldValuesTest, DropsColocationWithAnErasedNode) {
  ExpectFolded(R"(
    x = Placeholder() {dtype=float}
    w = Const() {value=float<>[2]}
    read = Identity(w)
    y = Mul(x, read) {_class=['loc:@w']}
  )",
               R"(
    x = Placeholder() {dtype=float}
    read = Const() {value=float<>[2]}
    y = Mul(x, read)
  )");
}

TEST(FoldValuesTest, ASharedBodyUsesNoCallersShapes) {
  const std::string function = R"(
    func count(x: float) {
      size = Size(x)
      return size
    }
    a = Placeholder() {dtype=float, shape=<2>}
    one = PartitionedCall(a) {Tout=[int32], f=@count}
  )";
  for (const bool is_shared : {false, true}) {
    Module module = Parse(function + (is_shared ? R"(
      b = Placeholder() {dtype=float, shape=<3>}
      two = PartitionedCall(b) {Tout=[int32], f=@count})"
                                                : ""));
    module.main().SetPinned(*module.main().Find("one"));
    ASSERT_OK(FoldConstants(module));
    for (const Node& call : module.main().nodes()) {
      if (!IsCall(call.op())) continue;
      ASSERT_OK_AND_ASSIGN(const Graph* body, module.Body({"count"}));
      EXPECT_EQ(body->Find("size")->op(), is_shared ? Op::kSize : Op::kConst);
    }
  }
}

TEST(FoldValuesTest, NeverMakesAHugeConstant) {
  ExpectNotFolded(R"(
    sizes = Const() {value=int32<2>[100000, 100000]}
    one = Const() {value=float<>[1]}
    filled = Fill(sizes, one)
    start = Const() {value=int64<>[0]}
    limit = Const() {value=int64<>[1000000000000]}
    step = Const() {value=int64<>[1]}
    range = Range(start, limit, step)
  )");
}

TEST(FoldValuesTest, BoundsGrowthButSwapsWeightsFreely) {
  Module module;
  Builder builder(module.main());
  const std::vector<float> values(100, 1.5F);
  const Output shared = builder.Const("shared", Tensor::Of<float>({100}, values));
  for (int i = 0; i < 5; ++i) builder.Add("copy", Op::kNeg, {shared});
  const Output sole =
      builder.Add("sole", Op::kNeg, {builder.Const("weight", Tensor::Of<float>({100}, values))});
  ASSERT_OK_AND_ASSIGN(const FoldConstantsResult result,
                       FoldConstants(module, {.max_growth_bytes = 800}));
  EXPECT_EQ(result.num_folded, 3);
  EXPECT_EQ(sole.node->op(), Op::kConst);
}

TEST(FoldValuesTest, ALongChainOfWaitsStaysLinear) {
  constexpr int kLength = 2000;
  Module module;
  Builder builder(module.main());
  Output sum = builder.Const("zero", Tensor::Scalar(0));
  for (int i = 0; i < kLength; ++i) {
    const Output term = builder.Const("term", Tensor::Scalar(1));
    module.main().AddControlEdge(*builder.Add("effect", Op::kNoOp).node, *term.node);
    sum = builder.Add("sum", Op::kAddV2, {sum, term});
  }
  ASSERT_OK(FoldConstants(module));
  EXPECT_EQ(sum.node->attr("value").tensor(), Tensor::Scalar(kLength));
  int num_edges = 0;
  for (const Node& node : module.main().nodes())
    ForEachProducer(node, [&](const Node&) { ++num_edges; });
  EXPECT_LT(num_edges, 2 * kLength);
}

}  // namespace
}  // namespace graft::test
