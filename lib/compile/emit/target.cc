#include "compile/emit/target.h"

#include <algorithm>
#include <cassert>
#include <mutex>

#include "graft/support/status.h"
#include "llvm-c/Analysis.h"
#include "llvm-c/Core.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

namespace graft::compile {
namespace {

// Kernels are written already vectorised and unrolled, so little is left to do: keep variables in
// registers, keep one copy of equal kernels, and share and hoist loads and address arithmetic.
constexpr const char* kPasses =
    "function(mem2reg),mergefunc,function(early-cse,loop-mssa(licm),early-cse,dce)";

std::string Take(char* message) {
  std::string text = message;
  LLVMDisposeMessage(message);
  return text;
}

void InitializeLlvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
  });
}

TargetOptions WithDefaults(TargetOptions options) {
  const bool is_host = options.triple.empty();
  options.triple = Take(is_host ? LLVMGetDefaultTargetTriple()
                                : LLVMNormalizeTargetTriple(options.triple.c_str()));
  if (is_host && options.cpu.empty()) {
    options.cpu = Take(LLVMGetHostCPUName());
    options.features = Cat(Take(LLVMGetHostCPUFeatures()), ",", options.features);
  }
  return options;
}

// LLVM only prints a warning about a name that it does not know.
absl::Status CheckNames(const llvm::MCSubtargetInfo& known, const TargetOptions& options) {
  if (!options.cpu.empty() && !known.isCPUStringValid(options.cpu)) {
    return InvalidArgument("unknown CPU '", options.cpu, "' for this target");
  }
  const llvm::SubtargetFeatures features(options.features);
  for (const std::string& feature : features.getFeatures()) {
    const auto is_named = [&](const llvm::SubtargetFeatureKV& entry) {
      return feature == Cat("+", entry.Key) || feature == Cat("-", entry.Key);
    };
    if (std::ranges::none_of(known.getAllProcessorFeatures(), is_named)) {
      return InvalidArgument("unknown feature '", feature,
                             "' for this target; features are written like +avx2,-fma");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Machine> DescribeMachine(const TargetOptions& given, const TargetOptions& options) {
  const llvm::Triple triple(options.triple);
  const bool is_x86 = triple.getArch() == llvm::Triple::x86_64;
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(options.triple, error);
  if (target == nullptr || (!is_x86 && triple.getArch() != llvm::Triple::aarch64) ||
      !(triple.isOSBinFormatELF() || triple.isOSBinFormatMachO() || triple.isOSBinFormatCOFF())) {
    return InvalidArgument("cannot compile for '", options.triple,
                           "': only for x86_64 and aarch64");
  }
  using Subtarget = std::unique_ptr<llvm::MCSubtargetInfo>;
  GRAFT_RETURN_IF_ERROR(
      CheckNames(*Subtarget(target->createMCSubtargetInfo(options.triple, "", "")), given));
  // Every such machine has these, but LLVM adds them only to its code generator.
  const std::string baseline = is_x86 ? "+sse2," : "+neon,";
  const Subtarget subtarget(
      target->createMCSubtargetInfo(options.triple, options.cpu, baseline + options.features));
  if (!subtarget->checkFeatures(is_x86 ? "+sse2,+64bit,-soft-float" : "+neon")) {
    return InvalidArgument("the target must be a 64-bit CPU with SSE2 or NEON");
  }
  if (!is_x86) return Machine{.lanes = 4, .registers = 32};
  if (subtarget->checkFeatures("+avx512f,+evex512")) return Machine{.lanes = 16, .registers = 32};
  return Machine{.lanes = subtarget->checkFeatures("+avx") ? 8 : 4, .registers = 16};
}

}  // namespace

absl::StatusOr<Target> Target::Create(const TargetOptions& options) {
  InitializeLlvm();
  const TargetOptions full = WithDefaults(options);
  Target target;
  GRAFT_ASSIGN_OR_RETURN(target.machine_, DescribeMachine(options, full));
  LLVMTargetRef architecture = nullptr;
  LLVMGetTargetFromTriple(full.triple.c_str(), &architecture, nullptr);
  target.generator_.reset(
      LLVMCreateTargetMachine(architecture, full.triple.c_str(), full.cpu.c_str(),
                              full.features.c_str(), LLVMCodeGenLevelDefault, LLVMRelocPIC,
                              LLVMCodeModelDefault),
      LLVMDisposeTargetMachine);
  target.triple_ = full.triple;
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(target.generator_.get());
  target.data_layout_ = Take(LLVMCopyStringRepOfTargetData(layout));
  target.pointer_bytes_ = static_cast<int>(LLVMPointerSize(layout));
  LLVMDisposeTargetData(layout);
  return target;
}

absl::StatusOr<std::string> Target::Compile(Code& code) const {
  assert(LLVMVerifyModule(code.module(), LLVMPrintMessageAction, nullptr) == 0);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  [[maybe_unused]] LLVMErrorRef bad_pass_name =
      LLVMRunPasses(code.module(), kPasses, generator_.get(), options);
  assert(bad_pass_name == nullptr);
  LLVMDisposePassBuilderOptions(options);

  char* error = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(generator_.get(), code.module(), LLVMObjectFile, &error,
                                          &buffer) != 0) {
    return absl::InternalError(Take(error));
  }
  std::string bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  LLVMDisposeMemoryBuffer(buffer);
  return bytes;
}

}  // namespace graft::compile
