// Seeded random graphs, whose fusions and layouts no one chose, against the evaluator.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "compile/compile_graph/compiled_model.h"
#include "graft/ir/builder.h"
#include "graft/ops/evaluator.h"
#include "graft/passes/init_graph.h"
#include "helpers/interpreter.h"
#include "helpers/random_nest.h"

namespace graft::test {
namespace {

// Proposes nodes at random and keeps those that the evaluator accepts and finds tame.
class RandomGraph {
 public:
  explicit RandomGraph(uint32_t seed) : random_(seed) {
    for (int i = 0; i < 2; ++i) {
      pool_.push_back(Source({Between(1, 2), Between(3, 9), Between(3, 9), Between(1, 20)}, true));
    }
    while (std::ssize(pool_) < kNodes) Propose();
  }

  const std::string& text() const { return text_; }

 private:
  static constexpr int kNodes = 24;
  static constexpr int64_t kMostElements = 4000;

  struct Known {
    std::string name;
    Tensor value;
  };

  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  Op OneOf(std::initializer_list<Op> ops) { return ops.begin()[random_() % ops.size()]; }

  // The text form cuts long tensors short, so this spells them out.
  Known Spell(const Tensor& value, bool is_fed) {
    std::vector<double> elements(value.num_elements());
    for (int64_t i = 0; i < value.num_elements(); ++i) elements[i] = value.GetReal(i);
    Known known = {Cat("s", serial_++), value};
    Append(text_, known.name,
           is_fed ? " = Placeholder() {dtype=float, _value=" : " = Const() {value=", value.dtype(),
           "<", Join(value.sizes()), ">[", Join(elements), "]}\n");
    return known;
  }
  Known Source(const Sizes& sizes, bool is_fed) {
    return Spell(RandomTensor(DataType::kFloat, sizes, random_), is_fed);
  }
  Known Weights(const Sizes& sizes) { return Source(sizes, Between(0, 3) == 0); }
  Known Integers(const Sizes& sizes, const Sizes& values) {
    return Spell(Tensor::OfIntegers(DataType::kInt32, sizes, values), false);
  }
  Known Vector(const Sizes& values) { return Integers({std::ssize(values)}, values); }
  // One number for each axis of x.
  template <typename Pick>
  Sizes PerAxis(const Known& x, Pick pick) {
    Sizes values;
    for (const int64_t size : x.value.sizes()) values.push_back(pick(size));
    return values;
  }

  static bool IsTame(const Tensor& value) {
    if (value.num_elements() == 0 || value.num_elements() > kMostElements) return false;
    double largest = 0;
    for (int64_t i = 0; i < value.num_elements(); ++i) {
      largest = std::max(largest, std::abs(value.GetReal(i)));
    }
    return largest > 0.2 && largest < 30 && value.rank() > 0;
  }

  void Try(Op op, const std::vector<Known>& operands, AttrList attrs = {}) {
    std::vector<Tensor> values;
    std::vector<DataType> types;
    std::vector<std::string> names;
    for (const Known& operand : operands) {
      values.push_back(operand.value);
      types.push_back(operand.value.dtype());
      names.push_back(operand.name);
    }
    ASSERT_OK(InferAttrs(BuiltinSignature(op), types, attrs));
    ASSERT_OK_AND_ASSIGN(const Operation* operation, module_.MakeOperation(op, attrs));
    const absl::StatusOr<Tensors> results = Evaluate(*operation, values);
    if (!results.ok() || !IsTame(results->front())) return;
    const bool is_fetched = std::ssize(pool_) >= kNodes - 4 || Between(0, 3) == 0;
    pool_.push_back({Cat(is_fetched ? "y" : "n", serial_++), results->front()});
    Append(text_, pool_.back().name, " = ", operation->name(), "(", Join(names), ") ", attrs, "\n");
  }

  void Propose() {
    // Mostly recent values, so that chains are long.
    const Known x =
        pool_[std::max(Between(0, std::ssize(pool_) - 1), std::ssize(pool_) - Between(1, 6))];
    switch (Between(0, 3)) {
      case 0:
        return ProposeArithmetic(x);
      case 1:
        return ProposeMovement(x);
      case 2:
        return ProposeReduction(x);
      default:
        return ProposeWindow(x);
    }
  }

  void ProposeArithmetic(const Known& x) {
    const Op binary = OneOf({Op::kAddV2, Op::kSub, Op::kMul, Op::kMaximum, Op::kMinimum});
    switch (Between(0, 2)) {
      case 0:
        return Try(OneOf({Op::kRelu, Op::kRelu6, Op::kTanh, Op::kSigmoid, Op::kErf, Op::kAbs,
                          Op::kNeg, Op::kElu, Op::kSoftplus}),
                   {x});
      case 1:
        return Try(
            binary,
            {x, Weights(PerAxis(x, [&](int64_t size) { return Between(0, 1) ? size : 1; }))});
      default:
        for (const Known& other : std::vector(pool_)) {
          if (other.name != x.name && Between(0, 1) == 0) Try(binary, {other, x});
        }
    }
  }

  void ProposeMovement(const Known& x) {
    const int rank = x.value.rank();
    Sizes order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[Between(0, rank - 1)], order.back());
    Sizes margins(2 * rank);
    for (int64_t& margin : margins) margin = Between(0, 3) / 2;
    const auto axis = [&] { return Integers({}, {Between(0, rank - 1)}); };
    switch (Between(0, 6)) {
      case 0:
        return Try(Op::kTranspose, {x, Vector(order)});
      case 1:
        return Try(Op::kReshape, {x, Vector({1, Between(1, 4), -1, Between(1, 6)})});
      case 2:
        return Try(
            Op::kStridedSlice,
            {x, Vector(PerAxis(x, [&](int64_t size) { return Between(0, size - 1); })),
             Vector(Sizes(rank)), Vector(PerAxis(x, [&](int64_t) { return Between(-2, 2) | 1; }))},
            {{"end_mask", 255}, {"begin_mask", Between(0, 15)}});
      case 3:
        return Try(Op::kPad, {x, Integers({rank, 2}, margins)});
      case 4:
        return Try(Op::kConcatV2, {x, pool_[Between(0, std::ssize(pool_) - 1)], axis()});
      case 5:
        return Try(Op::kTile, {x, Vector(PerAxis(x, [&](int64_t) { return Between(1, 2); }))});
      default:
        return Try(Op::kGatherV2, {x, Vector({Between(0, 2), 0, Between(0, 2)}), axis()});
    }
  }

  void ProposeReduction(const Known& x) {
    const int rank = x.value.rank();
    switch (Between(0, 3)) {
      case 0:
        return Try(OneOf({Op::kSum, Op::kMean, Op::kMax}), {x, Vector({Between(0, rank - 1)})},
                   {{"keep_dims", Between(0, 3) > 0}});
      case 1:
        return Try(OneOf({Op::kSoftmax, Op::kLogSoftmax}), {x});
      case 2:
        return Try(Op::kBatchMatMulV2, {x, x}, {{"adj_y", true}});
      default:
        return Try(Op::kBatchMatMulV2, {x, Weights({x.value.size(rank - 1), Between(1, 20)})});
    }
  }

  void ProposeWindow(const Known& x) {
    if (x.value.rank() != 4 || x.value.size(3) > 40) return;
    const int64_t stride = Between(1, 2);
    AttrList attrs = {{"strides", AttrValue::Ints({1, stride, stride, 1})},
                      {"padding", Between(0, 1) == 0 ? "SAME" : "VALID"}};
    const Sizes size = {Between(1, 3), Between(1, 3)};
    switch (Between(0, 2)) {
      case 0:
        return Try(Op::kConv2D, {x, Weights({size[0], size[1], x.value.size(3), Between(1, 20)})},
                   attrs);
      case 1:
        return Try(Op::kDepthwiseConv2dNative,
                   {x, Weights({size[0], size[1], x.value.size(3), Between(1, 2)})}, attrs);
      default:
        attrs.Set("ksize", AttrValue::Ints({1, size[0], size[1], 1}));
        return Try(OneOf({Op::kMaxPool, Op::kAvgPool}), {x}, attrs);
    }
  }

  std::mt19937 random_;
  Module module_;
  std::vector<Known> pool_;
  std::string text_;
  int serial_ = 0;
};

class RandomGraphs : public testing::TestWithParam<int> {};

TEST_P(RandomGraphs, MatchTheEvaluator) { ExpectMatchesEvaluator(RandomGraph(GetParam()).text()); }

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraphs, testing::Range(0, 24));

absl::StatusOr<CompiledGraph> CompileNest(uint32_t seed) {
  Module module = RandomNest(seed);
  Config config = {.variables = {{"a", ShapeSpec::Scalar()}, {"b", ShapeSpec::Scalar()}}};
  GRAFT_ASSIGN_OR_RETURN(const Boundary boundary, FindBoundary(module.main()));
  for (const Node* argument : boundary.arguments) {
    config.feeds.push_back({std::string(argument->name()), ShapeSpec::Scalar()});
  }
  for (const Node* result : boundary.results) {
    config.fetches.push_back({ToString(Builder(module.main()).Identity("y", result->input(0)))});
  }
  GRAFT_RETURN_IF_ERROR(InitGraph(module, config));
  return CompileGraph(module);
}

TEST(RandomNests, MatchTheInterpreter) {
  int num_compiled = 0;
  for (uint32_t seed = 0; seed < 32; ++seed) {
    SCOPED_TRACE(seed);
    const absl::StatusOr<CompiledGraph> compiled = CompileNest(seed);
    if (!compiled.ok()) {
      EXPECT_ERROR(compiled, "chooses between resources");
      continue;
    }
    ++num_compiled;
    ASSERT_OK_AND_ASSIGN(const CompiledModel model, CompiledModel::Of(*compiled));
    const Module original = RandomNest(seed);
    for (int i = 0; i < 3; ++i) {
      std::vector<Tensor> given = {Tensor::Scalar(3 * i), Tensor::Scalar(4 - i), Tensor::Scalar(1),
                                   Tensor::Scalar(5 - i)};
      const RunOptions options = {.arguments = {given[0], given[1]},
                                  .variables = {{"a", given[2]}, {"b", given[3]}}};
      ASSERT_OK_AND_ASSIGN(const RunResult expected, Interpret(original.main(), options));
      const Called called = model.Call(given);
      given[2] = expected.variables.at("a");
      given[3] = expected.variables.at("b");
      EXPECT_EQ(called.results, expected.values);
      EXPECT_EQ(called.arguments, given);
    }
  }
  EXPECT_GE(num_compiled, 16);
}

}  // namespace
}  // namespace graft::test
