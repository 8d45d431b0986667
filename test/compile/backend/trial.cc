#include "compile/backend/trial.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "compile/emit/entry_point.h"
#include "compile/emit/target.h"
#include "compile/optimize/passes.h"
#include "graft/support/text.h"

namespace graft::compile {
namespace {

bool Shell(const std::string& command) { return std::system(command.c_str()) == 0; }  // NOLINT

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

// Links `object` with driver.c, and gives what that writes for `input`. Empty if anything fails.
std::string Drive(const std::string& object, const std::string& input, const Platform& platform) {
  const std::filesystem::path folder = Cat(testing::TempDir(), "graft_backend_", getpid());
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "model.o", std::ios::binary) << object;
  std::ofstream(folder / "input", std::ios::binary) << input;
  std::ostringstream output;
  if (Shell(Cat("cd '", folder.string(), "' && ", platform.linker, " '", GRAFT_TEST_DATA,
                "/../compile/backend/driver.c' model.o -lm -o run && ", platform.emulator,
                " ./run <input >output"))) {
    output << std::ifstream(folder / "output", std::ios::binary).rdbuf();
  }
  std::filesystem::remove_all(folder);
  return output.str();
}

}  // namespace

bool Platform::IsAvailable() const {
  return *emulator == '\0' ||
         Shell(Cat("command -v ", linker, " >/dev/null && command -v ", emulator, " >/dev/null"));
}

std::vector<Platform> Platforms() {
  return {{},
          {.name = "Wide", .lanes = 16, .registers = 32},
#ifdef __x86_64__
          {.name = "Sse2", .target = {.cpu = "x86-64"}},
#endif
          {.name = "Aarch64",
           .target = {.triple = "aarch64-linux-gnu"},
           .linker = "aarch64-linux-gnu-gcc -static",
           .emulator = "qemu-aarch64"}};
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
  std::vector<Instruction> buffers;
  for (const Values* values : {&program.main.results, &program.main.parameters}) {
    for (const Value value : *values)
      buffers.push_back({.dtype = value->dtype, .sizes = value->sizes});
  }
  const ObjectCode object = ObjectFor(std::move(program), platform);
  std::vector<int64_t> header = {object.scratch_bytes, std::ssize(results_), std::ssize(inputs_)};
  for (const Instruction& buffer : buffers) header.push_back(buffer.bytes());
  std::string input(reinterpret_cast<const char*>(header.data()), header.size() * sizeof(int64_t));
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Instruction& buffer = buffers[results_.size() + i];
    input += TensorOf(buffer.dtype, buffer.sizes, inputs_[i]).bytes();
  }

  const std::string output = Drive(object.bytes, input, platform);
  if (output.empty()) {
    ADD_FAILURE() << "the compiled program did not link, or crashed";
    return {.results = std::vector<Array>(buffers.size())};
  }
  Outcome outcome{static_cast<ExitCode>(output[0])};
  size_t offset = 1;
  for (const Instruction& buffer : buffers) {
    const Tensor tensor =
        *Tensor::FromBytes(buffer.dtype, buffer.sizes, output.substr(offset, buffer.bytes()));
    offset += buffer.bytes();
    Array& array = outcome.results.emplace_back(buffer.count());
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
    for (size_t j = 0; j < std::min(want.size(), got.size()); ++j) {
      if (got[j] == want[j] || std::abs(got[j] - want[j]) <= kTolerance * scale) continue;
      return testing::AssertionFailure()
             << "element " << j << " of result " << i << " is " << got[j] << ", not " << want[j];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace graft::compile
