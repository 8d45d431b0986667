// BuiltinPasses(), which links every pass.
#include "graft/passes/builtin_passes.h"

namespace graft {

PassRegistry BuiltinPasses(const BuiltinPassOptions& options) {
  PassRegistry registry;
  registry.Add(InitGraphPass(options.config))
      .Add(RearrangeArgumentsPass(options.rearrange))
      .Add(RefineShapesPass(options.shapes))
      .Add(ConstAnalysisPass())
      .Add(SegmentPass(options.segment))
      .Add(FunctionalizePass())
      .Add(InlinePass())
      .Add(PrunePass(options.config, options.notify))
      .Add(FreezePass(options.state, options.config, options.notify))
      .Add(EmbedStatePass(options.state, options.notify))
      .Add(FoldConstantsPass({.shape_functions = options.shapes.shape_functions}))
      .Add(EliminateCommonSubexpressionsPass())
      .Add(EliminateDeadNodesPass())
      .Add(EncapsulatePass({.backends = {options.segment}}))
      .Add(WriteShapesPass());
  return registry;
}

}  // namespace graft
