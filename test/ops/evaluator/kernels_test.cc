// One row for each behaviour: "Op(operand; operand) {attributes}" and its results or its error.
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "graft/ops/evaluator.h"
#include "helpers/expect.h"

namespace graft {
namespace {

struct Row {
  std::string_view call;
  std::string_view expected;
};

constexpr std::string_view kFails = "fails";
constexpr std::string_view kOpen = "unimplemented";
constexpr std::string_view kTooLarge = "past the limit";

// clang-format off
constexpr Row kRows[] = {
    // Arithmetic.
    {"AddV2(int32<>[2147483647]; int32<2>[1, 2])", "int32<2>[-2147483648, -2147483647]"},
    {"Sub(uint8<2, 1>[1, 2]; uint8<2>[2, 0])", "uint8<2, 2>[255, 1, 0, 2]"},
    {"Mul(int64<>[9223372036854775807]; int64<>[2])", "int64<>[-2]"},
    {"Mul(float<2>[1, 2]; float<3>[1, 2, 3])", kFails},
    {"AddV2(half<>[2048]; half<2>[1, 3])", "half<2>[2048, 2052]"},
    {"AddV2(bfloat16<>[256]; bfloat16<2>[1, 3])", "bfloat16<2>[256, 260]"},
    {"FloorDiv(int32<4>[7, -7, 7, -2147483648]; int32<4>[2, 2, -2, -1])", "int32<4>[3, -4, -4, -2147483648]"},
    {"TruncateDiv(int32<2>[-7, 7]; int32<>[2])", "int32<2>[-3, 3]"},
    {"FloorMod(int32<2>[-7, 7]; int32<2>[2, -2])", "int32<2>[1, -1]"},
    {"TruncateMod(int32<2>[-7, 7]; int32<2>[2, -2])", "int32<2>[-1, 1]"},
    {"FloorMod(int32<>[1]; int32<2>[1, 0])", kFails},
    {"FloorDiv(float<>[1]; float<2>[0.1, 0])", "float<2>[10, inf]"},
    {"FloorMod(float<2>[-1, 5]; float<2>[3, -3])", "float<2>[2, -1]"},
    {"DivNoNan(float<>[1]; float<2>[0, 2])", "float<2>[0, 0.5]"},
    {"Pow(int32<2>[2, -3]; int32<2>[32, 3])", "int32<2>[0, -27]"},
    {"Pow(int32<>[2]; int32<>[-1])", kFails},
    {"Maximum(float<2>[nan, 1]; float<2>[1, nan])", "float<2>[nan, nan]"},
    {"Less(uint64<2>[-1, 0]; uint64<>[1])", "bool<2>[false, true]"},
    {"Equal(float<2>[nan, -0.0]; float<2>[nan, 0])", "bool<2>[false, true]"},
    {"NotEqual(string<2>['a', 'b']; string<>['a'])", "bool<2>[false, true]"},
    {"Equal(int32<2>[1]; int32<3>[1]) {incompatible_shape_error=false}", "bool<>[false]"},
    {"LeftShift(int8<>[1]; int8<3>[-1, 3, 9])", "int8<3>[1, 8, -128]"},
    {"RightShift(int8<>[-8]; int8<2>[1, 100])", "int8<2>[-4, -1]"},
    {"PopulationCount(int8<2>[-1, 5])", "uint8<2>[8, 2]"},
    {"Abs(int8<2>[-128, -3])", "int8<2>[-128, 3]"},
    {"Round(float<4>[0.5, 1.5, -2.5, 2.6])", "float<4>[0, 2, -2, 3]"},
    {"Relu6(float<3>[-1, 7, nan])", "float<3>[0, 6, nan]"},
    {"LeakyRelu(float<2>[-2, 2]) {alpha=0.25}", "float<2>[-0.5, 2]"},
    {"AddN(int32<2>[1, 2]; int32<2>[3]; int32<2>[])", "int32<2>[4, 5]"},
    {"ClipByValue(int32<3>[0, 2, 9]; int32<>[1]; int32<>[3])", "int32<3>[1, 2, 3]"},
    {"Cast(float<2>[-1.9, 1.9]) {DstT=int32}", "int32<2>[-1, 1]"},
    {"Cast(float<>[3e9]) {DstT=int32}", kOpen},
    {"Cast(int32<2>[256, -1]) {DstT=uint8}", "uint8<2>[0, 255]"},
    {"Cast(float<3>[nan, 0.5, -0.0]) {DstT=bool}", "bool<3>[true, true, false]"},
    {"Cast(int64<>[1152921573326323713]) {DstT=float}", "float<>[1152921642045800448]"},
    {"Select(bool<2>[true, false]; int32<2, 2>[1, 2, 3, 4]; int32<2, 2>[0])", "int32<2, 2>[1, 2, 0, 0]"},
    {"SelectV2(bool<2>[true, false]; int32<2, 2>[1, 2, 3, 4]; int32<>[0])", "int32<2, 2>[1, 0, 3, 0]"},
    // Reductions.
    {"Sum(int32<2, 2>[1, 2, 3, 4]; int32<>[-2]) {keep_dims=true}", "int32<1, 2>[4, 6]"},
    {"Sum(int32<2, 2>[1]; int32<2>[1, -1])", kFails},
    {"Mean(int32<2, 2>[2147483647, 2147483645, -1, -2]; int32<>[1])", "int32<2>[2147483646, -1]"},
    {"Max(float<0>[]; int32<>[0])", "float<>[-inf]"},
    {"All(bool<2, 2>[true, false, true]; int32<>[1])", "bool<2>[false, true]"},
    {"ArgMax(float<2, 3>[1, 5, 5, 2, 0, 1]; int32<>[1])", "int64<2>[1, 0]"},
    {"ArgMin(float<2>[1, nan]; int32<>[0])", kOpen},
    {"Cumsum(int32<3>[1, 2, 3]; int32<>[0]) {exclusive=true, reverse=true}", "int32<3>[5, 3, 0]"},
    // Shapes and generators.
    {"Reshape(float<0, 6>[]; int32<2>[0, -1])", "float<0, 6>[]"},
    {"Reshape(int32<4>[1, 2, 3, 4]; int32<2>[3, -1])", kFails},
    {"Squeeze(int32<1, 2, 1>[1, 2]) {squeeze_dims=[-1]}", "int32<1, 2>[1, 2]"},
    {"ExpandDims(int32<2>[1, 2]; int32<>[-1])", "int32<2, 1>[1, 2]"},
    {"Bitcast(int16<>[258]) {type=int8}", "int8<2>[2, 1]"},
    {"Size(float<65536, 65536>[])", kFails},
    {"BroadcastArgs(int32<2>[3, 1]; int32<1>[0])", "int32<2>[3, 0]"},
    {"BroadcastGradientArgs(int32<3>[2, 1, 1]; int32<2>[3, 1])", "int32<2>[1, 2]; int32<2>[0, 2]"},
    {"ConcatOffset(int32<>[1]; int32<2>[2, 3]; int32<2>[2, 4])", "int32<2>[0, 0]; int32<2>[0, 3]"},
    {"InvertPermutation(int32<3>[2, 0, 1])", "int32<3>[1, 2, 0]"},
    {"Range(int32<>[5]; int32<>[0]; int32<>[-2])", "int32<3>[5, 3, 1]"},
    {"Range(float<>[0]; float<>[1]; float<>[0])", kFails},
    {"LinSpace(float<>[0]; float<>[1]; int32<>[3])", "float<3>[0, 0.5, 1]"},
    {"OneHot(int32<2>[1, -1]; int32<>[2]; int32<>[7]; int32<>[3]) {axis=0}", "int32<2, 2>[3, 3, 7, 3]"},
    // Moving elements.
    {"StridedSlice(int32<2, 3>[1, 2, 3, 4, 5, 6]; int32<2>[-1, 0]; int32<2>[0]; int32<2>[1, -2]) {shrink_axis_mask=1, begin_mask=2, end_mask=2}", "int32<2>[6, 4]"},
    {"StridedSliceGrad(int32<1>[4]; int32<1>[1]; int32<1>[4]; int32<1>[2]; float<2>[7, 8])", "float<4>[0, 7, 0, 8]"},
    {"Slice(string<3>['a', 'b', 'c']; int32<1>[1]; int32<1>[-1])", "string<2>['b', 'c']"},
    {"SplitV(int32<3>[1, 2, 3]; int32<2>[-1, 1]; int32<>[0]) {num_split=2}", "int32<2>[1, 2]; int32<1>[3]"},
    {"Unpack(int32<2, 2>[1, 2, 3, 4]) {num=2, axis=1}", "int32<2>[1, 3]; int32<2>[2, 4]"},
    {"Pack(int32<2>[1, 2]; int32<2>[3]) {axis=1}", "int32<2, 2>[1, 3, 2, 3]"},
    {"ConcatV2(int32<2, 1>[1, 2]; int32<2, 0>[]; int32<2, 2>[3, 4, 5]; int32<>[-1])", "int32<2, 3>[1, 3, 4, 2, 5, 5]"},
    {"Transpose(int32<2, 3>[1, 2, 3, 4, 5, 6]; int32<2>[1, 0])", "int32<3, 2>[1, 4, 2, 5, 3, 6]"},
    {"ReverseV2(int32<2, 2>[1, 2, 3, 4]; int32<1>[0])", "int32<2, 2>[3, 4, 1, 2]"},
    {"Tile(int32<1, 2>[1, 2]; int32<2>[2, 2])", "int32<2, 4>[1, 2, 1, 2, 1, 2, 1, 2]"},
    {"BroadcastTo(int32<2, 1>[1, 2]; int32<2>[2, 2])", "int32<2, 2>[1, 1, 2, 2]"},
    {"PadV2(int32<1>[5]; int32<1, 2>[1, 2]; int32<>[9])", "int32<4>[9, 5, 9, 9]"},
    {"MirrorPad(int32<3>[1, 2, 3]; int32<1, 2>[2, 1]) {mode='REFLECT'}", "int32<6>[3, 2, 1, 2, 3, 2]"},
    {"Roll(int32<3>[1, 2, 3]; int32<>[-4]; int32<>[0])", "int32<3>[2, 3, 1]"},
    {"ReverseSequence(int32<1, 3>[1, 2, 3]; int64<1>[2]) {seq_dim=1}", "int32<1, 3>[2, 1, 3]"},
    {"DepthToSpace(int32<1, 1, 2, 4>[1, 2, 3, 4, 5, 6, 7, 8]) {block_size=2}", "int32<1, 2, 4, 1>[1, 2, 5, 6, 3, 4, 7, 8]"},
    {"SpaceToDepth(int32<1, 1, 2, 4>[1, 2, 5, 6, 3, 4, 7, 8]) {block_size=2, data_format='NCHW'}", "int32<1, 4, 1, 2>[1, 5, 2, 6, 3, 7, 4, 8]"},
    {"SpaceToBatchND(int32<1, 3>[1, 2, 3]; int32<1>[2]; int32<1, 2>[1, 0])", "int32<2, 2>[0, 2, 1, 3]"},
    {"BatchToSpaceND(int32<2, 2>[0, 2, 1, 3]; int32<1>[2]; int32<1, 2>[1, 0])", "int32<1, 3>[1, 2, 3]"},
    {"MatrixBandPart(int32<2, 3>[1]; int64<>[0]; int64<>[1])", "int32<2, 3>[1, 1, 0, 0, 1, 1]"},
    {"MatrixDiag(int32<2, 2>[1, 2, 3, 4])", "int32<2, 2, 2>[1, 0, 0, 2, 3, 0, 0, 4]"},
    {"DiagPart(int32<2, 2>[1, 2, 3, 4])", "int32<2>[1, 4]"},
    // Indices.
    {"GatherV2(int32<2, 2>[1, 2, 3, 4]; int32<2, 1>[1, 0]; int32<>[1]) {batch_dims=1}", "int32<2, 1>[2, 3]"},
    {"GatherV2(int32<2>[1]; int32<>[-1]; int32<>[0])", kFails},
    {"GatherNd(int32<2, 2>[1, 2, 3, 4]; int32<1, 2>[1, 0])", "int32<1>[3]"},
    {"ScatterNd(int32<2, 1>[1, 1]; int32<2>[3, 4]; int32<1>[3])", "int32<3>[0, 7, 0]"},
    {"TensorScatterUpdate(string<2>['a', 'b']; int32<1, 1>[1]; string<1>['c'])", "string<2>['a', 'c']"},
    {"TensorScatterSub(int32<2>[5, 5]; int32<1, 1>[0]; int32<1>[2])", "int32<2>[3, 5]"},
    {"UnsortedSegmentMax(half<3>[1, 2, 9]; int32<3>[0, 0, -1]; int32<>[2])", "half<2>[2, -65504]"},
    {"DynamicPartition(int32<3>[1, 2, 3]; int32<3>[1, 0, 1]) {num_partitions=2}", "int32<1>[2]; int32<2>[1, 3]"},
    {"DynamicStitch(int32<2>[0, 1]; int32<>[1]; int32<2>[5, 6]; int32<>[7])", "int32<2>[5, 7]"},
    {"DynamicStitch(int32<1>[1]; int32<1>[5])", kOpen},
    {"Where(bool<2, 2>[false, true, true, false])", "int64<2, 2>[0, 1, 1, 0]"},
    {"UniqueWithCounts(float<4>[0, nan, -0.0, nan])", "float<3>[0, nan, nan]; int32<4>[0, 1, 0, 2]; int32<3>[2, 1, 1]"},
    {"ListDiff(int32<3>[1, 2, 3]; int32<1>[2])", "int32<2>[1, 3]; int32<2>[0, 2]"},
    {"TopKV2(float<4>[1, 3, 2, 3]; int32<>[3])", "float<3>[3, 3, 2]; int32<3>[1, 3, 2]"},
    // Layers.
    {"MatMul(float<2, 1>[1, 2]; float<2, 2>[1, 2, 3, 4]) {transpose_a=true}", "float<1, 2>[7, 10]"},
    {"BatchMatMulV2(int32<2, 1, 2>[1, 2, 3, 4]; int32<2, 1>[1, 10])", "int32<2, 1, 1>[21, 43]"},
    {"Einsum(float<2, 2>[1, 2, 3, 4]) {equation='ii->'}", "float<>[5]"},
    {"BiasAdd(float<1, 2, 2>[0]; float<2>[1, 2]) {data_format='NCHW'}", "float<1, 2, 2>[1, 1, 2, 2]"},
    {"Conv2D(float<1, 1, 3, 1>[1, 2, 3]; float<1, 2, 1, 1>[1, 10]) {strides=[1, 1, 1, 1], padding='SAME'}", "float<1, 1, 3, 1>[21, 32, 3]"},
    {"Conv2D(float<1, 2, 1, 3>[1, 2, 3, 4, 5, 6]; float<1, 2, 1, 2>[1, 2, 10, 20]) {strides=[1, 1, 1, 1], padding='VALID', dilations=[1, 1, 1, 2], data_format='NCHW'}", "float<1, 2, 1, 1>[31, 128]"},
    {"DepthwiseConv2dNative(float<1, 1, 1, 2>[1, 10]; float<1, 1, 2, 2>[1, 2, 3, 4]) {strides=[1, 1, 1, 1], padding='VALID'}", "float<1, 1, 1, 4>[1, 2, 30, 40]"},
    {"Conv2DBackpropInput(int32<4>[1, 1, 4, 1]; float<1, 2, 1, 1>[1, 2]; float<1, 1, 2, 1>[1, 10]) {strides=[1, 1, 2, 1], padding='SAME'}", "float<1, 1, 4, 1>[1, 2, 10, 20]"},
    {"AvgPool(float<1, 1, 3, 1>[1, 2, 4]) {ksize=[1, 1, 2, 1], strides=[1, 1, 2, 1], padding='SAME'}", "float<1, 1, 2, 1>[1.5, 4]"},
    {"MaxPool(float<1, 1, 3, 1>[-1, -2, -4]) {ksize=[1, 1, 2, 1], strides=[1, 1, 2, 1], padding='SAME'}", "float<1, 1, 2, 1>[-1, -4]"},
    {"ResizeBilinear(uint8<1, 1, 2, 1>[0, 4]; int32<2>[1, 4]) {half_pixel_centers=true}", "float<1, 1, 4, 1>[0, 1, 3, 4]"},
    {"ResizeNearestNeighbor(int32<1, 1, 2, 1>[1, 2]; int32<2>[1, 3]) {align_corners=true}", "int32<1, 1, 3, 1>[1, 2, 2]"},
    {"FusedBatchNorm(float<1, 1, 1, 1>[5]; float<1>[3]; float<1>[1]; float<1>[1]; float<1>[3]) {is_training=false, epsilon=1.0}", "float<1, 1, 1, 1>[7]; float<1>[1]; float<1>[3]; float<1>[1]; float<1>[3]"},
    {"LRN(float<1, 1, 1, 2>[3, 4]) {bias=0.0}", "float<1, 1, 1, 2>[0.6, 0.8]"},
    {"Softmax(float<2, 2>[1000, 1000, 0, -inf])", "float<2, 2>[0.5, 0.5, 1, 0]"},
    // A huge tensor of one value is never built, and any other is refused.
    {"Fill(int32<2>[1000000, 1000000]; string<>['a'])", "string<1000000, 1000000>['a']"},
    {"Mul(float<1000000, 1>[2]; float<1000000>[3])", "float<1000000, 1000000>[6]"},
    {"Sum(int64<1000000, 1000000>[3]; int32<2>[0, 1])", "int64<>[3000000000000]"},
    {"Pad(float<1>[]; int64<1, 2>[0, 999999999999])", "float<1000000000000>[0]"},
    {"Tile(float<2>[1, 2]; int64<1>[1000000000000])", kTooLarge},
    {"Tile(float<2>[1, 2]; int64<1>[9223372036854775807])", kTooLarge},
    {"MatMul(float<100000, 100000>[1]; float<100000, 1>[1])", kTooLarge},
    {"Cholesky(float<1, 1>[1])", kOpen},
};
// clang-format on

std::vector<Tensor> ParseTensors(std::string_view list) {
  std::vector<Tensor> tensors;
  for (const std::string& text :
       std::vector<std::string>(absl::StrSplit(std::string(list), "; "))) {
    const Module module = test::Parse(Cat("c = Const() {value=", text, "}"));
    tensors.push_back(module.main().Find("c")->attr("value").tensor());
  }
  return tensors;
}

struct Invocation {
  explicit Invocation(std::string_view call) {
    const size_t open = call.find('(');
    const size_t close = call.find(')');
    operands = ParseTensors(call.substr(open + 1, close - open - 1));
    std::string text;
    std::vector<std::string> names;
    for (const Tensor& operand : operands) {
      names.push_back(Cat("x", names.size()));
      Append(text, names.back(), " = Placeholder() {dtype=", operand.dtype(), "}\n");
    }
    module =
        test::Parse(Cat(text, "op = ", call.substr(0, open + 1), Join(names), call.substr(close)));
  }
  const Operation& operation() const { return module.main().Find("op")->operation(); }

  Module module;
  std::vector<Tensor> operands;
};

std::string Outcome(const absl::StatusOr<Tensors>& results) {
  if (results.ok()) return Join(*results, "; ");
  if (absl::IsInvalidArgument(results.status())) return std::string(kFails);
  return std::string(absl::IsUnimplemented(results.status()) ? kOpen : kTooLarge);
}

TEST(KernelsTest, GiveTensorFlowsResults) {
  for (const auto& [call, expected] : kRows) {
    const Invocation invocation(call);
    const absl::StatusOr<Tensors> results = Evaluate(invocation.operation(), invocation.operands);
    if (results.ok() && expected.ends_with(']')) {
      EXPECT_TRUE(std::ranges::equal(*results, ParseTensors(expected)))
          << call << " gives " << Outcome(results);
    } else {
      EXPECT_EQ(Outcome(results), expected) << call << ": " << results.status();
    }
  }
}

Tensor Expanded(const Tensor& tensor) {
  if (ElementSize(tensor.dtype()) == 0 || tensor.num_elements() > 1000) return tensor;
  TensorBuffer buffer(tensor.dtype(), tensor.sizes());
  tensor.ExpandInto(buffer.bytes());
  return std::move(buffer).Finish();
}

// Another shape with the first few of the same elements, or an extreme value for an integer.
Tensor Spoiled(const Tensor& tensor, std::mt19937& random) {
  constexpr int64_t kValues[] = {0, 1, 2, 3, -1, -2, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
  if (IsInteger(tensor.dtype()) && tensor.num_elements() < 100 && random() % 2 == 0) {
    std::vector<int64_t> values = tensor.ToIntegers();
    if (!values.empty()) values[random() % values.size()] = kValues[random() % std::size(kValues)];
    return Tensor::OfIntegers(tensor.dtype(), {tensor.sizes().begin(), tensor.sizes().end()},
                              values);
  }
  Sizes sizes(tensor.sizes().begin(), tensor.sizes().end());
  if (random() % 3 == 0) sizes.resize(random() % 5, 1);
  if (!sizes.empty()) sizes[random() % sizes.size()] = random() % 4;
  if (tensor.dtype() == DataType::kString) return *Tensor::FromStrings(sizes, {});
  const int64_t stored = std::min<int64_t>(*CountElements(sizes), random() % 4);
  return *Tensor::FromBytes(
      tensor.dtype(), sizes,
      std::string(tensor.bytes().substr(0, stored * ElementSize(tensor.dtype()))));
}

TEST(KernelsTest, SurviveSpoiledOperandsHoweverTheyAreStored) {
  std::mt19937 random(1);
  constexpr EvaluationLimits kLimits = {.max_bytes = 1 << 16, .max_steps = 1 << 16};
  for (const Row& row : kRows) {
    const Invocation invocation(row.call);
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<Tensor> compact = invocation.operands;
      std::vector<Tensor> dense;
      for (Tensor& operand : compact) {
        if (random() % compact.size() == 0) operand = Spoiled(operand, random);
        dense.push_back(Expanded(operand));
      }
      const absl::StatusOr<Tensors> a = Evaluate(invocation.operation(), compact, kLimits);
      const absl::StatusOr<Tensors> b = Evaluate(invocation.operation(), dense, kLimits);
      if (Outcome(a) == kTooLarge || Outcome(b) == kTooLarge) continue;
      ASSERT_TRUE(a.ok() && b.ok() ? *a == *b : Outcome(a) == Outcome(b))
          << row.call << " on " << Join(compact) << ": " << Outcome(a) << " but " << Outcome(b);
      ASSERT_TRUE(!a.ok() || a->size() == invocation.operation().output_types().size());
    }
  }
}

TEST(KernelsTest, CountTheTextOfStringsAgainstTheLimit) {
  const Invocation tile("Tile(string<2>['', '']; int32<1>[10])");
  const Tensor operands[] = {*Tensor::FromStrings(Sizes{2}, {std::string(1000, 'a'), ""}),
                             tile.operands[1]};
  EXPECT_EQ(Outcome(Evaluate(tile.operation(), operands, {.max_bytes = 5000})), kTooLarge);
}

TEST(KernelsTest, DrawOnASharedBudget) {
  const Invocation negate("Neg(float<2>[1, 2])");
  EvaluationLimits budget = {.max_bytes = 12};
  EXPECT_OK(EvaluateWithin(negate.operation(), negate.operands, budget));
  EXPECT_EQ(Outcome(EvaluateWithin(negate.operation(), negate.operands, budget)), kTooLarge);
}

}  // namespace
}  // namespace graft
