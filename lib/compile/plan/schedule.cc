#include "compile/plan/schedule.h"

namespace graft::compile {
namespace {

template <typename AnyStep, typename Visit>
void VisitAccesses(AnyStep& step, Visit visit) {
  for (auto& operand : step.operands) visit(operand);
  for (auto* formula : {&step.input, &step.output}) {
    for (auto& term : *formula) {
      if (term.opcode == Opcode::kView) visit(term.access);
    }
  }
  if (step.destination.buffer >= 0) visit(step.destination);
}

}  // namespace

void ForEachAccess(const Step& step, absl::FunctionRef<void(const Access&)> visit) {
  VisitAccesses(step, visit);
}

void ForEachMutableAccess(Step& step, absl::FunctionRef<void(Access&)> visit) {
  VisitAccesses(step, visit);
}

std::optional<Sizes> LoopsOf(const Step& step) {
  const int64_t reduced = step.is_map() ? 1 : step.instruction->operands[0]->sizes.back();
  Nest nest(step.destination.layout.count() * reduced);
  bool fits = nest.Cut(reduced);
  const auto admit_per_result = [&](const Layout& layout) {
    Layout::Digits digits = layout.digits();
    digits.push_back({reduced, 0});
    fits = fits && nest.Admit(Layout(digits));
  };
  admit_per_result(step.destination.layout);
  for (const Term& term : step.output) {
    if (term.is_strided()) admit_per_result(term.access.layout);
  }
  for (const Term& term : step.input) {
    if (term.is_strided()) fits = fits && nest.Admit(term.access.layout);
  }
  return fits ? std::optional(nest.sizes()) : std::nullopt;
}

Schedule Plan(const Program& program, const Machine& machine) {
  Schedule schedule = FormKernels(program);
  FuseEpilogues(schedule, machine);
  ShareBuffers(schedule);
  AllocateScratch(schedule);
  return schedule;
}

}  // namespace graft::compile
