// Gather and scatter, on an operand seen as [outer, length, inner].
#include "compile/emit/arithmetic.h"
#include "compile/emit/kernel.h"

namespace graft::compile {
namespace {

// Calls `move` for each vector of the selected slices, with its offset in the indexed tensor and
// its offset among the slices. Every index is checked before anything moves.
void ForEachSelected(
    const Kernel& kernel,
    absl::FunctionRef<void(const Index& whole, const Index& part, int lanes)> move) {
  Code& code = kernel.code;
  const Value instruction = kernel.step.instruction;
  const Sizes& sizes = instruction->operands[0]->sizes;
  const int axis = instruction->index;
  const int64_t length = sizes[axis];
  const int64_t inner = RowMajorStrides(sizes)[axis];
  const int64_t count = instruction->operands[1]->count();
  const auto index_at = [&](const Index& i) {
    return Convert((kernel.Operand(1) + i).Load(), DataType::kInt64);
  };
  code.For(count, [&](const Index& i) {
    const Val index = index_at(i);
    code.ReturnIf(Less(index, code.Of(0)) | LessEqual(code.Of(length), index),
                  code.Integer(DataType::kInt32, static_cast<int>(ExitCode::kBadIndex)));
  });
  ForEachPoint(code, {Product({sizes.begin(), sizes.begin() + axis}), count}, [&](const Point& at) {
    const Index whole = ((at[0] * length) + index_at(at[1])) * inner;
    const Index part = ((at[0] * count) + at[1]) * inner;
    ForEachPiece(code, inner, kernel.lanes(),
                 [&](const Index& first, int lanes) { move(whole + first, part + first, lanes); });
  });
}

}  // namespace

void EmitGather(const Kernel& kernel) {
  const Pointer result = kernel.BufferOf(kernel.step.destination);
  ForEachSelected(kernel, [&](const Index& whole, const Index& part, int lanes) {
    (result + part).Store((kernel.Operand(0) + whole).Load(lanes));
  });
}

void EmitScatter(const Kernel& kernel) {
  const Pointer result = kernel.BufferOf(kernel.step.destination);
  const std::optional<Opcode> combiner = kernel.step.instruction->combiner;
  ForEachSelected(kernel, [&](const Index& whole, const Index& part, int lanes) {
    const Val update = (kernel.Operand(0) + part).Load(lanes);
    const Pointer target = result + whole;
    target.Store(combiner ? Combine(*combiner, target.Load(lanes), update) : update);
  });
}

}  // namespace graft::compile
