// Compiled programs against the reference, on every platform.
#include <algorithm>

#include "compile/backend/trial.h"

namespace graft::compile {
namespace {

constexpr DataType kF32 = DataType::kFloat;
constexpr DataType kI32 = DataType::kInt32;

class KernelsTest : public testing::TestWithParam<Platform> {
 protected:
  void Compare() { EXPECT_TRUE(t_.MatchesReference(GetParam())); }

  Value Relu(Value x) { return t_.Binary(Opcode::kMax, x, t_.Splat(kF32, 0)); }
  Value Biased(Value x) { return t_.Binary(Opcode::kAdd, x, t_.Weights({x->sizes.back()})); }
  Value Count(int count) { return t_.Feed(kI32, {}, {static_cast<double>(count)}); }

  Trial t_;
};

TEST_P(KernelsTest, MatrixProducts) {
  const int64_t shapes[][3] = {{1, 1, 1},  {1, 64, 10}, {1, 33, 150}, {2, 7, 40},    {13, 5, 27},
                               {7, 19, 2}, {49, 3, 24}, {5, 1, 9},    {15, 130, 400}};
  for (const auto& [m, k, n] : shapes) {
    t_.Keep(Relu(Biased(t_.MatMul(t_.Input({m, k}), t_.Weights({k, n})))));
  }
  t_.Keep(t_.MatMul(t_.Input({1, 20}), t_.Input({20, 37})));
  t_.Keep(t_.MatMul(t_.Input({2, 1, 5, 6}), t_.Transpose(t_.Input({3, 11, 6}), {0, 2, 1})));
  t_.Keep(t_.MatMul(t_.Input({3, 9}, kI32), t_.Input({9, 5}, kI32)));
  t_.Keep(t_.MatMul(t_.Input({3, 9}), t_.Splat(kF32, 0.5, {9, 20})));
  t_.Keep(t_.MatMul(t_.Input({3, 0}), t_.Input({0, 5})));
  t_.Keep(t_.Unary(Opcode::kTanh, t_.MatMul(t_.Input({9, 4}), t_.Weights({4, 21}))));
  Compare();
}

TEST_P(KernelsTest, ProductsLargerThanTheCache) {
  t_.Keep(t_.MatMul(t_.Input({151, 1100}), t_.Weights({1100, 50})));
  Compare();
}

TEST_P(KernelsTest, Attention) {
  const Value x = t_.Input({10, 32});
  const auto heads = [&](const Axes& order) {
    return t_.Transpose(t_.Reshape(Biased(t_.MatMul(x, t_.Weights({32, 32}))), {10, 2, 16}), order);
  };
  const Value scores =
      t_.Binary(Opcode::kMul, t_.MatMul(heads({1, 0, 2}), heads({1, 2, 0})), t_.Splat(kF32, 0.125));
  const auto per_row = [&](Opcode combiner, Value y) {
    return t_.Reshape(t_.Reduce(combiner, y, {2}), {2, 10, 1});
  };
  const Value e =
      t_.Unary(Opcode::kExp, t_.Binary(Opcode::kSub, scores, per_row(Opcode::kMax, scores)));
  const Value weights = t_.Binary(Opcode::kDiv, e, per_row(Opcode::kAdd, e));
  t_.Keep(t_.Transpose(t_.MatMul(weights, heads({1, 0, 2})), {1, 0, 2}));
  Compare();
}

TEST_P(KernelsTest, Convolutions) {
  struct Case {
    Sizes input, filter;
    WindowAxis axis;
  };
  const Case cases[] = {
      {{1, 9, 8, 3}, {3, 3, 3, 20}, {.pad_low = 1, .pad_high = 1}},
      {{2, 9, 9, 5}, {2, 3, 5, 7}, {.stride = 2, .pad_high = 1}},
      {{1, 9, 9, 4}, {3, 3, 4, 8}, {.dilation = 2, .pad_low = -1, .pad_high = 3}},
      {{1, 6, 6, 8}, {1, 1, 8, 17}, {.stride = 2}},
      {{1, 6, 5, 12}, {3, 3, 4, 15}, {}},                               // Grouped.
      {{1, 11, 11, 19}, {3, 3, 1, 19}, {.pad_low = 1, .pad_high = 1}},  // Depthwise.
      {{2, 9, 9, 3}, {5, 5, 1, 6}, {.stride = 2, .pad_low = 2}},        // With a multiplier.
      {{1, 20, 6}, {4, 6, 1}, {}},
      {{1, 4, 5, 4, 2}, {2, 2, 2, 2, 9}, {.pad_low = 1}},
      {{1, 14, 13, 35}, {3, 3, 35, 42}, {.pad_low = 1, .pad_high = 1}},  // Winograd.
      {{1, 6, 6, 64}, {3, 3, 64, 48}, {.pad_low = 1, .pad_high = 1}},
  };
  for (const Case& c : cases) {
    const Value y =
        t_.Convolution(t_.Input(c.input), t_.Weights(c.filter), Window(c.input.size() - 2, c.axis));
    t_.Keep(Relu(Biased(t_.Binary(Opcode::kMul, Biased(y), t_.Weights({y->sizes.back()})))));
  }
  t_.Keep(t_.Convolution(t_.Transpose(t_.Input({1, 4, 6, 6}), {0, 2, 3, 1}), t_.Input({3, 3, 4, 5}),
                         Window(2)));
  Compare();
}

TEST_P(KernelsTest, ConvolutionsOfShuffledChannels) {
  const Value shuffled = t_.Transpose(t_.Input({1, 18, 18, 12, 3}), {0, 1, 2, 4, 3});
  const Value x = t_.Reshape(shuffled, {1, 18, 18, 36});
  t_.Keep(t_.Convolution(x, t_.Weights({3, 3, 36, 32}), Window(2)));
  t_.Keep(t_.Convolution(x, t_.Weights({1, 1, 36, 8}), Window(2)));
  t_.Keep(t_.TransposedConvolution(x, t_.Weights({2, 2, 12, 36}), Window(2, {.stride = 2}),
                                   {1, 36, 36, 12}));
  Compare();
}

TEST_P(KernelsTest, RandomLayers) {
  for (int i = 0; i < 3; ++i) {
    Value x = t_.Input({t_.Pick(1, 2), t_.Pick(8, 14), t_.Pick(8, 14), t_.Pick(1, 40)});
    for (int layer = 0; layer < 2; ++layer) {
      const int64_t channels = x->sizes[3];
      const WindowAxis axis = {.size = t_.Pick(0, 1) == 0 ? 3 : t_.Pick(1, 4),
                               .stride = t_.Pick(0, 3) == 0 ? 2 : 1,
                               .pad_low = t_.Pick(0, 2),
                               .pad_high = t_.Pick(0, 2)};
      const int64_t kind = t_.Pick(0, 5);
      const Sizes filter = {axis.size, axis.size, kind == 0 ? 1 : channels,
                            kind == 0 ? channels : t_.Pick(1, 48)};
      x = kind == 1 ? t_.ReduceWindow(Opcode::kAdd, x, {{}, axis, axis, {}})
                    : Relu(Biased(t_.Convolution(x, t_.Weights(filter), {axis, axis})));
      if (t_.Pick(0, 2) == 0) x = t_.Transpose(x, {0, 2, 1, 3});
    }
    t_.Keep(t_.Pick(0, 1) == 0 ? x : t_.Transpose(x, {0, 3, 1, 2}));
  }
  Compare();
}

TEST_P(KernelsTest, ResidualNetwork) {
  const Window same(2, {.pad_low = 1, .pad_high = 1});
  const Value x =
      Relu(t_.Convolution(t_.Input({1, 8, 8, 3}), t_.Weights({1, 1, 3, 32}), Window(2)));
  Value y = Relu(t_.Convolution(x, t_.Weights({3, 3, 32, 32}), same));
  y = Relu(t_.Binary(Opcode::kAdd, x, t_.Convolution(y, t_.Weights({3, 3, 32, 32}), same)));
  const WindowAxis halve = {.size = 2, .stride = 2};
  y = t_.ReduceWindow(Opcode::kMax, y, {{}, halve, halve, {}});
  y = t_.Concat({y, t_.Convolution(y, t_.Weights({1, 1, 32, 5}), Window(2))}, 3);
  t_.Keep(t_.Reduce(Opcode::kAdd, t_.Convolution(y, t_.Weights({3, 3, 1, 37}), same), {1, 2}));
  Compare();
}

TEST_P(KernelsTest, Reductions) {
  const Value x = t_.Input({3, 5, 37});
  for (const Axes& axes : {Axes{0}, {1}, {2}, {0, 2}, {0, 1, 2}}) {
    t_.Keep(t_.Reduce(Opcode::kAdd, x, axes));
    t_.Keep(t_.Reduce(Opcode::kMin, x, axes));
  }
  t_.Keep(t_.Reduce(Opcode::kMul, t_.Input({4, 3}, DataType::kInt64), {1}));
  t_.Keep(t_.Reduce(Opcode::kMax, t_.Input({2, 45}, DataType::kUInt8), {1}));
  t_.Keep(t_.Reduce(Opcode::kAnd, t_.Input({2, 21}, DataType::kBool), {0}));
  t_.Keep(t_.Reduce(Opcode::kOr, t_.Binary(Opcode::kLess, x, t_.Splat(kF32, -0.95)), {2}));
  t_.Keep(t_.ArgReduce(Opcode::kMax, x, 2, DataType::kInt64));
  t_.Keep(t_.Scan(Opcode::kAdd, x, 1));
  t_.Keep(t_.Scan(Opcode::kMul, x, 2));
  for (const int k : {1, 5, 37}) t_.Keep(t_.TopK(t_.Input({3, 37}, kI32), k).indices);
  t_.Keep(t_.TopK(x, 4).values);
  Compare();
}

TEST_P(KernelsTest, Indexing) {
  const Value table = t_.Input({3, 10, 11});
  const Value indices = t_.Input({2, 7}, DataType::kInt64);
  t_.Keep(t_.Gather(table, indices, 1));
  t_.Keep(t_.Gather(t_.Transpose(t_.Weights({4, 10}), {1, 0}), indices));
  t_.Keep(t_.Scatter(table, indices, t_.Input({3, 2, 7, 11}), 1));
  t_.Assign(table, t_.Scatter(table, indices, t_.Input({3, 10, 2, 7}), 2, Opcode::kAdd));
  Compare();
}

TEST_P(KernelsTest, Recurrence) {
  const Value sequence = t_.Input({2, 6, 5});
  const Value kernel = t_.Weights({5, 12});
  const Value recurrent = t_.Input({12, 12});
  const Values out = t_.Repeat(
      Count(5), {t_.Splat(kF32, 0, {2, 12}), t_.Splat(kF32, 0, {6, 2, 12})},
      [&](Value i, Values state) {
        const Value h = t_.Unary(
            Opcode::kTanh, t_.Binary(Opcode::kAdd, t_.MatMul(t_.Gather(sequence, i, 1), kernel),
                                     t_.MatMul(state[0], recurrent)));
        return Values{h, t_.Scatter(state[1], i, h)};
      });
  t_.Keep(out[0]);
  t_.Keep(out[1]);
  // Wide enough to be swept to and fro.
  t_.Keep(t_.Repeat(Count(2), {t_.Input({1, 150})}, [&](Value, Values state) {
    return Values{t_.MatMul(state[0], t_.Weights({150, 150}))};
  })[0]);
  Compare();
}

// Grows a program of values that all have 24 elements, so that any two can meet.
class RandomProgram {
 public:
  explicit RandomProgram(Trial& trial) : t_(trial) {}

  void Grow(Values& pool, int steps, int depth) {
    for (int i = 0; i < steps; ++i) {
      if (depth > 0 && t_.Pick(0, 5) == 0) {
        const Values results = t_.Pick(0, 2) == 0 ? AnyBranch(pool, depth) : AnyLoop(pool, depth);
        pool.insert(pool.end(), results.begin(), results.end());
      } else {
        pool.push_back(t_.Reshape(AnyOperation(pool), {24}));
      }
    }
  }

  // Mostly a recent one, which makes chains.
  Value Any(const Values& pool) {
    const int64_t last = std::ssize(pool) - 1;
    return pool[t_.Pick(t_.Pick(0, 2) == 0 ? 0 : std::max<int64_t>(last - 1, 0), last)];
  }

 private:
  Value AnyOperation(const Values& pool) {
    const Sizes shapes[] = {{2, 3, 4}, {4, 2, 3}, {3, 8, 1}, {1, 6, 4}, {2, 2, 6}, {3, 4, 2}};
    const Sizes& sizes = shapes[t_.Pick(0, 5)];
    const Value x = t_.Reshape(Any(pool), sizes);
    const Value y = t_.Reshape(Any(pool), sizes);
    const int axis = static_cast<int>(t_.Pick(0, 2));
    Sizes flat = sizes;
    flat[axis] = 1;
    const Value index = t_.Splat(kI32, static_cast<double>(t_.Pick(0, sizes[axis] - 1)));
    std::vector<Padding> padding(3);
    padding[axis] = {.low = t_.Pick(-1, 1), .high = 1, .interior = t_.Pick(0, 1)};
    Sizes starts(3);
    starts[axis] = 1;
    // clang-format off
    switch (t_.Pick(0, 11)) {
      case 0: return t_.Transpose(x, {axis, (axis + 2) % 3, (axis + 1) % 3});
      case 1: return t_.Transpose(x, {(axis + 1) % 3, (axis + 2) % 3, axis});
      case 2: return t_.Reverse(x, {axis});
      case 3: return t_.Slice(t_.Pad(x, t_.Splat(kF32, 0.5), padding), {0, 0, 0}, sizes);
      case 4: return t_.Slice(t_.Concat({x, y}, axis), starts, sizes);
      case 5: return t_.Binary(Opcode::kMin, x, t_.Reshape(t_.Reduce(Opcode::kMax, y, {axis}), flat));
      case 6: return t_.Unary(Opcode::kSigmoid, t_.MatMul(x, t_.Weights({sizes[2], sizes[2]})));
      case 7: return t_.Scatter(x, index, t_.Gather(y, index, axis), axis);
      case 8: return t_.Binary(Opcode::kMul, x, t_.Weights(flat));
      case 9: return t_.Unary(Opcode::kSin, t_.Binary(Opcode::kAdd, x, t_.Reshape(t_.Iota(kF32, 24), sizes)));
      default: return t_.Unary(Opcode::kTanh, t_.Binary(Opcode::kSub, x, y));
    }
    // clang-format on
  }

  Values AnyLoop(const Values& pool, int depth) {
    const Value count = t_.Feed(kI32, {}, {static_cast<double>(t_.Pick(0, 3))});
    return t_.Repeat(count, {Any(pool), Any(pool), Any(pool)}, [&](Value, Values inner) {
      inner.insert(inner.begin(), Any(pool));
      Grow(inner, 3, depth - 1);
      return Values{Any(inner), Any(inner), Any(inner)};
    });
  }

  Values AnyBranch(const Values& pool, int depth) {
    std::vector<Block> cases(t_.Pick(1, 3));
    for (Block& block : cases) {
      t_.OpenBlock({}, /*is_loop=*/false);
      Values inner = pool;
      Grow(inner, 2, depth - 1);
      block = t_.CloseBlock();
      block.results = {Any(inner), Any(inner)};
    }
    return t_.Branch(t_.Feed(kI32, {}, {static_cast<double>(t_.Pick(-1, 3))}), cases);
  }

  Trial& t_;
};

TEST_P(KernelsTest, RandomPrograms) {
  RandomProgram random(t_);
  const int count = GetParam().name == std::string_view("Host") ? 40 : 8;
  for (int i = 0; i < count; ++i) {
    Values pool = {t_.Input({24}), t_.Input({24})};
    random.Grow(pool, 10, 2);
    t_.Keep(pool.back());
    t_.Keep(random.Any(pool));
    t_.Assign(pool[0], random.Any(pool));
    t_.Assign(pool[1], random.Any(pool));
  }
  Compare();
}

INSTANTIATE_TEST_SUITE_P(, KernelsTest, testing::ValuesIn(Platforms()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace graft::compile
