#include "compile/optimize/passes.h"

#include "compile/optimize/rewriter.h"
#include "graft/support/status.h"

namespace graft::compile {

absl::StatusOr<Program> Optimize(Program program, const Machine& machine) {
  GRAFT_ASSIGN_OR_RETURN(program, FoldArithmetic(program));
  GRAFT_ASSIGN_OR_RETURN(program, FoldScales(program));
  GRAFT_ASSIGN_OR_RETURN(program, FoldArithmetic(program));
  GRAFT_ASSIGN_OR_RETURN(program, HoistProducts(program));
  GRAFT_ASSIGN_OR_RETURN(program, ExpandProducts(program, machine));
  GRAFT_ASSIGN_OR_RETURN(program, MergeAssemblies(program));
  return Rewriter(program).Run();
}

}  // namespace graft::compile
