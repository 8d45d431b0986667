#include <cmath>
#include <limits>

#include "compile/backend/trial.h"
#include "gmock/gmock.h"

namespace graft::compile {
namespace {

using ::testing::NanSensitiveDoubleEq;
using ::testing::Pointwise;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

class ArithmeticTest : public testing::TestWithParam<Platform> {};

TEST_P(ArithmeticTest, FunctionsAreAccurateAndReachTheirLimits) {
  struct Function {
    Opcode opcode;
    double (*exact)(double);
    double tolerance = 6e-7;  // Relative.
  };
  const Function functions[] = {
      {Opcode::kExp, std::exp},
      {Opcode::kLog, std::log},
      {Opcode::kTanh, std::tanh},
      {Opcode::kSigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, 6e-6},
      {Opcode::kErf, std::erf},
      {Opcode::kErfc, std::erfc, 6e-6},
      {Opcode::kFloor, std::floor, 0},
      {Opcode::kCeil, std::ceil, 0},
      {Opcode::kRound, std::nearbyint, 0},
      {Opcode::kExpm1, std::expm1},
      {Opcode::kAtanh, std::atanh},
  };
  Array inputs = {kNan, kInf, -kInf, 0, 1, 2.5, -3.5, 1e-40F, 88.7F, 88.8F, 3e38F, -3e38F};
  for (int i = -7000; i < 1800; ++i) {  // From 1e-9 to 200.
    const auto x = static_cast<float>(std::pow(1.003, i));
    inputs.insert(inputs.end(), {x, -x});
  }
  Trial t;
  const Value x = t.Feed(DataType::kFloat, {std::ssize(inputs)}, inputs);
  for (const Function& function : functions) t.Keep(t.Unary(function.opcode, x));
  const Outcome outcome = t.Run(GetParam());

  for (size_t f = 0; f < std::size(functions); ++f) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const double want = static_cast<float>(functions[f].exact(inputs[i]));
      const double got = outcome.results[f].at(i);
      const bool is_limit = std::abs(want) == 1 && std::abs(inputs[i]) > 100;
      const double slack = is_limit ? 0 : (functions[f].tolerance * std::abs(want)) + 2e-38;
      ASSERT_TRUE(std::isfinite(want) ? std::abs(got - want) <= slack
                                      : got == want || (std::isnan(got) && std::isnan(want)))
          << "function " << f << " of " << inputs[i] << " is " << got << ", not " << want;
    }
  }
}

TEST_P(ArithmeticTest, EdgeCases) {
  constexpr double kLowest = std::numeric_limits<int32_t>::min();
  constexpr DataType kInt = DataType::kInt32;
  struct Case {
    Opcode opcode;
    DataType dtype;
    Array x, y, expected;
  };
  const Case cases[] = {
      {Opcode::kDiv, kInt, {-7, 7, kLowest, 5}, {2, 0, -1, -1}, {-3, 7, kLowest, -5}},
      {Opcode::kRem, kInt, {-7, 7, kLowest}, {2, 0, -1}, {-1, 0, 0}},
      {Opcode::kDiv, DataType::kUInt8, {255, 200}, {255, 3}, {1, 66}},
      {Opcode::kRem, DataType::kFloat, {-7.5, 1}, {2, 0}, {-1.5, kNan}},
      {Opcode::kShiftLeft, kInt, {1, 1, 3}, {40, -1, 2}, {kLowest, 1, 12}},
      {Opcode::kShiftRight, kInt, {-8, -8}, {1, 99}, {-4, -1}},
      {Opcode::kShiftRight, DataType::kUInt8, {200, 200}, {1, 200}, {100, 1}},
      {Opcode::kMax, DataType::kFloat, {kNan, 1, 2}, {1, kNan, -kInf}, {kNan, kNan, 2}},
      {Opcode::kMin, DataType::kFloat, {kNan, 1, 2}, {1, kNan, -kInf}, {kNan, kNan, -kInf}},
      {Opcode::kNotEqual, DataType::kFloat, {kNan, 0}, {kNan, -0.0}, {1, 0}},
      {Opcode::kLessEqual, DataType::kUInt8, {200, 3}, {100, 3}, {0, 1}},
      {Opcode::kXor, DataType::kBool, {0, 1, 1}, {0, 0, 1}, {0, 1, 0}},
      {Opcode::kPow, DataType::kFloat, {-2, 4}, {3, 0.5}, {-8, 2}},
  };
  Trial t;
  const auto feed = [&](DataType dtype, const Array& x) {
    return t.Feed(dtype, {std::ssize(x)}, x);
  };
  std::vector<Array> expected;
  const auto expect = [&](Value value, const Array& elements) {
    t.Keep(value);
    expected.push_back(elements);
  };
  for (const Case& c : cases)
    expect(t.Binary(c.opcode, feed(c.dtype, c.x), feed(c.dtype, c.y)), c.expected);
  const Value wild = feed(DataType::kFloat, {kNan, -1.9, 1e20, -kInf});
  expect(t.Convert(wild, kInt), {0, -1, -kLowest - 1, kLowest});
  expect(t.Convert(wild, DataType::kBool), {1, 1, 1, 1});
  expect(t.Binary(Opcode::kMax, wild, t.Splat(DataType::kFloat, 0)), {kNan, 0, 1e20F, 0});
  expect(t.Reduce(Opcode::kMax, wild, {0}), {kNan});
  expect(t.ArgReduce(Opcode::kMax, wild, 0, kInt), {2});
  expect(t.TopK(wild, 3).indices, {0, 2, 1});
  const Outcome outcome = t.Run(GetParam());
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_THAT(outcome.results[i], Pointwise(NanSensitiveDoubleEq(), expected[i])) << "case " << i;
  }
}

INSTANTIATE_TEST_SUITE_P(, ArithmeticTest, testing::ValuesIn(Platforms()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace graft::compile
