// What kernels share: loops, strided memory and fused formulas.
#pragma once

#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "compile/emit/code.h"
#include "compile/plan/schedule.h"

namespace graft::compile {

// One index for each axis.
using Point = absl::InlinedVector<Index, 6>;

// Loops over every point of `sizes`.
void ForEachPoint(Code& code, const Sizes& sizes, absl::FunctionRef<void(Point)> body);
// Covers `count` with pieces of `size`, and a shorter one at the end if it must.
using PieceBody = absl::FunctionRef<void(const Index& first, int size)>;
// The whole pieces come in reverse if `backwards` is given and holds.
void ForEachPiece(Code& code, int64_t count, int size, PieceBody body, Val backwards = {});

// The length of one of those pieces, for a loop that takes them all alike.
Index PieceSize(Code& code, int64_t count, int64_t size, const Index& piece);

// The fewest pieces of at most `max_size` that cover `count`, with sizes that differ by one at
// most.
class EvenPieces {
 public:
  EvenPieces(int64_t count, int max_size);

  int64_t count() const { return count_; }
  void Visit(Code& code, const Index& piece, PieceBody body) const;

 private:
  int64_t count_;
  int size_;
  int64_t num_longer_;  // They come first.
};

// Memory, addressed by the points of a kernel. Vectors lie along one axis, and start at
// multiples of the machine's lanes. One that is stored must not span two runs of that axis.
class Strided {
 public:
  Strided() = default;
  Strided(const Pointer& buffer, const Layout& layout, const Sizes& sizes);

  const Layout& axis(int index) const { return axes_[index]; }
  Index Offset(const Point& point) const;
  Pointer At(const Point& point) const { return buffer_ + Offset(point); }
  Val Load(const Point& point, int along, int lanes) const;
  void Store(const Point& point, int along, Val value) const;

 private:
  Pointer buffer_;
  int64_t offset_ = 0;
  std::vector<Layout> axes_;
};

// The element of a buffer that a kernel is given a pointer to.
struct Origin {
  int buffer = 0;
  int64_t offset = 0;
};

// A step inside the function that carries it out.
struct Kernel {
  Code& code;
  const Step& step;
  std::span<const Origin> origins;
  std::span<const Pointer> pointers;  // To each of `origins`.
  Val is_odd_turn;                    // Of the loop around a product, if there is one.

  Pointer BufferOf(const Access& access) const;
  Pointer Operand(int index) const { return BufferOf(step.operands[index]); }
  int lanes() const { return code.machine().lanes; }
};

// The element of a constant at `offset`.
Val ElementOf(Code& code, Value constant, int64_t offset = 0);

// Computes a formula at the points of `sizes`.
class FormulaCode {
 public:
  FormulaCode(const Kernel& kernel, const Formula& formula, const Sizes& sizes);

  // The value of every term. `result` stands for kResult.
  std::vector<Val> Evaluate(const Point& point, int along, int lanes, Val result = {}) const;
  // How many of its reads along an axis cannot be one vector load.
  int CountScattered(int along) const;
  int code_size() const;

 private:
  Code& code_;
  const Formula& formula_;
  std::vector<Strided> reads_;  // By term.
};

// Computes the step's output formula and stores it.
class Epilogue {
 public:
  Epilogue(const Kernel& kernel, const Sizes& sizes);

  void Write(const Point& point, int along, int lanes, Val result = {}) const;
  int code_size() const { return formula_.code_size(); }

 private:
  FormulaCode formula_;
  Strided destination_;
};

void EmitMap(const Kernel& kernel);
void EmitReduce(const Kernel& kernel);
void EmitMatMul(const Kernel& kernel);
void EmitWinograd(const Kernel& kernel);
// These two return an ExitCode on a bad index.
void EmitGather(const Kernel& kernel);
void EmitScatter(const Kernel& kernel);
void EmitScan(const Kernel& kernel);
void EmitTopK(const Kernel& kernel);

}  // namespace graft::compile
