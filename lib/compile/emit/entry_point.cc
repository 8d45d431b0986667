#include "compile/emit/entry_point.h"

#include <algorithm>
#include <cstdlib>

#include "compile/emit/kernel.h"
#include "compile/optimize/constants.h"

namespace graft::compile {
namespace {

void EmitKernel(const Kernel& kernel) {
  if (kernel.step.is_map()) return EmitMap(kernel);
  // clang-format off
  switch (kernel.step.instruction->opcode) {
    case Opcode::kReduce: return EmitReduce(kernel);
    case Opcode::kPackedMatMul: return EmitMatMul(kernel);
    case Opcode::kWinograd: return EmitWinograd(kernel);
    case Opcode::kGather: return EmitGather(kernel);
    case Opcode::kScatter: return EmitScatter(kernel);
    case Opcode::kScan: return EmitScan(kernel);
    case Opcode::kTopK: return EmitTopK(kernel);
    default: std::abort();
  }
  // clang-format on
}

class EntryEmitter {
 public:
  EntryEmitter(Code& code, const Schedule& schedule, std::span<const Pointer> parameters)
      : code_(code),
        buffers_(schedule.buffers),
        arguments_(parameters[0]),
        results_(parameters[1]),
        scratch_(parameters[2]),
        constants_(schedule.buffers.size()) {}

  void Emit(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      const Opcode opcode = step.is_map() ? Opcode::kView : step.instruction->opcode;
      if (opcode == Opcode::kCheck) {
        code_.ReturnIf(~Scalar(step),
                       code_.Integer(DataType::kInt32, static_cast<int>(ExitCode::kFailedCheck)));
      } else if (opcode == Opcode::kLoop) {
        const auto condition = [&] {
          Emit(step.blocks[0]);
          return Scalar(step);
        };
        code_.While(condition, [&] { Emit(step.blocks[1]); });
      } else if (opcode == Opcode::kBranch) {
        EmitBranch(step);
      } else if (const Val exit_code = CallKernel(step);
                 opcode == Opcode::kGather || opcode == Opcode::kScatter) {
        code_.ReturnIf(Convert(exit_code, DataType::kBool), exit_code);
      }
    }
  }

 private:
  Pointer AddressOf(int index) {
    const Buffer& buffer = buffers_[index];
    if (buffer.kind == Buffer::Kind::kScratch) return scratch_ + buffer.place;
    if (buffer.kind == Buffer::Kind::kArgument) return arguments_.LoadPointer(buffer.place);
    if (buffer.kind == Buffer::Kind::kResult) return results_.LoadPointer(buffer.place);
    if (constants_[index].ref == nullptr)
      constants_[index] = code_.Data(Expanded(buffer.tensor).bytes());
    return constants_[index];
  }

  Val Scalar(const Step& step) {
    return AddressOf(step.operands[0].buffer).As(step.operands[0].dtype).Load();
  }

  void EmitBranch(const Step& step) {
    const Val index = Scalar(step);
    const Val last = index.Like(static_cast<double>(step.blocks.size() - 1));
    const Val chosen = Select(Less(index, index.Like(0)) | Less(last, index), last, index);
    int number = 0;
    for (const std::vector<Step>& block : step.blocks) {
      code_.If(Equal(chosen, index.Like(number++)), [&] { Emit(block); });
    }
  }

  // A kernel sees its buffers only as parameters, so layers of one shape have the same code.
  Val CallKernel(const Step& step) {
    std::vector<int> buffers;
    std::vector<Pointer> addresses;
    ForEachAccess(step, [&](const Access& access) {
      if (std::ranges::count(buffers, access.buffer) != 0) return;
      buffers.push_back(access.buffer);
      addresses.push_back(AddressOf(access.buffer));
    });
    const auto body = [&](std::span<const Pointer> pointers) {
      EmitKernel({code_, step, buffers, pointers});
    };
    return code_.Call(code_.Function("", static_cast<int>(buffers.size()), body), addresses);
  }

  Code& code_;
  const std::vector<Buffer>& buffers_;
  Pointer arguments_;
  Pointer results_;
  Pointer scratch_;
  std::vector<Pointer> constants_;  // By buffer, once used.
};

}  // namespace

void EmitEntryPoint(Code& code, const Schedule& schedule, const std::string& name) {
  code.Function(name, 3, [&](std::span<const Pointer> parameters) {
    EntryEmitter(code, schedule, parameters).Emit(schedule.steps);
  });
}

}  // namespace graft::compile
