#include "compile/emit/entry_point.h"

#include <algorithm>
#include <utility>

#include "compile/emit/kernel.h"
#include "compile/optimize/constants.h"
#include "graft/support/text.h"

namespace graft::compile {
namespace {

struct KernelKind {
  Opcode opcode;
  const char* name;  // Its dot keeps it apart from any name that C can spell.
  void (*emit)(const Kernel&);
  bool can_fail = false;
};

constexpr KernelKind kKernelKinds[] = {
    {Opcode::kView, "map.", EmitMap},
    {Opcode::kReduce, "reduce.", EmitReduce},
    {Opcode::kPackedMatMul, "matmul.", EmitMatMul},
    {Opcode::kWinograd, "winograd.", EmitWinograd},
    {Opcode::kGather, "gather.", EmitGather, true},
    {Opcode::kScatter, "scatter.", EmitScatter, true},
    {Opcode::kScan, "scan.", EmitScan},
    {Opcode::kTopK, "top_k.", EmitTopK},
};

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
        EmitLoop(step);
      } else if (opcode == Opcode::kBranch) {
        EmitBranch(step);
      } else {
        CallKernel(step, *std::ranges::find(kKernelKinds, opcode, &KernelKind::opcode));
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

  void EmitLoop(const Step& step) {
    const Pointer outer = std::exchange(is_odd_turn_, code_.StackArray(DataType::kBool, 1));
    is_odd_turn_.Store(code_.Integer(DataType::kBool, 0));
    const auto condition = [&] {
      Emit(step.blocks[0]);
      return Scalar(step);
    };
    code_.While(condition, [&] {
      Emit(step.blocks[1]);
      is_odd_turn_.Store(~is_odd_turn_.Load());
    });
    is_odd_turn_ = outer;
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

  // A kernel sees neither buffers nor offsets, so all of one shape have the same code.
  void CallKernel(const Step& step, const KernelKind& kind) {
    std::vector<Origin> origins;
    std::vector<Pointer> addresses;
    ForEachAccess(step, [&](const Access& access) {
      if (std::ranges::count(origins, access.buffer, &Origin::buffer) != 0) return;
      origins.push_back({access.buffer, access.layout.offset()});
      addresses.push_back(AddressOf(access.buffer).As(access.dtype) + origins.back().offset);
    });
    const bool takes_turn = kind.opcode == Opcode::kPackedMatMul && is_odd_turn_.ref != nullptr;
    if (takes_turn) addresses.push_back(is_odd_turn_);
    const auto body = [&](std::span<const Pointer> pointers) {
      kind.emit({code_, step, origins, pointers,
                 takes_turn ? pointers.back().As(DataType::kBool).Load() : Val()});
    };
    const Val exit_code = code_.Call(Cat(kind.name, num_kernels_++), addresses, body);
    if (kind.can_fail) code_.ReturnIf(Convert(exit_code, DataType::kBool), exit_code);
  }

  Code& code_;
  const std::vector<Buffer>& buffers_;
  Pointer arguments_;
  Pointer results_;
  Pointer scratch_;
  Pointer is_odd_turn_;             // Of the innermost loop, if there is one.
  std::vector<Pointer> constants_;  // By buffer, once used.
  int num_kernels_ = 0;
};

}  // namespace

void EmitEntryPoint(Code& code, const Schedule& schedule, const std::string& name) {
  code.Function(name, 3, [&](std::span<const Pointer> parameters) {
    EntryEmitter(code, schedule, parameters).Emit(schedule.steps);
  });
}

}  // namespace graft::compile
