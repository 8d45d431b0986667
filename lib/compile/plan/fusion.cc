// Walks backwards, so that every reader of a value has said how it would read it (a demand) before
// the value is decided. A value that is not stored hands its demands on to its operands.
#include "compile/plan/fusion.h"

#include <algorithm>
#include <optional>
#include <ranges>

namespace graft::compile {
namespace {

// Bounds the code of one kernel, and the depth of the recursion that builds its formula.
constexpr int kMaxFusedValues = 128;

class Fuser {
 public:
  explicit Fuser(const Program& program)
      : stored_(program.instructions.size()), demands_(program.instructions.size()) {}

  std::vector<bool> Run(const Program& program) && {
    for (const Update& update : program.updates) stored_[update.value->id] = true;
    Visit(program.main);
    return std::move(stored_);
  }

 private:
  struct Kernel {
    Nest nest;
    int depth = 0;
    bool takes_arithmetic = true;
    int num_fused = 0;
  };
  struct Demand {
    int kernel = 0;
    Layout layout;  // From the kernel's positions to the value's.
    bool operator==(const Demand&) const = default;
  };

  void Visit(const Block& block) {
    for (const Value result : block.results) stored_[result->id] = true;
    for (const Value value : std::views::reverse(block.instructions)) {
      if (value->opcode == Opcode::kCheck || !value->blocks.empty()) stored_[value->id] = true;
      if (!stored_[value->id] && (demands_[value->id].empty() || TryFuse(value))) continue;
      stored_[value->id] = true;
      AskForOperands(value);
    }
  }

  void Ask(Value value, const Demand& demand) {
    std::vector<Demand>& demands = demands_[value->id];
    if (demands.empty() || demands.back() != demand) demands.push_back(demand);
  }

  // A kernel with one position for each element of `value`, which reads `value`.
  Kernel& StartKernel(Value owner, Value value) {
    Ask(value, {static_cast<int>(kernels_.size()), Layout::Dense(value->count())});
    return kernels_.emplace_back(Kernel{Nest(value->count()), owner->depth});
  }

  bool TryFuse(Value value) {
    const std::vector<Demand>& demands = demands_[value->id];
    const auto has_room = [&](const Demand& demand) {
      return kernels_[demand.kernel].num_fused < kMaxFusedValues;
    };
    const auto takes_arithmetic = [&](const Demand& demand) {
      return kernels_[demand.kernel].takes_arithmetic;
    };
    if (value->opcode == Opcode::kIota) return std::ranges::all_of(demands, takes_arithmetic);
    if (value->opcode == Opcode::kView) {
      return std::ranges::all_of(demands, has_room) && TryPassThrough(value);
    }
    const Demand& demand = demands[0];
    if (!IsElementwise(value->opcode) || demands.size() > 1 || demand.layout.MayRepeat() ||
        !has_room(demand) || !takes_arithmetic(demand) ||
        kernels_[demand.kernel].depth != value->depth) {
      return false;
    }
    ++kernels_[demand.kernel].num_fused;
    for (const Value operand : value->operands) Ask(operand, demand);
    return true;
  }

  // Hands every demand on a view to its operand, or none.
  bool TryPassThrough(Value view) {
    std::vector<Demand> composed;
    for (const Demand& demand : demands_[view->id]) {
      const std::optional<Layout> layout = demand.layout.Then(view->layouts[0]);
      if (!layout || !kernels_[demand.kernel].nest.Admit(*layout)) return false;
      composed.push_back({demand.kernel, *layout});
    }
    for (const Demand& demand : composed) {
      if (view->operands[0]->opcode == Opcode::kView) ++kernels_[demand.kernel].num_fused;
      Ask(view->operands[0], demand);
    }
    return true;
  }

  void AskForOperands(Value value) {
    const Values& operands = value->operands;
    if (IsElementwise(value->opcode) || (value->opcode == Opcode::kView && !value->is_reshape())) {
      demands_[value->id].clear();
      StartKernel(value, value);
      TryFuse(value);
    } else if (value->opcode == Opcode::kAssemble) {
      for (size_t i = 0; i < operands.size(); ++i) {
        StartKernel(value, operands[i]).nest.Admit(value->layouts[i]);
      }
    } else if (value->opcode == Opcode::kReduce) {
      StartKernel(value, operands[0]).nest.Cut(operands[0]->sizes.back());
    } else if (ReadsStrided(value)) {
      Kernel& kernel = StartKernel(value, operands[0]);
      kernel.takes_arithmetic = false;
      for (const int64_t period : RowMajorStrides(operands[0]->sizes)) kernel.nest.Cut(period);
      stored_[operands[1]->id] = true;
    } else {
      for (const Value operand : operands) stored_[operand->id] = true;
      for (const Block& block : value->blocks) Visit(block);
    }
  }

  std::vector<bool> stored_;
  std::vector<std::vector<Demand>> demands_;
  std::vector<Kernel> kernels_;
};

}  // namespace

std::vector<bool> ChooseStoredValues(const Program& program) { return Fuser(program).Run(program); }

}  // namespace graft::compile
