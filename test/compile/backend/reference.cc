#include "compile/backend/reference.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

namespace graft::compile {
namespace {

double Narrow(double x, DataType dtype) {
  if (dtype == DataType::kFloat) return static_cast<float>(x);
  if (dtype == DataType::kBool) return x != 0;
  const auto whole = static_cast<int64_t>(x);
  if (dtype == DataType::kUInt8) return static_cast<uint8_t>(whole);
  return static_cast<double>(dtype == DataType::kInt32 ? static_cast<int32_t>(whole) : whole);
}

double Meaning(Opcode opcode, double a, double b) {
  // clang-format off
  switch (opcode) {
    case Opcode::kNeg: return -a;
    case Opcode::kAbs: return std::abs(a);
    case Opcode::kSqrt: return std::sqrt(a);
    case Opcode::kExp: return std::exp(a);
    case Opcode::kTanh: return std::tanh(a);
    case Opcode::kSigmoid: return 1 / (1 + std::exp(-a));
    case Opcode::kSin: return std::sin(a);
    case Opcode::kAdd: return a + b;
    case Opcode::kSub: return a - b;
    case Opcode::kMul: return a * b;
    case Opcode::kDiv: return a / b;
    case Opcode::kMin: return std::isnan(b) ? b : std::min(a, b);
    case Opcode::kMax: return std::isnan(b) ? b : std::max(a, b);
    case Opcode::kAnd: return a != 0 && b != 0;
    case Opcode::kOr: return a != 0 || b != 0;
    case Opcode::kEqual: return a == b;
    case Opcode::kLess: return a < b;
    case Opcode::kConvert: return a;
    default: std::abort();  // arithmetic_test.cc covers the others.
  }
  // clang-format on
}

Array ReferenceProduct(Value value, const Array& x, const Array& y) {
  const int64_t m = value->sizes[1], n = value->sizes[2], k = value->operands[0]->sizes[2];
  Array out(value->count());
  for (int64_t p = 0; p < value->count(); ++p) {
    for (int64_t i = 0; i < k; ++i)
      out[p] += x[(p / n * k) + i] * y[(((p / n / m * k) + i) * n) + (p % n)];
  }
  return out;
}

// Where a tap of the window at `place` reads the input, in pixels. Negative in the padding.
int64_t PixelUnder(Value convolution, int64_t place, int64_t tap) {
  const Sizes& input = convolution->operands[0]->sizes;
  int64_t pixel = 0;
  int64_t stride = 1;
  for (size_t i = convolution->window.size(); i > 0; --i) {
    const WindowAxis& axis = convolution->window[i - 1];
    const int64_t at = (place % convolution->sizes[i] * axis.stride) +
                       (tap % axis.size * axis.dilation) - axis.pad_low;
    if (at < 0 || at >= input[i]) return -1;
    pixel += at * stride;
    stride *= input[i];
    place /= convolution->sizes[i];
    tap /= axis.size;
  }
  return pixel + (place * stride);
}

Array ReferenceConvolution(Value value, const Array& x, const Array& filter) {
  const int64_t channels = value->operands[0]->sizes.back();
  const int64_t inputs = value->operands[1]->sizes[value->rank() - 2];
  const int64_t outputs = value->sizes.back();
  const int64_t per_group = outputs / (channels / inputs);
  Array out(value->count());
  for (int64_t place = 0; place < value->count() / outputs; ++place) {
    for (int64_t tap = 0; tap < std::ssize(filter) / inputs / outputs; ++tap) {
      const int64_t pixel = PixelUnder(value, place, tap);
      for (int64_t i = 0; i < inputs * outputs && pixel >= 0; ++i) {
        const int64_t channel = (i % outputs / per_group * inputs) + (i / outputs);
        out[(place * outputs) + (i % outputs)] +=
            x[(pixel * channels) + channel] * filter[(tap * inputs * outputs) + i];
      }
    }
  }
  return out;
}

Array ReferenceTopK(Value value, const Array& x) {
  Array out;
  std::vector<int> order(value->operands[0]->sizes.back());
  for (size_t row = 0; row < x.size(); row += order.size()) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater<>(), [&](int i) { return x[row + i]; });
    out.insert(out.end(), order.begin(), order.begin() + value->sizes.back());
  }
  return out;
}

class Reference {
 public:
  explicit Reference(const Program& program)
      : arrays_(program.instructions.size()), outcomes_(program.instructions.size()) {}

  std::vector<Array> Run(const Block& block, const std::vector<Array>& parameters) {
    for (const Value parameter : block.parameters)
      arrays_[parameter->id] = parameters[parameter->index];
    for (const Value value : block.instructions) {
      Array& array = arrays_[value->id] = Evaluate(value);
      for (double& element : array) element = Narrow(element, value->dtype);
    }
    return ArraysOf(block.results);
  }

  std::vector<Array> ArraysOf(const Values& values) const {
    std::vector<Array> arrays;
    for (const Value value : values) arrays.push_back(arrays_[value->id]);
    return arrays;
  }
  ExitCode exit_code() const { return exit_code_; }

 private:
  Array Evaluate(Value value) {
    if (value->opcode == Opcode::kResult) return outcomes_[value->operands[0]->id][value->index];
    const std::vector<Array> in = ArraysOf(value->operands);
    switch (value->opcode) {
      case Opcode::kMatMul:
        return ReferenceProduct(value, in[0], in[1]);
      case Opcode::kConvolution:
        return ReferenceConvolution(value, in[0], in[1]);
      case Opcode::kTopK:
        return ReferenceTopK(value, in[0]);
      case Opcode::kGather:
      case Opcode::kScatter:
        return Index(value, in);
      case Opcode::kCheck:
        if (in[0][0] == 0) exit_code_ = ExitCode::kFailedCheck;
        return {};
      case Opcode::kLoop: {
        std::vector<Array> state = in;
        while (Run(value->blocks[0], state)[0][0] != 0) state = Run(value->blocks[1], state);
        outcomes_[value->id] = state;
        return {};
      }
      case Opcode::kBranch: {
        const auto index = static_cast<size_t>(static_cast<int64_t>(in[0][0]));
        outcomes_[value->id] = Run(value->blocks[std::min(index, value->blocks.size() - 1)], {});
        return {};
      }
      default:
        return EachElement(value, in);
    }
  }

  static Array EachElement(Value value, const std::vector<Array>& in) {
    Array out(value->count());
    for (size_t i = 0; i < value->layouts.size() && value->opcode == Opcode::kAssemble; ++i) {
      for (int64_t p = 0; p < std::ssize(in[i]); ++p) out[value->layouts[i].At(p)] = in[i][p];
    }
    for (int64_t p = 0; p < std::ssize(out); ++p) {
      if (value->opcode == Opcode::kConstant) {
        out[p] = value->tensor.GetReal(p);
      } else if (value->opcode == Opcode::kIota) {
        out[p] = static_cast<double>(p);
      } else if (value->opcode == Opcode::kView) {
        out[p] = in[0][value->layouts[0].At(p)];
      } else if (value->opcode == Opcode::kSelect) {
        out[p] = in[0][p] != 0 ? in[1][p] : in[2][p];
      } else if (value->opcode == Opcode::kReduce) {
        const int64_t length = value->operands[0]->sizes.back();
        out[p] = in[0][p * length];
        for (int64_t i = 1; i < length; ++i)
          out[p] = Meaning(*value->combiner, out[p], in[0][(p * length) + i]);
      } else if (value->opcode == Opcode::kScan) {
        const int64_t stride = RowMajorStrides(value->sizes)[value->index];
        const bool is_first = p / stride % value->sizes[value->index] == 0;
        out[p] = is_first ? in[0][p] : Meaning(*value->combiner, out[p - stride], in[0][p]);
      } else if (IsElementwise(value->opcode)) {
        out[p] = Meaning(value->opcode, in[0][p], in.back()[p]);
      }
    }
    return out;
  }

  Array Index(Value value, const std::vector<Array>& in) {
    const bool gathers = value->opcode == Opcode::kGather;
    const int64_t length = value->operands[0]->sizes[value->index];
    const int64_t inner = RowMajorStrides(value->operands[0]->sizes)[value->index];
    const int64_t count = std::ssize(in[1]);
    Array out = gathers ? Array(value->count()) : in[0];
    for (int64_t p = 0; p < std::ssize(gathers ? out : in[2]); ++p) {
      const auto index = static_cast<int64_t>(in[1][p / inner % count]);
      const int64_t at = (((p / inner / count * length) + index) * inner) + (p % inner);
      if (index < 0 || index >= length) {
        exit_code_ = ExitCode::kBadIndex;
      } else if (gathers) {
        out[p] = in[0][at];
      } else {
        out[at] = value->combiner ? Meaning(*value->combiner, out[at], in[2][p]) : in[2][p];
      }
    }
    return out;
  }

  std::vector<Array> arrays_;
  std::vector<std::vector<Array>> outcomes_;
  ExitCode exit_code_ = ExitCode::kSuccess;
};

}  // namespace

Outcome Interpret(const Program& program, const std::vector<Array>& arguments) {
  Reference reference(program);
  std::vector<Array> results = reference.Run(program.main, arguments);
  std::vector<Array> after = arguments;
  for (const Update& update : program.updates) {
    after[update.argument->index] = reference.ArraysOf({update.value})[0];
  }
  results.insert(results.end(), after.begin(), after.end());
  return {reference.exit_code(), results};
}

}  // namespace graft::compile
