#include <utility>

#include "compile/plan/fusion.h"
#include "compile/plan/schedule.h"
#include "compile/program/winograd.h"

namespace graft::compile {
namespace {

using Steps = std::vector<Step>;

class KernelFormer {
 public:
  explicit KernelFormer(const Program& program)
      : stored_(ChooseStoredValues(program)),
        buffers_(program.instructions.size(), -1),
        outcomes_(program.instructions.size()) {}

  Schedule Run(const Program& program) && {
    for (const Value argument : program.main.parameters) {
      buffers_[argument->id] =
          NewBuffer({Buffer::Kind::kArgument, argument->bytes(), argument->index});
    }
    Steps steps = FormBlock(program.main);
    int index = 0;
    for (const Value result : program.main.results) {
      Copy(steps, Whole(result), NewBuffer({Buffer::Kind::kResult, result->bytes(), index++}));
    }
    Values values;
    std::vector<int> arguments;
    for (const Update& update : program.updates) {
      values.push_back(update.value);
      arguments.push_back(buffers_[update.argument->id]);
    }
    CopyAtOnce(steps, values, arguments);
    schedule_.steps = std::move(steps);
    return std::move(schedule_);
  }

 private:
  // The terms of one formula so far, by the value and layout that they stand for.
  struct Draft {
    Formula terms;
    std::vector<std::pair<Value, Layout>> meanings;
  };

  int NewBuffer(Buffer buffer) {
    schedule_.buffers.push_back(std::move(buffer));
    return static_cast<int>(schedule_.buffers.size()) - 1;
  }
  int NewScratch(Value like) { return NewBuffer({.bytes = like->bytes()}); }

  bool IsInMemory(Value value) const { return buffers_[value->id] >= 0; }
  Access Whole(Value value) const {
    return {buffers_[value->id], value->dtype, Layout::Dense(value->count())};
  }

  Access Strided(Value value) const {
    Layout layout = Layout::Dense(value->count());
    for (; !IsInMemory(value); value = value->operands[0]) layout = *layout.Then(value->layouts[0]);
    return {buffers_[value->id], value->dtype, layout};
  }

  int AddTerm(Draft& draft, Value value, const Layout& layout) const {
    for (int i = 0; i < std::ssize(draft.meanings); ++i) {
      if (draft.meanings[i].first == value && draft.meanings[i].second == layout) return i;
    }
    Term term{.opcode = value->opcode,
              .dtype = value->dtype,
              .access = {buffers_[value->id], value->dtype, layout}};
    if (value->opcode == Opcode::kConstant && layout.digits().size() <= 1 &&
        layout.innermost().stride == 0) {
      term.constant = value;
    } else if (IsInMemory(value)) {
      term.opcode = Opcode::kView;
    } else if (value->opcode == Opcode::kView) {
      return AddTerm(draft, value->operands[0], *layout.Then(value->layouts[0]));
    } else {
      for (const Value operand : value->operands) {
        term.operands.push_back(AddTerm(draft, operand, layout));
      }
    }
    draft.terms.push_back(std::move(term));
    draft.meanings.emplace_back(value, layout);
    return static_cast<int>(draft.terms.size()) - 1;
  }

  Formula FormulaOf(Value value) const {
    Draft draft;
    AddTerm(draft, value, Layout::Dense(value->count()));
    return std::move(draft.terms);
  }

  static void Copy(Steps& steps, const Access& from, int to) {
    if (from.layout.count() == 0) return;
    steps.push_back({.output = {{.opcode = Opcode::kView, .dtype = from.dtype, .access = from}},
                     .destination = {to, from.dtype, from.layout}});
  }

  // By way of temporaries, since a value may be in another's target. Few of them survive sharing.
  void CopyAtOnce(Steps& steps, const Values& values, const std::vector<int>& targets) {
    std::vector<Access> temporaries;
    for (const Value value : values) {
      temporaries.push_back(Whole(value));
      temporaries.back().buffer = NewScratch(value);
      Copy(steps, Whole(value), temporaries.back().buffer);
    }
    for (size_t i = 0; i < values.size(); ++i) Copy(steps, temporaries[i], targets[i]);
  }

  Steps FormBlock(const Block& block) {
    Steps steps;
    for (const Value value : block.instructions) {
      if (!stored_[value->id]) continue;
      int& buffer = buffers_[value->id];
      if (value->opcode == Opcode::kConstant) {
        buffer = NewBuffer({Buffer::Kind::kConstant, value->bytes(), 0, value->tensor});
      } else if (value->is_reshape()) {
        buffer = buffers_[value->operands[0]->id];
      } else if (value->opcode == Opcode::kResult) {
        buffer = outcomes_[value->operands[0]->id][value->index];
      } else if (value->opcode == Opcode::kLoop) {
        FormLoop(steps, value);
      } else if (value->opcode == Opcode::kBranch) {
        FormBranch(steps, value);
      } else if (value->opcode == Opcode::kCheck) {
        steps.push_back({.instruction = value, .operands = {Whole(value->operands[0])}});
      } else {
        buffer = FormKernel(steps, value);
      }
    }
    return steps;
  }

  int FormKernel(Steps& steps, Value value) {
    const Values& operands = value->operands;
    const int buffer = NewScratch(value);
    if (value->opcode == Opcode::kAssemble) {
      for (size_t i = 0; i < operands.size(); ++i) {
        steps.push_back({.output = FormulaOf(operands[i]),
                         .destination = {buffer, value->dtype, value->layouts[i]}});
      }
      return buffer;
    }
    Step step{.instruction = value,
              .output = {{.dtype = value->dtype}},
              .destination = {buffer, value->dtype, Layout::Dense(value->count())}};
    if (value->opcode <= Opcode::kView) {
      step.instruction = nullptr;
      step.output = FormulaOf(value);
    } else if (value->opcode == Opcode::kReduce) {
      step.input = FormulaOf(operands[0]);
    } else if (ReadsStrided(value)) {
      step.operands = {Strided(operands[0]), Whole(operands[1])};
      if (value->opcode == Opcode::kWinograd) step.operands.push_back(NewWorkspace(value));
    } else if (value->opcode == Opcode::kScatter) {
      Copy(steps, Whole(operands[0]), buffer);
      step.operands = {Whole(operands[2]), Whole(operands[1])};
    } else {
      for (const Value operand : operands) step.operands.push_back(Whole(operand));
    }
    steps.push_back(std::move(step));
    return buffer;
  }

  Access NewWorkspace(Value winograd) {
    const int64_t count =
        winograd->index *
        WorkspaceRowLength(winograd->sizes[1], winograd->operands[0]->sizes[3], winograd->sizes[3]);
    return {NewBuffer({.bytes = count * ElementSize(winograd->dtype)}), winograd->dtype,
            Layout::Dense(count)};
  }

  void FormLoop(Steps& steps, Value loop) {
    std::vector<int>& state = outcomes_[loop->id];
    for (const Value initial : loop->operands) {
      state.push_back(NewScratch(initial));
      Copy(steps, Whole(initial), state.back());
    }
    Step step{.instruction = loop};
    for (const Block& block : loop->blocks) {
      for (const Value parameter : block.parameters) {
        buffers_[parameter->id] = state[parameter->index];
      }
      step.blocks.push_back(FormBlock(block));
    }
    step.operands = {Whole(loop->blocks[0].results[0])};
    CopyAtOnce(step.blocks[1], loop->blocks[1].results, state);
    steps.push_back(std::move(step));
  }

  void FormBranch(Steps& steps, Value branch) {
    std::vector<int>& results = outcomes_[branch->id];
    for (const Value like : branch->blocks[0].results) results.push_back(NewScratch(like));
    Step step{.instruction = branch, .operands = {Whole(branch->operands[0])}};
    for (const Block& block : branch->blocks) {
      Steps& inner = step.blocks.emplace_back(FormBlock(block));
      for (size_t i = 0; i < results.size(); ++i) Copy(inner, Whole(block.results[i]), results[i]);
    }
    steps.push_back(std::move(step));
  }

  std::vector<bool> stored_;
  std::vector<int> buffers_;                // By value, once it has been computed.
  std::vector<std::vector<int>> outcomes_;  // The buffers of each loop's and branch's results.
  Schedule schedule_;
};

}  // namespace

Schedule FormKernels(const Program& program) { return KernelFormer(program).Run(program); }

}  // namespace graft::compile
