#include "graft/ir/op_signature.h"

#include "helpers/expect.h"

namespace graft {
namespace {

TEST(BuiltinOps, EveryRowParsesAndIsFoundByItsName) {
  EXPECT_EQ(kNumBuiltinOps, 1788);
  for (int number = 0; number < kNumBuiltinOps; ++number) {
    const auto op = static_cast<Op>(number);
    OpSignature signature = BuiltinSignature(op);
    EXPECT_EQ(FindBuiltinOp(signature.name), op) << signature.name;
    signature.name += "Copy";
    EXPECT_OK(OpRegistry().Add(signature));
    for (const AttrSignature& attr : signature.attrs) {
      const AttrValue& value = attr.default_value;
      if (value.has_value() && value.kind() != AttrKind::kEmptyList) {
        EXPECT_EQ(value.kind(), attr.kind) << signature.name << " " << attr.name;
      }
    }
  }
  EXPECT_EQ(FindBuiltinOp("Conv2"), Op::kUnknown);
  EXPECT_EQ(FindBuiltinOp("zzz"), Op::kUnknown);
  EXPECT_EQ(FindBuiltinOp(""), Op::kUnknown);
}

TEST(BuiltinOps, KnowWhatCompilersNeed) {
  const OpSignature& concat = BuiltinSignature(Op::kConcatV2);
  EXPECT_FALSE(concat.inputs[0].must_be_constant);
  EXPECT_TRUE(concat.inputs[1].must_be_constant);
  EXPECT_EQ(concat.inputs[0].length_attr, "N");
  EXPECT_TRUE(BuiltinSignature(Op::kShape).reads_only_shapes);
  EXPECT_TRUE(BuiltinSignature(Op::kAssign).inputs[0].is_ref);
}

TEST(OpRegistry, ReadsEveryPartOfASignature) {
  OpRegistry ops;
  ASSERT_OK(ops.Add(
      "Warp(images: N*T, const size: int32) -> (out: &T) {N: int >= 1, T: type in [floats, int8], "
      "mode: string in ['a', 'b'] = 'b'} stateful commutative"));
  const OpSignature& warp = *ops.Find("Warp");
  EXPECT_EQ(warp.inputs[1].type, DataType::kInt32);
  EXPECT_TRUE(warp.outputs[0].is_ref && warp.is_stateful && warp.is_commutative);
  EXPECT_EQ(warp.FindAttr("N")->minimum, 1);
  EXPECT_EQ(ToString(warp.FindAttr("T")->allowed), "[float, double, bfloat16, half, int8]");
  EXPECT_EQ(warp.FindAttr("mode")->default_value.string(), "b");
}

TEST(OpRegistry, RefusesMistakes) {
  OpRegistry ops;
  EXPECT_ERROR(ops.Add("Relu(x: float)"), "already defined");
  EXPECT_ERROR(ops.Add("A(x: T)"), "'x'", "'T'");
  EXPECT_ERROR(ops.Add("A(x: N*float)"), "'N'");
  EXPECT_ERROR(ops.Add("A(x float)"), "expected ':'");
  EXPECT_ERROR(ops.Add("A() {k: long}"), "kind of attribute");
  EXPECT_ERROR(ops.Add("A() pure"), "stateful");
}

}  // namespace
}  // namespace graft
