// Random graphs with named sizes are refined, and then run with numbers for the names.
#include <algorithm>
#include <memory>
#include <random>
#include <vector>

#include "analysis/shape_refiner/shape_text.h"
#include "graft/ir/builder.h"
#include "helpers/expect.h"
#include "helpers/interpreter.h"

namespace graft {
namespace {

constexpr DataType kInt = DataType::kInt32;

// Adds random nodes to a graph whose arguments are two float tensors and an int32 scalar, keeping
// those that run on `example`.
class RandomGraph {
 public:
  RandomGraph(Graph& graph, std::vector<Tensor> example, std::mt19937& random, int depth)
      : graph_(graph), example_(std::move(example)), random_(random), depth_(depth) {
    for (int i = 0; i < 3; ++i) {
      const Output argument = Builder(graph).Argument("in", example_[i].dtype(), i);
      (i < 2 ? tensors_ : scalars_).push_back(argument);
      arguments_.push_back(argument);
    }
  }

  void Grow(int attempts) {
    for (int i = 0; i < attempts; ++i) {
      const NodeId first = graph_.id_limit();
      builder_ = std::make_unique<Builder>(graph_);
      const Output added = Below(3) == 0 ? NewScalar() : NewTensor();
      if (added && Runs(added)) {
        (added.dtype() == kInt ? scalars_ : tensors_).push_back(added);
        continue;
      }
      for (NodeId id = graph_.id_limit(); id-- > first;) graph_.Erase(*graph_.node(id));
    }
  }

  std::vector<Output> Everything() const {
    std::vector<Output> all = tensors_;
    all.insert(all.end(), scalars_.begin(), scalars_.end());
    return all;
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  Output Add(Op op, Operands inputs, AttrList attrs = {}) {
    return builder_->Add("n", op, inputs, std::move(attrs));
  }
  Output Number(int value) { return builder_->Const("k", Tensor::Scalar(value)); }
  Output AnyTensor() { return tensors_[std::max(Below(tensors_.size()), Below(tensors_.size()))]; }
  Output AnyScalar() {
    return Below(3) == 0 ? Number(Below(5) - 1) : scalars_[Below(scalars_.size())];
  }
  Output Vector(int length) {
    std::vector<Output> elements(length);
    for (Output& element : elements) element = AnyScalar();
    return Add(Op::kPack, std::span<const Output>(elements));
  }

  bool Runs(Output output) {
    const auto run =
        test::Interpret(graph_, {.arguments = example_, .fetches = {ToString(output)}});
    return run.ok() && run->values[0].num_elements() < 500;
  }

  Output NewScalar() {
    constexpr Op kArithmetic[] = {Op::kAddV2,    Op::kSub,     Op::kMul,    Op::kFloorDiv,
                                  Op::kFloorMod, Op::kMaximum, Op::kMinimum};
    if (Below(2) == 0) return Add(kArithmetic[Below(7)], {AnyScalar(), AnyScalar()});
    const Output shape = Add(Op::kShape, {AnyTensor()});
    if (Below(5) == 0) return Add(Op::kProd, {shape, Number(0)});
    return Add(Op::kGatherV2, {shape, Number(Below(2)), Number(0)});
  }

  Output NewTensor() {
    const Output x = AnyTensor();
    switch (Below(depth_ > 0 ? 17 : 14)) {
      case 0:
      case 1:
        return Add(Op::kAddV2, {x, AnyTensor()});
      case 2:
        return Add(Op::kMatMul, {x, AnyTensor()}, {{"transpose_b", Below(2) == 0}});
      case 3:
        return Add(Op::kConcatV2, {x, AnyTensor(), Number(Below(2))});
      case 4:
        return Add(Op::kReshape, {x, Add(Op::kPack, {AnyScalar(), Number(-1)})});
      case 5:
        return Add(Op::kReshape, {x, Vector(2)});
      case 6:
      case 7:
        return Add(Op::kStridedSlice, {x, Vector(1), Vector(1), Vector(1)},
                   {{"begin_mask", Below(2)}, {"end_mask", Below(2)}});
      case 8:
        return Add(Op::kSlice, {x, Vector(2), Vector(2)});
      case 9:
        return Add(Op::kTile, {x, Vector(2)});
      case 10:
        return Add(Op::kPad, {x, Add(Op::kPack, {Vector(2), Vector(2)})});
      case 11:
        return Add(Op::kFill, {Vector(2), builder_->Const("k", Tensor::Scalar(1.0F))});
      case 12:
        return Add(Op::kSplit, {Number(Below(2)), x}, {{"num_split", 2}});
      case 13:
        return Add(Op::kGatherV2,
                   {x, Add(Op::kRange, {AnyScalar(), AnyScalar(), AnyScalar()}), Number(0)});
      default:
        return NewFunctional();
    }
  }

  // The results of a body are like its arguments; that of a condition is whether the scalar is < 3.
  FunctionRef NewFunction(bool is_condition) {
    std::unique_ptr<Graph> body = graph_.module().NewGraph();
    RandomGraph inner(*body, example_, random_, depth_ - 1);
    if (!is_condition) inner.Grow(6);
    inner.builder_ = std::make_unique<Builder>(*body);
    const Output counter = inner.arguments_[2];
    if (is_condition) {
      inner.builder_->Result("out", inner.Add(Op::kLess, {counter, inner.Number(3)}), 0);
    } else {
      inner.builder_->Result("out", inner.tensors_.back(), 0);
      inner.builder_->Result("out", inner.AnyTensor(), 1);
      inner.builder_->Result("out", inner.Add(Op::kAddV2, {counter, inner.Number(1)}), 2);
    }
    return {std::string(graph_.module().AddFunction("f", std::move(body)).value()->name())};
  }

  Output NewFunctional() {
    const std::vector<DataType> types = {DataType::kFloat, DataType::kFloat, kInt};
    const Output x = AnyTensor(), y = AnyTensor(), n = AnyScalar();
    const FunctionRef function = NewFunction(false);
    switch (Below(3)) {
      case 0:
        return Add(Op::kPartitionedCall, {x, y, n}, {{"f", function}, {"Tout", types}});
      case 1:
        return Add(Op::kStatelessWhile, {x, y, n},
                   {{"cond", NewFunction(true)}, {"body", function}});
      default:
        return Add(
            Op::kStatelessIf, {Add(Op::kLess, {AnyScalar(), Number(2)}), x, y, n},
            {{"then_branch", function}, {"else_branch", NewFunction(false)}, {"Tout", types}});
    }
  }

  Graph& graph_;
  std::vector<Tensor> example_;
  std::mt19937& random_;
  int depth_;
  std::unique_ptr<Builder> builder_;
  std::vector<Output> arguments_, tensors_, scalars_;
};

// Arguments of shapes [a, b] and [c, d], and the scalar.
std::vector<Tensor> RandomArguments(std::mt19937& random) {
  const auto size = [&] { return static_cast<int64_t>(random() % 4) + 1; };
  const auto matrix = [&] { return Tensor::Of<float>({size(), size()}, {1.0F}); };
  return {matrix(), matrix(), Tensor::Scalar(static_cast<int>(size()) - 2)};
}

void DeclareArguments(Graph& graph, const ShapeSpec& first, const ShapeSpec& second) {
  const ShapeSpec specs[] = {first, second, ShapeSpec::Scalar()};
  for (NodeId id = 0; id < 3; ++id) EXPECT_OK(graph.SetAttr(*graph.node(id), "_shape", specs[id]));
}

// A claim must have the actual value if its symbols have values, and equal claims equal values.
void ExpectClaim(Dim claim, int64_t actual, test::SymbolValues& values, Output where) {
  const int64_t claimed = test::Substitute(claim, values)
                              .value_or(values.emplace(ToString(claim), actual).first->second);
  EXPECT_EQ(claimed, actual) << Cat(claim, " in ", where);
}

void ExpectDescribes(const Shapes& shapes, const std::vector<std::pair<Output, Tensor>>& seen,
                     test::SymbolValues values) {
  for (const auto& [output, tensor] : seen) {
    if (const Shape shape = shapes[output]; shape.has_rank()) {
      ASSERT_EQ(shape.rank(), tensor.rank()) << ToString(output);
      for (int i = 0; i < shape.rank(); ++i) ExpectClaim(shape[i], tensor.size(i), values, output);
    }
    const std::span<const Dim> elements = shapes.elements(output);
    for (int i = 0; i < std::ssize(elements); ++i) {
      if (!elements[i].is_blank()) ExpectClaim(elements[i], tensor.GetInteger(i), values, output);
    }
  }
}

// Returns whether the graph runs on these arguments.
bool ExpectRunAgrees(Graph& graph, const Shapes& symbolic, const std::vector<Tensor>& arguments) {
  std::vector<std::pair<Output, Tensor>> seen;
  bool is_ambiguous = false;
  const auto observe = [&](Output output, const Tensor& tensor) {
    // Beside a 0, any size would do for a -1.
    is_ambiguous |= output.node->op() == Op::kReshape && tensor.num_elements() == 0;
    if (&output.node->graph() == &graph) seen.emplace_back(output, tensor);
  };
  if (!test::Interpret(graph, {.arguments = arguments, .observer = observe}).ok() || is_ambiguous) {
    return false;
  }
  const Tensor &x = arguments[0], &y = arguments[1];
  ExpectDescribes(symbolic, seen,
                  {{"a", x.size(0)}, {"b", x.size(1)}, {"c", y.size(0)}, {"d", y.size(1)}});
  DeclareArguments(graph, ShapeSpec::Of(x.sizes()), ShapeSpec::Of(y.sizes()));
  const absl::StatusOr<Shapes> numeric = RefineShapes(graph);
  EXPECT_OK(numeric);
  if (numeric.ok()) ExpectDescribes(*numeric, seen, {});
  return true;
}

TEST(ShapePropertyTest, NoRunContradictsWhatIsInferred) {
  constexpr int kNumGraphs = 60;
  int num_runs = 0;
  for (int seed = 0; seed < kNumGraphs && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    Module module;
    Graph& graph = module.main();
    const std::vector<Tensor> example = RandomArguments(random);
    RandomGraph generator(graph, example, random, /*depth=*/2);
    generator.Grow(16);
    int index = 0;
    for (const Output output : generator.Everything())
      Builder(graph).Result("out", output, index++);
    DeclareArguments(graph, {"a", "b"}, seed % 5 == 0 ? ShapeSpec() : ShapeSpec{"c", "d"});

    SCOPED_TRACE(Cat("seed ", seed, "\n", Print(module)));
    ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(graph));
    for (int run = 0; run < 10; ++run) {
      num_runs +=
          ExpectRunAgrees(graph, shapes, run == 0 ? example : RandomArguments(random)) ? 1 : 0;
    }
  }
  EXPECT_GT(num_runs, 2 * kNumGraphs);
}

}  // namespace
}  // namespace graft
