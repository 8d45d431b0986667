// A program as kernels that read and write buffers.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compile/program/machine.h"
#include "compile/program/program.h"

namespace graft::compile {

inline constexpr int64_t kBufferAlignment = 64;

struct Buffer {
  enum class Kind : uint8_t { kScratch, kArgument, kResult, kConstant };
  Kind kind = Kind::kScratch;
  int64_t bytes = 0;
  int64_t place = 0;  // Its offset in scratch, or which argument or result it is.
  Tensor tensor;      // kConstant.
};

// Elements of a buffer, one for each position of a kernel.
struct Access {
  int buffer = -1;
  DataType dtype = DataType::kUnknown;
  Layout layout;
  bool operator==(const Access&) const = default;
};

// One node of a formula. Its opcode is elementwise, or else
//   kView:     reads `access`;
//   kIota:     is the offset that access.layout gives;
//   kConstant: is the element of `constant` at that offset;
//   kResult:   is what the kernel computed for this position.
struct Term {
  Opcode opcode = Opcode::kResult;
  DataType dtype = DataType::kUnknown;
  absl::InlinedVector<int, 3> operands;  // Earlier terms.
  Access access;
  Value constant = nullptr;

  bool is_strided() const { return opcode == Opcode::kView || opcode == Opcode::kIota; }
};
// Fused elementwise work, whose value is its last term's.
using Formula = std::vector<Term>;

// A kernel, loop or branch. A kernel computes its instruction, if it has one, and writes `output`
// of each element to `destination`; one without is a map.
struct Step {
  Value instruction = nullptr;
  // Operands in memory, then any workspace. A loop's is what its condition gives.
  std::vector<Access> operands;
  Formula input;  // What a kReduce reduces.
  Formula output;
  Access destination;
  std::vector<std::vector<Step>> blocks;

  bool is_map() const { return instruction == nullptr; }
};

// It points into its program, which must outlive it.
struct Schedule {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  int64_t scratch_bytes = 0;
};

// Visits the step's own accesses to buffers, the destination last.
void ForEachAccess(const Step& step, absl::FunctionRef<void(const Access&)> visit);
void ForEachMutableAccess(Step& step, absl::FunctionRef<void(Access&)> visit);

// The loops of a map or reduction; a reduction's end with those over what it reduces. Nothing if
// the step's layouts have no nest in common.
std::optional<Sizes> LoopsOf(const Step& step);

// All of the stages below, in their order, on an optimised program.
Schedule Plan(const Program& program, const Machine& machine);

// Gives a buffer to each value that fusion stores. Every buffer is written once, but for loop
// state.
Schedule FormKernels(const Program& program);
// Merges a product or reduction with the map that alone reads it.
void FuseEpilogues(Schedule& schedule, const Machine& machine);
// Lets maps and epilogues work in place, which removes most copies.
void ShareBuffers(Schedule& schedule);
// Places buffers in scratch so that those in use at the same time do not overlap.
void AllocateScratch(Schedule& schedule);

}  // namespace graft::compile
