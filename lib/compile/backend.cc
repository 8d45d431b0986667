#include "compile/backend.h"

#include <utility>

#include "compile/emit/entry_point.h"
#include "compile/emit/target.h"
#include "compile/optimize/passes.h"
#include "compile/optimize/uses.h"
#include "compile/plan/schedule.h"
#include "graft/support/status.h"

namespace graft::compile {
namespace {

absl::Status CheckConstantBytes(const Program& program) {
  const Uses uses(program);
  int64_t bytes = 0;
  for (const Value value : program.main.instructions) {
    if (value->opcode == Opcode::kConstant && uses.count(value) > 0) bytes += value->bytes();
    if (bytes > kMaxConstantBytes) {
      return LimitExceeded("the model's constants take more than ", kMaxConstantBytes,
                           " bytes; pass the largest as arguments");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ObjectCode> GenerateCode(Program program, const std::string& entry_point,
                                        const TargetOptions& target) {
  GRAFT_ASSIGN_OR_RETURN(const Target generator, Target::Create(target));
  GRAFT_RETURN_IF_ERROR(CheckConstantBytes(program));
  GRAFT_ASSIGN_OR_RETURN(program, Optimize(std::move(program), generator.machine()));
  GRAFT_RETURN_IF_ERROR(CheckConstantBytes(program));

  ObjectCode object{.pointer_bytes = generator.pointer_bytes(), .triple = generator.triple()};
  Code code(generator.machine(), generator.triple(), generator.data_layout());
  {
    // LLVM has its own copy of the weights after this, so ours can go.
    const Program optimized = std::move(program);
    const Schedule schedule = Plan(optimized, generator.machine());
    object.scratch_bytes = schedule.scratch_bytes;
    EmitEntryPoint(code, schedule, entry_point);
  }
  GRAFT_ASSIGN_OR_RETURN(object.bytes, generator.Compile(code));
  return object;
}

}  // namespace graft::compile
