#include "compile/backend/trial.h"
#include "compile/emit/target.h"
#include "helpers/expect.h"

namespace graft::compile {
namespace {

absl::StatusOr<ObjectCode> GenerateSample(const TargetOptions& target) {
  Trial t;
  const Value y = t.Convolution(t.Input({1, 10, 10, 33}), t.Weights({3, 3, 33, 35}), Window(2));
  t.Keep(t.Reduce(Opcode::kMax, t.Unary(Opcode::kExp, y), {3}));
  return GenerateCode(t.Build(), "model", target);
}

TEST(GenerateCodeTest, GivesTheSameBytesEachTime) {
  for (const TargetOptions& target :
       {TargetOptions{"x86_64-linux-gnu", "skylake-avx512"}, {"aarch64-linux-gnu"}}) {
    ASSERT_OK_AND_ASSIGN(const ObjectCode object, GenerateSample(target));
    EXPECT_TRUE(object.bytes == GenerateSample(target)->bytes);
    EXPECT_EQ(object.pointer_bytes, 8);
  }
}

TEST(GenerateCodeTest, KnowsTheVectorsOfEachTarget) {
  const auto lanes = [](const char* cpu, const char* features) {
    return Target::Create({"x86_64-linux-gnu", cpu, features}).value().machine().lanes;
  };
  EXPECT_EQ(lanes("", ""), 4);
  EXPECT_EQ(lanes("haswell", ""), 8);
  EXPECT_EQ(lanes("znver4", ""), 16);
  EXPECT_EQ(lanes("znver4", "-avx512f"), 8);
  EXPECT_EQ(lanes("", "+avx512f"), 16);
  EXPECT_EQ(Target::Create({"aarch64-linux-gnu"})->machine().registers, 32);
}

TEST(GenerateCodeTest, RefusesTargetsThatItCannotServe) {
  EXPECT_ERROR(GenerateSample({"toaster"}), "toaster");
  EXPECT_ERROR(GenerateSample({"x86_64-linux-gnu", "cortex-a72"}), "unknown CPU");
  EXPECT_ERROR(GenerateSample({"x86_64-linux-gnu", "i386"}), "64-bit");
  EXPECT_ERROR(GenerateSample({"x86_64-linux-gnu", "", "avx2"}), "unknown feature");
  EXPECT_ERROR(GenerateSample({"aarch64-linux-gnu", "", "-neon"}), "NEON");
}

TEST(GenerateCodeTest, RefusesConstantsPastTheLimit) {
  Trial t;
  const Sizes sizes = {kMaxConstantBytes};
  t.Keep(t.Constant(*Tensor::FromBytes(DataType::kInt32, sizes, "12345678")));
  EXPECT_ERROR(GenerateCode(t.Build(), "model", {}), "constants take more");
}

TEST(GenerateCodeTest, TheFunctionReportsBadIndicesAndFailedChecks) {
  for (const double index : {-1.0, 4.0, 0x1p32}) {
    Trial gather;
    gather.Keep(gather.Gather(gather.Input({4}), gather.Feed(DataType::kInt64, {2}, {0, index})));
    EXPECT_EQ(gather.Run().exit_code, ExitCode::kBadIndex);
  }
  Trial scatter;
  scatter.Keep(scatter.Scatter(scatter.Input({4}), scatter.Feed(DataType::kInt32, {}, {4}),
                               scatter.Input({})));
  EXPECT_EQ(scatter.Run().exit_code, ExitCode::kBadIndex);
  Trial check;
  check.Check(check.Feed(DataType::kBool, {3}, {1, 0, 1}));
  EXPECT_EQ(check.Run().exit_code, ExitCode::kFailedCheck);
}

}  // namespace
}  // namespace graft::compile
