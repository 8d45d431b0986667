#include "graft/ir/builder.h"

#include "graft/ir/config.h"
#include "helpers/expect.h"

namespace graft {
namespace {

using testing::ElementsAre;

class BuilderTest : public testing::Test {
 protected:
  Module module_;
  Builder builder_{module_.main()};
  Output x_ = builder_.Placeholder("x", DataType::kFloat, {"batch", 4});
  Output axis_ = builder_.Const("axis", Tensor::Scalar<int64_t>(1));
};

TEST_F(BuilderTest, WorksOutTypesAndLengths) {
  const Node& concat = *builder_.Add("concat", Op::kConcatV2, {x_, x_, x_, axis_}).node;
  EXPECT_EQ(ToString(concat.attrs()), "{N=3, T=float, Tidx=int64}");
  EXPECT_EQ(concat.operation().InputRange(1).first, 3);

  const Node& both = *builder_.Add("both", Op::kIdentityN, {x_, axis_}).node;
  EXPECT_THAT(both.attr("T").types(), ElementsAre(DataType::kFloat, DataType::kInt64));
  EXPECT_EQ(both.output(1).dtype(), DataType::kInt64);

  const Output index = builder_.Const("index", Tensor::Scalar(0));
  EXPECT_EQ(
      builder_.Add("stitch", Op::kDynamicStitch, {index, index, x_, x_}).node->attr("N").integer(),
      2);
  EXPECT_OK(builder_.status());
}

TEST_F(BuilderTest, AlikeNodesShareTheirOperation) {
  EXPECT_EQ(&builder_.Add("a", Op::kRelu, {x_}).node->operation(),
            &builder_.Add("b", "Relu", {x_}).node->operation());
}

TEST_F(BuilderTest, AConstantIsCheckedHoweverFewItsAttributes) {
  const auto make = [&](AttrList attrs) {
    return module_.MakeOperation(Op::kConst, std::move(attrs));
  };
  const Tensor one = Tensor::Scalar(1);
  ASSERT_OK_AND_ASSIGN(const Operation* plain, make({{"dtype", DataType::kInt32}, {"value", one}}));
  EXPECT_THAT(plain->output_types(), ElementsAre(DataType::kInt32));
  EXPECT_TRUE(plain->input_types().empty());

  EXPECT_ERROR(make({{"dtype", DataType::kFloat}, {"value", one}}), "its dtype is float");
  EXPECT_ERROR(make({{"dtype", DataType::kInt32}, {"value", 1}}), "'value' must be tensor");
  EXPECT_ERROR(make({{"T", DataType::kInt32}, {"value", one}}), "'dtype' is missing");
  EXPECT_ERROR(make({{"dtype", DataType::kInt32}, {"values", one}}), "'value' is missing");
}

TEST_F(BuilderTest, KeepsItsFirstErrorAndAddsNothingAfterIt) {
  const Output bad = builder_.Add("sum", Op::kAddV2, {x_, axis_});
  EXPECT_FALSE(bad);
  EXPECT_FALSE(builder_.Add("later", Op::kNeg, {bad}));
  EXPECT_ERROR(builder_.status(), "'sum'", "input 1 must be float", "int64");
  EXPECT_EQ(module_.main().num_nodes(), 2);
}

TEST_F(BuilderTest, RefusesWhatTheSignatureDoes) {
  const auto status_of = [&](Op op, Operands inputs, AttrList attrs = {}) {
    Builder builder(module_.main());
    builder.Add("n", op, inputs, std::move(attrs));
    return builder.status();
  };
  EXPECT_ERROR(status_of(Op::kAddV2, {x_}), "takes 2 inputs, not 1");
  EXPECT_ERROR(status_of(Op::kSqrt, {axis_}), "'T' is int64");
  EXPECT_ERROR(status_of(Op::kConv2D, {x_, x_}, {{"padding", "SAME"}}), "'strides' is missing");
  EXPECT_ERROR(status_of(Op::kBiasAdd, {x_, x_}, {{"data_format", "HWC"}}),
               "one of ['NHWC', 'NCHW']");
  EXPECT_ERROR(status_of(Op::kConcatV2, {x_, axis_}), "'N' is 1", "at least 2");
  EXPECT_ERROR(status_of(Op::kUnpack, {x_}, {{"num", int64_t{1} << 40}}), "past the limit");
  EXPECT_ERROR(status_of(Op::kNeg, {x_.node->output(1)}), "'x:1', does not exist");
}

TEST(ParseFeed, ReadsEachOptionalPart) {
  const auto describe = [](std::string_view text) {
    const Feed feed = ParseFeed(text).value();
    return Cat(feed.tensor, ' ', feed.type, ' ', feed.shape);
  };
  EXPECT_EQ(describe("x:0=float32[batch, 224,?,-1,None]"), "x:0 float [batch, 224, ?, ?, ?]");
  EXPECT_EQ(describe("a/b=[]"), "a/b unknown []");
  EXPECT_EQ(describe("x=int64"), "x int64 [*]");
  EXPECT_EQ(describe("x"), "x unknown [*]");
  EXPECT_ERROR(ParseFeed("x=flaot[1]"), "flaot");
  EXPECT_ERROR(ParseFeed("x=float[1"), "expected ']'");
}

}  // namespace
}  // namespace graft
