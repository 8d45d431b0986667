#include "compile/backend/trial.h"

#include <algorithm>
#include <cmath>

#include "compile/emit/entry_point.h"
#include "compile/emit/target.h"
#include "compile/helpers/linked_code.h"
#include "compile/optimize/passes.h"

namespace graft::compile {
namespace {

ObjectCode ObjectFor(Program program, const Platform& platform) {
  if (platform.lanes == 0)
    return GenerateCode(std::move(program), "model", platform.target).value();
  const Machine machine = {platform.lanes, platform.registers};
  const Target target = Target::Create(platform.target).value();
  program = Optimize(std::move(program), machine).value();
  const Schedule schedule = Plan(program, machine);
  Code code(machine, target.triple(), target.data_layout());
  EmitEntryPoint(code, schedule, "model");
  return {target.Compile(code).value(), schedule.scratch_bytes};
}

Tensor TensorOf(DataType dtype, const Sizes& sizes, const Array& elements) {
  if (dtype == DataType::kFloat) {
    return Tensor::Of<float>(sizes, std::vector<float>(elements.begin(), elements.end()));
  }
  return Tensor::OfIntegers(dtype, sizes, std::vector<int64_t>(elements.begin(), elements.end()));
}

}  // namespace

std::vector<Platform> Platforms() {
  return {
      {},
      {.name = "Avx512Shapes", .lanes = 16, .registers = 32},
      {.name = "NeonShapes", .lanes = 4, .registers = 32},
#ifdef __x86_64__
      {.name = "Sse2", .target = {.cpu = "x86-64"}},
#endif
  };
}

Array Trial::Random(const Sizes& sizes, DataType dtype) {
  Array elements(Product(sizes));
  for (double& element : elements) {
    element = dtype == DataType::kFloat
                  ? static_cast<double>(Pick(-1024, 1024)) / 1024
                  : static_cast<double>(Pick(0, dtype == DataType::kBool ? 1 : 9));
  }
  return elements;
}

Value Trial::Feed(DataType dtype, const Sizes& sizes, Array elements) {
  inputs_.push_back(std::move(elements));
  return Argument(dtype, sizes);
}

Value Trial::Input(const Sizes& sizes, DataType dtype) {
  return Feed(dtype, sizes, Random(sizes, dtype));
}

Value Trial::Weights(const Sizes& sizes) {
  return Constant(TensorOf(DataType::kFloat, sizes, Random(sizes, DataType::kFloat)));
}

Values Trial::Repeat(Value count, Values state, absl::FunctionRef<Values(Value, Values)> body) {
  state.push_back(Splat(DataType::kInt32, 0));
  const Value goes_on = Binary(Opcode::kLess, OpenBlock(state, true).back(), count);
  Block condition = CloseBlock();
  condition.results = {goes_on};
  const Values parameters = OpenBlock(state, true);
  Values next = body(parameters.back(), {parameters.begin(), parameters.end() - 1});
  next.push_back(Binary(Opcode::kAdd, parameters.back(), Splat(DataType::kInt32, 1)));
  Block step = CloseBlock();
  step.results = next;
  Values results = Loop(state, condition, step);
  results.pop_back();
  return results;
}

Program Trial::Build() { return std::move(*this).Finish(results_, updates_).value(); }

Outcome Trial::Execute(Program program, const Platform& platform) const {
  std::vector<Tensor> arguments;
  std::vector<Tensor> results;
  for (const Value value : program.main.parameters) {
    arguments.push_back(TensorOf(value->dtype, value->sizes, inputs_[value->index]));
  }
  for (const Value value : program.main.results) {
    results.push_back(*Tensor::FromBytes(value->dtype, value->sizes, ""));
  }
  const ObjectCode object = ObjectFor(std::move(program), platform);
  const auto linked = test::LinkedCode::Link(object.bytes, "model", object.scratch_bytes).value();
  Outcome outcome{static_cast<ExitCode>(linked.Call(arguments, results))};
  results.insert(results.end(), arguments.begin(), arguments.end());
  for (const Tensor& tensor : results) {
    Array& array = outcome.results.emplace_back(tensor.num_elements());
    for (int64_t i = 0; i < std::ssize(array); ++i) array[i] = tensor.GetReal(i);
  }
  return outcome;
}

testing::AssertionResult Trial::MatchesReference(const Platform& platform) {
  constexpr double kTolerance = 2e-5;  // Of the largest magnitude in a result.
  Program program = Build();
  const Outcome expected = Interpret(program, inputs_);
  const Outcome actual = Execute(std::move(program), platform);
  if (actual.exit_code != expected.exit_code) {
    return testing::AssertionFailure() << "the exit code is " << static_cast<int>(actual.exit_code);
  }
  for (size_t i = 0; i < expected.results.size() && expected.exit_code == ExitCode::kSuccess; ++i) {
    const Array& want = expected.results[i];
    const Array& got = actual.results[i];
    double scale = 1;
    for (const double element : want) {
      if (std::isfinite(element)) scale = std::max(scale, std::abs(element));
    }
    for (size_t j = 0; j < want.size(); ++j) {
      if (got[j] == want[j] || std::abs(got[j] - want[j]) <= kTolerance * scale) continue;
      return testing::AssertionFailure()
             << "element " << j << " of result " << i << " is " << got[j] << ", not " << want[j];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace graft::compile
