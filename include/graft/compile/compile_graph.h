// Compiles a model ahead of time, into an object file that needs only libc and libm.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/compile/program_shape.h"
#include "graft/ir/module.h"

namespace graft {

struct CompileOptions {
  // The name of the function: an identifier that neither C nor C++ reserves.
  std::string entry_point = "model";
  // In LLVM's spelling, such as "aarch64-linux-gnu", "cortex-a76" and "+avx2,-avx512f". Without a
  // triple the target is this machine; without a CPU it is this machine's, or the triple's generic.
  std::string target_triple = {};
  std::string cpu = {};
  std::string features = {};
  // Called on the caller's thread as each stage starts, with a few words that describe it.
  std::function<void(std::string_view stage)> on_progress = nullptr;
};

// The object file defines one function, which allocates nothing and is reentrant:
//
//   int entry_point(const void* const* args, void* const* results, void* scratch);
//
// Every buffer is dense, row-major and aligned to kBufferAlignment, and no two overlap. It returns
// 0, or 1 for an index out of range, or 2 for a failed check such as an Assert.
struct CompiledGraph {
  std::string object;
  std::string entry_point;
  ProgramShape shape;
  int pointer_size = 0;  // On the target, in bytes.
  int64_t scratch_bytes = 0;
};

inline constexpr int kBufferAlignment = 64;

// Takes a module as InitGraph leaves it. A graph outside the coverage (docs/compile.md) fails with
// one message that lists every obstacle. Equal inputs give equal bytes.
absl::StatusOr<CompiledGraph> CompileGraph(const Module& module,
                                           const CompileOptions& options = {});

// A header, valid as C and as C++, that declares the function and its sizes. For C++ it adds the
// class `class_name`, which owns the buffers; by default "my_net" gives MyNetModel. The name may
// have namespaces, as in "vision::Net". Fails if it is not made of usable identifiers.
absl::StatusOr<std::string> GenerateHeader(const CompiledGraph& compiled,
                                           std::string_view class_name = {});

// What the two above demand of names, for a caller that wants to know before it loads a model.
absl::Status CheckEntryPoint(std::string_view name);
absl::Status CheckClassName(std::string_view name);

}  // namespace graft
