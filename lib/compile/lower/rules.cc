#include "compile/lower/rules.h"

namespace graft::compile::lowering {

Outcome::Outcome(const std::vector<Array>& arrays) {
  for (const Array& array : arrays) outputs.push_back(ToDatum(array.value()));
}

const Rule* FindRule(Op op) {
  for (const std::span<const Rule> family :
       {ElementwiseRules(), RearrangementRules(), SlicingRules(), ContractionRules(),
        ConvolutionRules(), ReductionRules(), NormalizationRules(), PoolingRules(), IndexingRules(),
        ListRules(), VariableRules(), ResizeRules(), DiagonalRules()}) {
    for (const Rule& rule : family) {
      if (rule.op == op) return &rule;
    }
  }
  return nullptr;
}

}  // namespace graft::compile::lowering
