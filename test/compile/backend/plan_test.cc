// How many kernels and how much scratch a program is left with.
#include "compile/backend/trial.h"
#include "compile/optimize/passes.h"
#include "compile/plan/lifetimes.h"
#include "compile/plan/schedule.h"

namespace graft::compile {
namespace {

class PlanTest : public testing::Test {
 protected:
  const Schedule& Planned() {
    constexpr Machine kMachine = {.lanes = 8, .registers = 16};
    program_ = Optimize(t_.Build(), kMachine).value();
    return schedule_ = Plan(program_, kMachine);
  }
  Value Dense(Value x, int64_t units) { return t_.MatMul(x, t_.Weights({x->sizes.back(), units})); }

  Trial t_;
  Program program_;
  Schedule schedule_;
};

TEST_F(PlanTest, AProductTakesItsBiasActivationAndTranspose) {
  const Value y = t_.Binary(Opcode::kAdd, Dense(t_.Input({6, 8}), 32), t_.Weights({32}));
  const Value swish = t_.Binary(Opcode::kMul, y, t_.Unary(Opcode::kSigmoid, y));
  t_.Keep(t_.Transpose(t_.Reshape(swish, {6, 2, 16}), {1, 0, 2}));
  EXPECT_EQ(Planned().steps.size(), 1);
  EXPECT_EQ(schedule_.scratch_bytes, 0);
}

TEST_F(PlanTest, AReductionTakesWhatComesBeforeAndAfter) {
  const Value x = t_.Input({4, 50});
  t_.Keep(t_.Unary(Opcode::kSqrt, t_.Reduce(Opcode::kAdd, t_.Binary(Opcode::kMul, x, x), {1})));
  EXPECT_EQ(Planned().steps.size(), 1);
}

TEST_F(PlanTest, ArithmeticIsNotRepeatedUnderABroadcast) {
  t_.Keep(t_.Binary(Opcode::kMul, t_.Input({9, 16}), t_.Unary(Opcode::kExp, t_.Input({16}))));
  EXPECT_EQ(Planned().steps.size(), 2);
  EXPECT_EQ(schedule_.scratch_bytes, 64);
}

TEST_F(PlanTest, PartsAreWrittenStraightIntoAConcatenation) {
  const Value x = t_.Input({6, 8});
  t_.Keep(t_.Concat({Dense(x, 16), Dense(x, 8)}, 1));
  EXPECT_EQ(Planned().steps.size(), 2);
  EXPECT_EQ(schedule_.scratch_bytes, 0);
}

TEST_F(PlanTest, WeightsOfOneValueAreNotSpreadOut) {
  t_.Keep(t_.MatMul(t_.Input({4, 500}), t_.Splat(DataType::kFloat, 0.5, {500, 500})));
  EXPECT_EQ(Planned().scratch_bytes, 64);
}

TEST_F(PlanTest, AResidualIsAddedInPlace) {
  Value x = Dense(t_.Input({8, 8}), 64);
  for (int i = 0; i < 3; ++i) x = t_.Binary(Opcode::kAdd, x, Dense(Dense(x, 8), 64));
  t_.Keep(Dense(x, 4));
  EXPECT_EQ(Planned().scratch_bytes, 8 * (64 + 8) * 4);
}

TEST_F(PlanTest, ListsAndVariablesAreUpdatedInPlace) {
  const Value list = t_.Input({100, 16});
  const Value item = t_.Input({16});
  t_.Assign(list, t_.Repeat(t_.Input({}, DataType::kInt32), {list}, [&](Value i, Values state) {
    return Values{t_.Scatter(state[0], i, item)};
  })[0]);
  EXPECT_LT(Planned().scratch_bytes, 256);
}

TEST_F(PlanTest, WhatALoopReadsLivesThroughIt) {
  const Value outside = t_.Unary(Opcode::kExp, t_.Input({7}));
  t_.Keep(t_.Repeat(t_.Input({}, DataType::kInt32), {t_.Input({7})}, [&](Value, Values state) {
    return Values{t_.Scan(Opcode::kAdd, t_.Binary(Opcode::kMul, state[0], outside), 0)};
  })[0]);
  const std::vector<Lifetime> lifetimes = FindLifetimes(Planned());
  const Lifetime kept = lifetimes[schedule_.steps[0].destination.buffer];
  EXPECT_EQ(kept.first, 0);
  for (const Lifetime& other : lifetimes) EXPECT_LE(other.last, kept.last);
}

}  // namespace
}  // namespace graft::compile
