#include "compile/optimize/rewriter.h"

#include <utility>

namespace graft::compile {

Rewriter::Rewriter(const Program& program)
    : program_(program),
      uses_(program),
      renamed_(program.instructions.size()),
      outcomes_(program.instructions.size()) {}

absl::StatusOr<Program> Rewriter::Run() && {
  for (const Value argument : program_.main.parameters) {
    renamed_[argument->id] = builder_.Argument(argument->dtype, argument->sizes);
  }
  CopyInstructions(program_.main);
  std::vector<Update> updates;
  updates.reserve(program_.updates.size());
  for (const auto [argument, value] : program_.updates) {
    updates.push_back({renamed_[argument->id], renamed_[value->id]});
  }
  return std::move(builder_).Finish(Renamed(program_.main.results), std::move(updates));
}

Values Rewriter::Renamed(const Values& old) const {
  Values values = old;
  for (Value& value : values) value = renamed_[value->id];
  return values;
}

void Rewriter::CopyInstructions(const Block& block) {
  for (const Value old : block.instructions) {
    if (uses_.count(old) == 0) continue;
    Value& value = renamed_[old->id];
    if (old->opcode == Opcode::kLoop) {
      CopyLoop(old);
    } else if (old->opcode == Opcode::kBranch) {
      CopyBranch(old);
    } else if (old->opcode == Opcode::kResult) {
      value = outcomes_[old->operands[0]->id][old->index];
    } else {
      Instruction copy = *old;
      copy.operands = Renamed(old->operands);
      if (builder_.status().ok()) value = Rewrite(old, copy);
      if (value != nullptr) continue;
      value = old->opcode == Opcode::kView
                  ? builder_.View(copy.operands[0], copy.sizes, copy.layouts[0])
                  : builder_.Add(std::move(copy));
    }
  }
}

Block Rewriter::CopyBlock(const Block& block, const std::vector<int>& result_slots) {
  CopyInstructions(block);
  Block copy = builder_.CloseBlock();
  for (const int slot : result_slots) copy.results.push_back(renamed_[block.results[slot]->id]);
  return copy;
}

void Rewriter::CopyLoop(Value loop) {
  const Block& condition = loop->blocks[0];
  const Block& body = loop->blocks[1];
  Values& outcome = outcomes_[loop->id] = Renamed(loop->operands);
  std::vector<int> varying;
  Values initial;
  for (int slot = 0; slot < std::ssize(outcome); ++slot) {
    if (!uses_.NeedsSlot(loop, slot) || body.results[slot] == body.parameters[slot]) continue;
    varying.push_back(slot);
    initial.push_back(outcome[slot]);
  }
  const auto open = [&](const Block& block) {
    const Values state = builder_.OpenBlock(initial, /*is_loop=*/true);
    for (size_t i = 0; i < state.size(); ++i) outcome[varying[i]] = state[i];
    for (const Value parameter : block.parameters) {
      renamed_[parameter->id] = outcome[parameter->index];
    }
  };
  open(condition);
  Block new_condition = CopyBlock(condition, {0});
  open(body);
  const Values results = builder_.Loop(initial, std::move(new_condition), CopyBlock(body, varying));
  for (size_t i = 0; i < results.size(); ++i) outcome[varying[i]] = results[i];
}

void Rewriter::CopyBranch(Value branch) {
  Values& outcome = outcomes_[branch->id] = Values(branch->blocks[0].results.size());
  std::vector<int> needed;
  for (int slot = 0; slot < std::ssize(outcome); ++slot) {
    if (uses_.NeedsSlot(branch, slot)) needed.push_back(slot);
  }
  std::vector<Block> cases;
  for (const Block& block : branch->blocks) {
    builder_.OpenBlock({}, /*is_loop=*/false);
    cases.push_back(CopyBlock(block, needed));
  }
  const Values results = builder_.Branch(renamed_[branch->operands[0]->id], std::move(cases));
  for (size_t i = 0; i < results.size(); ++i) outcome[needed[i]] = results[i];
}

}  // namespace graft::compile
