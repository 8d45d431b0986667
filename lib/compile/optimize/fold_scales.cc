#include <optional>

#include "compile/optimize/constants.h"
#include "compile/optimize/passes.h"
#include "compile/optimize/rewriter.h"

namespace graft::compile {
namespace {

// Follows each product with constant weights through its sole users, while they are reshapes or
// constant factors and terms for each channel. Every step emits the whole folded form so far; all
// but the last are dead, and their arithmetic on constants is never carried out.
class ScaleFolder final : public Rewriter {
 public:
  explicit ScaleFolder(const Program& program)
      : Rewriter(program), forms_(program.instructions.size()) {}

 private:
  // product + offset, in the new program.
  struct Form {
    Instruction product;
    Value offset = nullptr;
  };

  Value Rewrite(Value old, const Instruction& copy) override {
    const Opcode opcode = old->opcode;
    if (opcode == Opcode::kConvolution || opcode == Opcode::kMatMul) {
      const Value weights = old->operands[1];
      if (old->dtype == DataType::kFloat && IsConstant(weights) && HasOneUse(weights) &&
          HasOneUse(ConstantBehind(weights))) {
        forms_[old->id] = Form{copy};
      }
    } else if (old->is_reshape()) {
      forms_[old->id] = FormBehind(old, 0);
    } else if (opcode == Opcode::kAdd || opcode == Opcode::kSub || opcode == Opcode::kMul) {
      if (const Value folded = Absorb(old, 0, copy.operands[1])) return folded;
      if (opcode != Opcode::kSub) return Absorb(old, 1, copy.operands[0]);
    }
    return nullptr;
  }

  std::optional<Form> FormBehind(Value user, int index) const {
    const Value operand = user->operands[index];
    return HasOneUse(operand) && operand->depth == user->depth ? forms_[operand->id] : std::nullopt;
  }

  // The vector that `value` repeats, if it is a finite constant that repeats every `channels`.
  Value PerChannel(Value value, int64_t channels) {
    if (!IsConstant(value)) return nullptr;
    const Source source = SourceOf(value);
    const auto axes = source.layout.Split({value->count() / channels, channels});
    if (!axes || (*axes)[0] != Layout({{value->count() / channels, 0}})) return nullptr;
    if (!IsFinite(value)) return nullptr;
    return builder_.View(source.value, {channels},
                         Layout((*axes)[1].digits(), source.layout.offset()));
  }

  Value Absorb(Value old, int index, Value other) {
    std::optional<Form> form = FormBehind(old, index);
    Value vector = form ? PerChannel(other, form->product.sizes.back()) : nullptr;
    if (vector == nullptr) return nullptr;
    if (old->opcode == Opcode::kMul) {
      Value& weights = form->product.operands[1];
      weights = builder_.Binary(Opcode::kMul, weights, vector);
      if (form->offset) form->offset = builder_.Binary(Opcode::kMul, form->offset, vector);
    } else {
      if (old->opcode == Opcode::kSub) vector = builder_.Unary(Opcode::kNeg, vector);
      form->offset = form->offset ? builder_.Binary(Opcode::kAdd, form->offset, vector) : vector;
    }
    Value value = builder_.Add(form->product);
    if (form->offset) value = builder_.Binary(Opcode::kAdd, value, form->offset);
    forms_[old->id] = std::move(form);
    return builder_.Reshape(value, old->sizes);
  }

  std::vector<std::optional<Form>> forms_;  // By old id.
};

}  // namespace

absl::StatusOr<Program> FoldScales(const Program& program) { return ScaleFolder(program).Run(); }

}  // namespace graft::compile
