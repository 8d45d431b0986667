#include "compile/optimize/uses.h"

namespace graft::compile {

Uses::Uses(const Program& program)
    : counts_(program.instructions.size()),
      slots_(program.instructions.size()),
      loop_of_parameter_(program.instructions.size()) {
  for (const Instruction& instruction : program.instructions) {
    for (const Block& block : instruction.blocks) {
      slots_[instruction.id].resize(block.results.size());
      for (const Value parameter : block.parameters) {
        loop_of_parameter_[parameter->id] = &instruction;
      }
    }
  }
  UseChecks(program.main);
  for (const Value result : program.main.results) Use(result);
  for (const Update& update : program.updates) Use(update.value);
  while (!pending_.empty()) {
    const Value value = pending_.back();
    pending_.pop_back();
    UseOperands(value);
  }
}

bool Uses::UseChecks(const Block& block) {
  bool found = false;
  for (const Value value : block.instructions) {
    bool checks = value->opcode == Opcode::kCheck;
    for (const Block& inner : value->blocks) checks |= UseChecks(inner);
    if (checks) Use(value);
    found |= checks;
  }
  return found;
}

void Uses::Use(Value value) {
  if (counts_[value->id]++ == 0) pending_.push_back(value);
}

void Uses::UseSlot(Value owner, int slot) {
  if (slots_[owner->id][slot]) return;
  slots_[owner->id][slot] = true;
  if (owner->opcode == Opcode::kLoop) {
    Use(owner->operands[slot]);
    Use(owner->blocks[1].results[slot]);
  } else {
    for (const Block& block : owner->blocks) Use(block.results[slot]);
  }
}

void Uses::UseOperands(Value value) {
  if (value->opcode == Opcode::kLoop) return Use(value->blocks[0].results[0]);
  if (value->opcode == Opcode::kParameter) UseSlot(loop_of_parameter_[value->id], value->index);
  if (value->opcode == Opcode::kResult) UseSlot(value->operands[0], value->index);
  for (const Value operand : value->operands) Use(operand);
}

}  // namespace graft::compile
