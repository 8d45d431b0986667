// What the passes leave. That it still computes the same is for kernels_test.cc.
#include <limits>

#include "compile/backend/trial.h"
#include "compile/optimize/passes.h"
#include "compile/optimize/tiling.h"

namespace graft::compile {
namespace {

constexpr Machine kAvx2 = {.lanes = 8, .registers = 16};

Program Optimized(Trial& trial) { return Optimize(trial.Build(), kAvx2).value(); }

Values Find(const Program& program, Opcode opcode) {
  Values found;
  for (const Instruction& instruction : program.instructions) {
    if (instruction.opcode == opcode) found.push_back(&instruction);
  }
  return found;
}

TEST(OptimizeTest, BatchNormalisationLeavesOneAddition) {
  Trial t;
  Value y = t.Convolution(t.Input({1, 4, 4, 3}), t.Weights({1, 1, 3, 8}), Window(2));
  const Value scale = t.Binary(Opcode::kDiv, t.Weights({8}), t.Splat(DataType::kFloat, 3));
  y = t.Binary(Opcode::kMul, scale, t.Binary(Opcode::kSub, y, t.Weights({8})));
  t.Keep(t.Binary(Opcode::kAdd, y, t.Weights({8})));
  const Program program = Optimized(t);
  EXPECT_EQ(Find(program, Opcode::kAdd).size(), 1);
  for (const Opcode gone : {Opcode::kMul, Opcode::kSub, Opcode::kDiv, Opcode::kConvolution}) {
    EXPECT_TRUE(Find(program, gone).empty());
  }
}

TEST(OptimizeTest, KeepsScalesThatAreNotPerChannelOrNotFinite) {
  Trial t;
  const auto scaled = [&](Value scale) {
    t.Keep(t.Binary(Opcode::kMul, t.MatMul(t.Input({4, 4}), t.Weights({4, 4})), scale));
  };
  scaled(t.Weights({4, 1}));
  scaled(t.Splat(DataType::kFloat, std::numeric_limits<double>::infinity()));
  EXPECT_EQ(Find(Optimized(t), Opcode::kMul).size(), 2);
}

TEST(OptimizeTest, SharedWeightsArePackedOnce) {
  Trial t;
  const Tensor weights = t.Weights({40, 40})->tensor;
  t.Keep(t.MatMul(t.MatMul(t.Input({6, 40}), t.Constant(weights)), t.Constant(weights)));
  EXPECT_EQ(Find(Optimized(t), Opcode::kConstant).size(), 1);
}

TEST(OptimizeTest, WeightsArePackedThroughViewsThatDoNotCompose) {
  Trial t;
  const Value weights = t.Reshape(t.Transpose(t.Weights({4, 5, 12}), {1, 0, 2}), {5, 48});
  t.Keep(t.MatMul(t.Input({6, 5}), weights));
  const Program program = Optimized(t);
  const Value packed = Find(program, Opcode::kPackedMatMul).at(0)->operands[1];
  ASSERT_TRUE(packed->is_reshape());
  EXPECT_EQ(packed->operands[0]->opcode, Opcode::kConstant);
}

TEST(OptimizeTest, HoistsProductsOfSequencesButNotOfTables) {
  Trial t;
  const Value sequence = t.Input({10, 1, 4});
  const Value tokens = t.Input({10}, DataType::kInt32);
  const Values sums =
      t.Repeat(t.Splat(DataType::kInt32, 10), {t.Input({1, 8})}, [&](Value i, Values state) {
        for (const Value index : {i, t.Gather(tokens, i)}) {
          state[0] = t.Binary(Opcode::kAdd, state[0],
                              t.MatMul(t.Gather(sequence, index), t.Weights({4, 8})));
        }
        return state;
      });
  t.Keep(sums[0]);
  const Program program = Optimized(t);
  const Values products = Find(program, Opcode::kPackedMatMul);
  ASSERT_EQ(products.size(), 2);
  EXPECT_EQ(products[0]->depth, 0);
  EXPECT_EQ(products[0]->sizes, Sizes({1, 10, 8}));
  EXPECT_EQ(products[1]->depth, 1);
}

TEST(OptimizeTest, DropsLoopStateThatIsUnusedOrUnchangedButKeepsChecks) {
  Trial t;
  const Value x = t.Input({3});
  t.Keep(t.Repeat(t.Input({}, DataType::kInt32), {x, x}, [&](Value i, Values state) {
    t.Check(t.Binary(Opcode::kLess, i, t.Splat(DataType::kInt32, 5)));
    return Values{state[0], t.Unary(Opcode::kExp, state[1])};
  })[0]);
  const Program program = Optimized(t);
  EXPECT_EQ(program.main.results, Values{program.main.parameters[0]});
  EXPECT_EQ(Find(program, Opcode::kLoop).at(0)->operands.size(), 1);
  EXPECT_EQ(Find(program, Opcode::kCheck).size(), 1);
  EXPECT_TRUE(Find(program, Opcode::kExp).empty());
}

TEST(OptimizeTest, APaddedConcatenationIsOneAssembly) {
  Trial t;
  const Value joined = t.Concat({t.Input({1, 5, 5, 2}), t.Input({1, 5, 5, 3})}, 3);
  t.Keep(t.Convolution(joined, t.Weights({3, 3, 5, 4}), Window(2, {.pad_low = 1, .pad_high = 1})));
  EXPECT_EQ(Find(Optimized(t), Opcode::kAssemble).size(), 1);
}

TEST(OptimizeTest, UsesWinogradWhereItGains) {
  const auto side = [](int64_t size, int64_t channels, int64_t stride) {
    Trial t;
    t.Keep(t.Convolution(t.Input({1, size, size, channels}), t.Weights({3, 3, channels, 48}),
                         Window(2, {.stride = stride})));
    const Program program = Optimized(t);
    const Values found = Find(program, Opcode::kWinograd);
    return found.empty() ? 0 : found[0]->sizes[1];
  };
  EXPECT_EQ(side(30, 32, 1), 4);
  EXPECT_EQ(side(8, 64, 1), 2);
  EXPECT_EQ(side(30, 3, 1), 0);
  EXPECT_EQ(side(30, 32, 2), 0);
}

TEST(TilingTest, TilesFitInTheRegisters) {
  for (const Machine machine : {kAvx2, Machine{4, 32}, Machine{16, 32}}) {
    for (const int64_t columns : {3, 24, 100, 1024}) {
      const int vectors = static_cast<int>(PanelWidth(machine, 196, columns) / machine.lanes);
      EXPECT_LT((MaxTileRows(machine, vectors) + 1) * vectors, machine.registers);
      EXPECT_GE(MaxTileRows(machine, vectors) * vectors, kIndependentSums);
    }
  }
}

}  // namespace
}  // namespace graft::compile
