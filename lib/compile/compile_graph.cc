#include "graft/compile/compile_graph.h"

#include <utility>

#include "compile/backend.h"
#include "compile/lower.h"
#include "graft/ir/verifier.h"
#include "graft/support/status.h"

namespace graft {

absl::StatusOr<CompiledGraph> CompileGraph(const Module& module, const CompileOptions& options) {
  const auto announce = [&](std::string_view stage) {
    if (options.on_progress) options.on_progress(stage);
  };
  GRAFT_RETURN_IF_ERROR(CheckEntryPoint(options.entry_point));
  GRAFT_RETURN_IF_ERROR(Verify(module));

  announce("lowering the graph");
  GRAFT_ASSIGN_OR_RETURN(compile::LoweredGraph lowered, compile::Lower(module));

  announce("generating code");
  const compile::TargetOptions target = {
      .triple = options.target_triple, .cpu = options.cpu, .features = options.features};
  GRAFT_ASSIGN_OR_RETURN(
      compile::ObjectCode code,
      compile::GenerateCode(std::move(lowered.program), options.entry_point, target));
  return CompiledGraph{.object = std::move(code.bytes),
                       .entry_point = options.entry_point,
                       .shape = std::move(lowered.shape),
                       .pointer_size = code.pointer_bytes,
                       .scratch_bytes = code.scratch_bytes};
}

}  // namespace graft
