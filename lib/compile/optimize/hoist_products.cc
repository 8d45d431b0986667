#include <algorithm>

#include "compile/optimize/constants.h"
#include "compile/optimize/passes.h"
#include "compile/optimize/rewriter.h"

namespace graft::compile {
namespace {

Value BehindReshape(Value value) { return value->is_reshape() ? value->operands[0] : value; }

class ProductHoister final : public Rewriter {
 public:
  explicit ProductHoister(const Program& program)
      : Rewriter(program), counts_steps_(program.instructions.size()) {
    for (const Instruction& instruction : program.instructions) {
      if (instruction.opcode == Opcode::kLoop) FindCounters(instruction.blocks[1]);
    }
  }

 private:
  // Marks the state that moves by a fixed step, and what is computed from that alone. An index of
  // that kind visits a sequence, whereas a token picks a few rows from a table of any size.
  void FindCounters(const Block& body) {
    for (const Value parameter : body.parameters) {
      const Value next = body.results[parameter->index];
      counts_steps_[parameter->id] =
          (next->opcode == Opcode::kAdd || next->opcode == Opcode::kSub) &&
          std::ranges::count(next->operands, parameter) == 1 &&
          std::ranges::any_of(next->operands, IsConstant);
    }
    for (const Value value : body.instructions) {
      counts_steps_[value->id] =
          (IsElementwise(value->opcode) || value->opcode == Opcode::kView) &&
          std::ranges::all_of(value->operands, [&](Value operand) {
            return counts_steps_[operand->id] || operand->depth < value->depth;
          });
    }
  }

  bool ReadsSequence(Value item) const {
    return item->opcode == Opcode::kGather && item->operands[1]->count() == 1 &&
           counts_steps_[item->operands[1]->id] && !IsConstant(item->operands[0]);
  }

  Value Rewrite(Value old, const Instruction& copy) override {
    if (old->opcode != Opcode::kMatMul || old->sizes[0] != 1 ||
        !ReadsSequence(BehindReshape(old->operands[0]))) {
      return nullptr;
    }
    const Value item = BehindReshape(copy.operands[0]);
    const Value sequence = item->operands[0];
    const Value weights = copy.operands[1];
    const int64_t steps = sequence->sizes[item->index];
    const int64_t inner = RowMajorStrides(sequence->sizes)[item->index];
    const int64_t k = weights->sizes[1];
    if (steps == 0 || inner % k != 0) return nullptr;
    const Value products =
        builder_.MatMul(builder_.Reshape(sequence, {sequence->count() / k, k}), weights);
    if (products->depth >= item->depth) return nullptr;  // The builder could not lift it.
    const Sizes sizes = {sequence->count() / steps / inner, steps, inner / k * old->sizes[2]};
    return builder_.Reshape(
        builder_.Gather(builder_.Reshape(products, sizes), item->operands[1], 1), old->sizes);
  }

  std::vector<bool> counts_steps_;  // By old id.
};

}  // namespace

absl::StatusOr<Program> HoistProducts(const Program& program) {
  return ProductHoister(program).Run();
}

}  // namespace graft::compile
