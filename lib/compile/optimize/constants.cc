#include "compile/optimize/constants.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

#include "compile/optimize/passes.h"
#include "compile/optimize/rewriter.h"

namespace graft::compile {
namespace {

void CopyRun(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
             int64_t count, int64_t size) {
  if (to_stride == 1 && from_stride == 1) {
    std::memcpy(to, from, count * size);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(to + (i * to_stride * size), from + (i * from_stride * size), size);
  }
}

void Read(const Source& source, std::span<std::byte> out) {
  Tensor tensor = Expanded(source.value->tensor);
  if (source.value->opcode == Opcode::kView) {
    const int64_t count = source.value->count();
    TensorBuffer inner(source.value->dtype, {&count, 1});
    Read(SourceOf(source.value), inner.bytes());
    tensor = std::move(inner).Finish();
  }
  const auto* from = reinterpret_cast<const std::byte*>(tensor.bytes().data());
  const int64_t size = ElementSize(tensor.dtype());
  const Layout::Digit run = source.layout.innermost();
  source.layout.ForEachRun([&](int64_t position, int64_t offset) {
    CopyRun(&out[position * size], 1, from + (offset * size), run.stride, run.size, size);
  });
}

void Place(Value piece, const Layout& layout, std::span<std::byte> out) {
  std::vector<std::byte> from(piece->bytes());
  Read(SourceOf(piece), from);
  const int64_t size = ElementSize(piece->dtype);
  const Layout::Digit run = layout.innermost();
  layout.ForEachRun([&](int64_t position, int64_t offset) {
    CopyRun(&out[offset * size], run.stride, &from[position * size], 1, run.size, size);
  });
}

bool IsArithmetic(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  return instruction.dtype == DataType::kFloat &&
         (opcode == Opcode::kNeg || opcode == Opcode::kSqrt ||
          (opcode >= Opcode::kAdd && opcode <= Opcode::kDiv));
}

// Applies `opcode` to x in place.
void Apply(Opcode opcode, std::span<float> x, Value right) {
  const auto combine = [&](auto operation) {
    const std::vector<float> y = FloatsOf(right);
    std::transform(x.begin(), x.end(), y.begin(), x.begin(), operation);
  };
  if (opcode == Opcode::kAdd) return combine(std::plus<>());
  if (opcode == Opcode::kSub) return combine(std::minus<>());
  if (opcode == Opcode::kMul) return combine(std::multiplies<>());
  if (opcode == Opcode::kDiv) return combine(std::divides<>());
  for (float& element : x) element = opcode == Opcode::kNeg ? -element : std::sqrt(element);
}

bool IsWorthFolding(const Instruction& instruction) {
  constexpr int64_t kAlwaysSmall = 4096;
  constexpr int64_t kMaxGrowth = 8;
  int64_t stored = 0;
  for (const Value operand : instruction.operands) {
    if (!IsConstant(operand)) return false;
    stored += ConstantBehind(operand)->count();
  }
  return instruction.count() <= std::max(kAlwaysSmall, kMaxGrowth * stored);
}

class ArithmeticFolder final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Value Rewrite(Value /*old*/, const Instruction& copy) override {
    // A view costs nothing where it is read with strides, but a gather would copy it first.
    if (copy.opcode == Opcode::kGather && !copy.operands[0]->is_reshape()) {
      return builder_.Gather(Folded(builder_, copy.operands[0]), copy.operands[1], copy.index);
    }
    return copy.opcode == Opcode::kView ? nullptr : Fold(builder_, copy);
  }
};

}  // namespace

// Views that do not compose stay stacked. Reading through them stores the inner ones, so those must
// be few, and no larger than the constant.
Value ConstantBehind(Value value) {
  constexpr int kMaxStackedViews = 4;
  for (int views = 0; value->opcode == Opcode::kView; ++views, value = value->operands[0]) {
    if (views == kMaxStackedViews || (views > 0 && value->layouts[0].MayRepeat())) return nullptr;
  }
  return value->opcode == Opcode::kConstant ? value : nullptr;
}

Tensor Expanded(const Tensor& tensor) {
  if (tensor.is_dense()) return tensor;
  TensorBuffer buffer(tensor.dtype(), tensor.sizes());
  tensor.ExpandInto(buffer.bytes());
  return std::move(buffer).Finish();
}

std::vector<float> FloatsOf(Value value) {
  std::vector<float> floats(value->count());
  Read(SourceOf(value), std::as_writable_bytes(std::span(floats)));
  return floats;
}

bool IsFinite(Value value) {
  return std::ranges::all_of(FloatsOf(ConstantBehind(value)),
                             [](float element) { return std::isfinite(element); });
}

Value Fold(Builder& builder, const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (opcode != Opcode::kView && opcode != Opcode::kAssemble && !IsArithmetic(instruction)) {
    return nullptr;
  }
  if (!IsWorthFolding(instruction)) return nullptr;
  const Values& operands = instruction.operands;
  if (opcode == Opcode::kView && !IsConstant(&instruction)) return nullptr;
  const int64_t count = instruction.count();
  TensorBuffer buffer(instruction.dtype, {&count, 1});
  if (opcode == Opcode::kView) {
    Read(SourceOf(&instruction), buffer.bytes());
  } else if (opcode == Opcode::kAssemble) {
    for (size_t i = 0; i < operands.size(); ++i) {
      Place(operands[i], instruction.layouts[i], buffer.bytes());
    }
  } else {
    Read(SourceOf(operands[0]), buffer.bytes());
    Apply(opcode, buffer.elements<float>(), operands.back());
  }
  return builder.Reshape(builder.Constant(std::move(buffer).Finish()), instruction.sizes);
}

Value Folded(Builder& builder, Value value) {
  const Value folded = Fold(builder, *value);
  return folded != nullptr ? folded : value;
}

absl::StatusOr<Program> FoldArithmetic(const Program& program) {
  return ArithmeticFolder(program).Run();
}

}  // namespace graft::compile
