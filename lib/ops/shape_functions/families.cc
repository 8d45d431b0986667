#include "ops/shape_functions/families.h"

#include <array>

namespace graft {
namespace shape_functions {

std::span<const ShapeFamily> AllFamilies() {
  static const ShapeFamily kFamilies[] = {
      ArrayShapes(),         ConvolutionShapes(),   ElementwiseShapes(), ForwardingShapes(),
      GatherScatterShapes(), ImageShapes(),         IndexShapes(),       IoShapes(),
      LayoutShapes(),        LinearAlgebraShapes(), ListShapes(),        LookupShapes(),
      MatMulShapes(),        NeuralNetShapes(),     ParsingShapes(),     PoolingShapes(),
      QuantizationShapes(),  QueueShapes(),         RaggedShapes(),      RandomShapes(),
      RecurrentShapes(),     ReductionShapes(),     RuntimeShapes(),     SegmentShapes(),
      SignalShapes(),        SlicingShapes(),       SparseShapes(),      StringShapes(),
      TensorArrayShapes(),   VariableShapes(),      XlaShapes(),
  };
  return kFamilies;
}

}  // namespace shape_functions

namespace {

using RulesByOp = std::array<const ShapeRule*, kNumBuiltinOps>;

[[gnu::cold]] RulesByOp IndexRules() {
  RulesByOp rules = {};
  for (const shape_functions::ShapeFamily family : shape_functions::AllFamilies()) {
    for (const shape_functions::ShapeRow& row : family) {
      for (const Op op : row.ops) rules[static_cast<int>(op)] = &row.rule;
    }
  }
  return rules;
}

bool MakesDataset(const OpSignature& signature) {
  return signature.name.find("Dataset") != std::string::npos && signature.outputs.size() == 1 &&
         signature.outputs[0].type == DataType::kVariant;
}

// Hundreds of ops need no row, since their signature says all there is to say.
[[gnu::noinline]] const ShapeRule* RuleFromSignature(Op op) {
  static constexpr ShapeRule kScalars = shape_functions::ScalarOutputs;
  const OpSignature& signature = BuiltinSignature(op);
  return signature.outputs.empty() || MakesDataset(signature) ? &kScalars : nullptr;
}

}  // namespace

const ShapeRule* BuiltinShapeRule(Op op) {
  if (!IsBuiltin(op)) return nullptr;
  static const RulesByOp kRules = IndexRules();
  const ShapeRule* rule = kRules[static_cast<int>(op)];
  return rule != nullptr ? rule : RuleFromSignature(op);
}

}  // namespace graft
