// From primitives to an object file.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "compile/program/program.h"

namespace graft::compile {

// Position-independent code reaches its data with 32-bit offsets.
inline constexpr int64_t kMaxConstantBytes = 2'000'000'000;

// A machine, in LLVM's words.
struct TargetOptions {
  std::string triple;    // Empty: this machine's.
  std::string cpu;       // Empty: this machine's if `triple` is empty, else the triple's baseline.
  std::string features;  // "+avx2,-fma", on top of the CPU's.
};

struct ObjectCode {
  std::string bytes;
  int64_t scratch_bytes = 0;
  int pointer_bytes = 0;
  std::string triple;
};

// Optimises `program`, plans its buffers and emits a position-independent object that exports
//
//   int entry_point(const void* const* args, void* const* results, void* scratch);
//
// which returns an ExitCode. Buffers are aligned to 64 bytes and do not overlap. After a failure,
// results and updated arguments hold anything. The same input gives the same bytes.
absl::StatusOr<ObjectCode> GenerateCode(Program program, const std::string& entry_point,
                                        const TargetOptions& target);

}  // namespace graft::compile
