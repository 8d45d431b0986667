#include "compile/compile_graph/compiled_model.h"

#include <algorithm>
#include <cmath>

#include "graft/passes/init_graph.h"
#include "helpers/interpreter.h"

namespace graft::test {
namespace {

const Node* Reference(const Node& fetched) {
  return fetched.graph().Find(Cat("want", fetched.name().substr(1)));
}

Config Endpoints(const Graph& graph) {
  Config config;
  for (const Node& node : graph.nodes()) {
    if (IsPlaceholder(node.op())) config.feeds.push_back({std::string(node.name())});
    if (!node.name().starts_with('y')) continue;
    for (int port = 0; port < (Reference(node) != nullptr ? Reference(node) : &node)->num_outputs();
         ++port) {
      config.fetches.push_back({ToString(node.output(port))});
    }
  }
  return config;
}

Tensor FedValue(const Node& placeholder, std::mt19937& random) {
  if (placeholder.attr("_value").has_value()) return placeholder.attr("_value").tensor();
  Sizes sizes;
  for (const DimSpec& dim : placeholder.attr("shape").shape().dims()) sizes.push_back(dim.size);
  return RandomTensor(placeholder.output().dtype(), sizes, random);
}

}  // namespace

absl::StatusOr<CompiledGraph> CompileText(std::string_view text, const CompileOptions& options,
                                          const std::vector<VariableArgument>& variables) {
  Module module = Parse(text);
  Config config = Endpoints(module.main());
  config.variables = variables;
  for (Feed& feed : config.feeds) {
    const AttrValue& value = module.main().Find(feed.tensor)->attr("_value");
    if (value.has_value()) feed.shape = ShapeSpec::Of(value.tensor().sizes());
  }
  GRAFT_RETURN_IF_ERROR(InitGraph(module, config));
  return CompileGraph(module, options);
}

absl::StatusOr<CompiledModel> CompiledModel::Of(std::string_view text,
                                                const std::vector<VariableArgument>& variables) {
  GRAFT_ASSIGN_OR_RETURN(const CompiledGraph compiled, CompileText(text, {}, variables));
  return Of(compiled);
}

absl::StatusOr<CompiledModel> CompiledModel::Of(const CompiledGraph& compiled) {
  CompiledModel model;
  model.shape_ = compiled.shape;
  GRAFT_ASSIGN_OR_RETURN(
      model.code_, LinkedCode::Link(compiled.object, compiled.entry_point, compiled.scratch_bytes));
  return model;
}

Called CompiledModel::Call(std::vector<Tensor> arguments) const {
  Called called = {.arguments = std::move(arguments)};
  for (const BufferSpec& result : shape_.results) {
    called.results.push_back(Tensor::FromBytes(result.dtype, result.sizes, "").value());
  }
  called.code = code_.Call(called.arguments, called.results);
  return called;
}

Tensor RandomTensor(DataType dtype, std::span<const int64_t> sizes, std::mt19937& random) {
  const Sizes shape(sizes.begin(), sizes.end());
  const int64_t count = CountElements(sizes).value();
  if (dtype == DataType::kFloat) {
    std::vector<float> values(count);
    for (float& value : values) value = (static_cast<float>(random() % 33) / 8) - 2;
    return Tensor::Of<float>(shape, values);
  }
  const int64_t highest = dtype == DataType::kBool ? 1 : 8;
  const int64_t lowest = IsSignedInteger(dtype) ? -highest : 0;
  std::vector<int64_t> values(count);
  for (int64_t& value : values)
    value = lowest + static_cast<int64_t>(random() % (highest - lowest + 1));
  return Tensor::OfIntegers(dtype, shape, values);
}

testing::AssertionResult AreClose(const Tensor& actual, const Tensor& expected) {
  const auto differ = [&] {
    return testing::AssertionFailure() << Cat("got ", actual, ", not ", expected);
  };
  if (actual.dtype() != expected.dtype() || !std::ranges::equal(actual.sizes(), expected.sizes())) {
    return differ();
  }
  if (expected.dtype() != DataType::kFloat) {
    return actual == expected ? testing::AssertionSuccess() : differ();
  }
  double largest = 1e-2;
  for (int64_t i = 0; i < expected.num_elements(); ++i) {
    if (std::isfinite(expected.GetReal(i)))
      largest = std::max(largest, std::abs(expected.GetReal(i)));
  }
  for (int64_t i = 0; i < expected.num_elements(); ++i) {
    const double a = actual.GetReal(i);
    const double b = expected.GetReal(i);
    if (a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-4 * largest) continue;
    return differ() << Cat("; element ", i, " is ", a, ", not ", b);
  }
  return testing::AssertionSuccess();
}

void ExpectMatchesEvaluator(std::string_view text) {
  const Module module = Parse(text);
  const Graph& graph = module.main();
  const Config config = Endpoints(graph);
  std::mt19937 random(1);
  RunOptions options;
  std::vector<Tensor> arguments;
  for (const Feed& feed : config.feeds) {
    arguments.push_back(FedValue(*graph.Find(feed.tensor), random));
    options.feeds[feed.tensor] = arguments.back();
  }
  for (const Fetch& fetch : config.fetches) {
    const Output fetched = graph.GetOutput(fetch.tensor).value();
    const Node* reference = Reference(*fetched.node);
    options.fetches.push_back(
        ToString(reference != nullptr ? reference->output(fetched.port) : fetched));
  }
  ASSERT_FALSE(options.fetches.empty());
  ASSERT_OK_AND_ASSIGN(const RunResult expected, Interpret(graph, options));

  ASSERT_OK_AND_ASSIGN(const CompiledModel model, CompiledModel::Of(text));
  const Called called = model.Call(arguments);
  ASSERT_EQ(called.code, 0);
  EXPECT_EQ(called.arguments, arguments);
  for (size_t i = 0; i < config.fetches.size(); ++i) {
    EXPECT_TRUE(AreClose(called.results[i], expected.values[i])) << config.fetches[i].tensor;
  }
}

}  // namespace graft::test
