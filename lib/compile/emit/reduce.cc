// Reductions, which include pooling and depthwise convolution. Vectors lie along the last kept axis
// or the last reduced one, whichever has its elements side by side in memory.
#include <algorithm>
#include <bit>

#include "compile/emit/arithmetic.h"
#include "compile/emit/kernel.h"
#include "compile/optimize/tiling.h"

namespace graft::compile {
namespace {

struct ReduceAxes {
  Sizes kept;  // At least two.
  Sizes reduced;

  Sizes all() const {
    Sizes sizes = kept;
    sizes.insert(sizes.end(), reduced.begin(), reduced.end());
    return sizes;
  }
};

ReduceAxes AxesOf(const Step& step) {
  ReduceAxes axes{*LoopsOf(step), {}};
  while (Product(axes.reduced) < step.instruction->operands[0]->sizes.back()) {
    axes.reduced.insert(axes.reduced.begin(), axes.kept.back());
    axes.kept.pop_back();
  }
  while (axes.kept.size() < 2) axes.kept.insert(axes.kept.begin(), 1);
  return axes;
}

Point Concatenated(Point front, const Point& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

class ReduceEmitter {
 public:
  explicit ReduceEmitter(const Kernel& kernel)
      : code_(kernel.code),
        step_(kernel.step),
        lanes_(kernel.lanes()),
        axes_(AxesOf(kernel.step)),
        last_kept_(static_cast<int>(axes_.kept.size()) - 1),
        last_reduced_(last_kept_ + static_cast<int>(axes_.reduced.size())),
        input_(kernel, step_.input, axes_.all()),
        epilogue_(kernel, axes_.kept) {}

  void Emit() const {
    const auto cost = [&](int axis, int64_t size) {
      const auto lanes = static_cast<double>(std::min<int64_t>(size, lanes_));
      return (input_.code_size() / lanes) + input_.CountScattered(axis);
    };
    // Combining the lanes of a vector at the end takes about this many instructions.
    const double folding = lanes_ / static_cast<double>(Product(axes_.reduced));
    if (cost(last_kept_, axes_.kept.back()) <=
        cost(last_reduced_, axes_.reduced.back()) + folding) {
      EmitAcross();
    } else {
      ForEachPoint(code_, axes_.kept, [&](const Point& point) { EmitAlong(point); });
    }
  }

 private:
  static constexpr int kMaxUnrolledCode = 320;

  Variable NewSum(int lanes) const {
    return Variable(Splat(ElementOf(code_, step_.instruction->operands[1]), lanes));
  }

  void Accumulate(const Variable& sum, const Point& point, int along) const {
    const Opcode combiner = *step_.instruction->combiner;
    const Val before = sum.get();
    const std::vector<Val> values = input_.Evaluate(point, along, before.lanes);
    const Term& last = step_.input.back();
    sum.set(combiner == Opcode::kAdd && last.opcode == Opcode::kMul
                ? MulAdd(values[last.operands[0]], values[last.operands[1]], before)
                : Combine(combiner, values.back(), before));
  }

  // Each lane is a result. A tile is several vectors, from neighbouring rows if there are rows:
  // those share their weights, and most of their inputs where windows overlap.
  void EmitAcross() const {
    const int64_t rows = axes_.kept[last_kept_ - 1];
    const int64_t columns = axes_.kept.back();
    const int size = input_.code_size() + epilogue_.code_size();
    const int max_sums = std::clamp(kMaxUnrolledCode / 2 / size, 1, kIndependentSums);
    const EvenPieces row_pieces(rows, max_sums);
    const int width = lanes_ * static_cast<int>(std::max<int64_t>(max_sums / rows, 1));
    Sizes outer(axes_.kept.begin(), axes_.kept.end() - 1);
    outer.back() = row_pieces.count();
    ForEachPoint(code_, outer, [&](Point corner) {
      const Index piece = corner.back();
      corner.emplace_back();
      row_pieces.Visit(code_, piece, [&](const Index& row, int height) {
        ForEachPiece(code_, columns, width, [&](const Index& column, int length) {
          corner[last_kept_ - 1] = row;
          corner[last_kept_] = column;
          EmitTile(corner, height, length);
        });
      });
    });
  }

  void EmitTile(const Point& corner, int height, int length) const {
    std::vector<Point> points;
    std::vector<Variable> sums;
    for (int row = 0; row < height; ++row) {
      for (int column = 0; column < length; column += lanes_) {
        Point& point = points.emplace_back(corner);
        point[last_kept_ - 1] = corner[last_kept_ - 1] + row;
        point[last_kept_] = corner[last_kept_] + column;
        sums.push_back(NewSum(std::min(lanes_, length - column)));
      }
    }
    Sizes looped = axes_.reduced;
    const bool unrolls =
        looped.back() * std::ssize(sums) * input_.code_size() <= kMaxUnrolledCode / 2;
    const int64_t unrolled = unrolls ? std::exchange(looped.back(), 1) : 1;
    ForEachPoint(code_, looped, [&](Point tap) {
      const Index first = tap.back();
      for (size_t i = 0; i < sums.size(); ++i) {
        for (int64_t j = 0; j < unrolled; ++j) {
          tap.back() = first + j;
          Accumulate(sums[i], Concatenated(points[i], tap), last_kept_);
        }
      }
    });
    for (size_t i = 0; i < sums.size(); ++i) {
      const Val sum = sums[i].get();
      epilogue_.Write(points[i], last_kept_, sum.lanes, sum);
    }
  }

  // One result, from a few vectors of partial results and a scalar for what is left over.
  void EmitAlong(const Point& result) const {
    const Opcode combiner = *step_.instruction->combiner;
    const int64_t length = axes_.reduced.back();
    const int lanes = static_cast<int>(std::bit_floor<uint64_t>(std::min<int64_t>(length, lanes_)));
    const int64_t vectors = length / lanes;
    std::vector<Variable> sums;
    while (std::ssize(sums) < std::min<int64_t>(vectors, 4)) sums.push_back(NewSum(lanes));
    const Variable rest = NewSum(1);
    ForEachPoint(code_, {axes_.reduced.begin(), axes_.reduced.end() - 1}, [&](const Point& outer) {
      const auto at = [&](const Index& index) {
        return Concatenated(Concatenated(result, outer), {index});
      };
      ForEachPiece(code_, vectors, static_cast<int>(sums.size()),
                   [&](const Index& first, int count) {
                     for (int i = 0; i < count; ++i)
                       Accumulate(sums[i], at((first + i) * lanes), last_reduced_);
                   });
      code_.For(length % lanes, [&](const Index& index) {
        Accumulate(rest, at(index + (vectors * lanes)), last_reduced_);
      });
    });
    Val total = sums[0].get();
    for (size_t i = 1; i < sums.size(); ++i) total = Combine(combiner, total, sums[i].get());
    for (int half = lanes / 2; half > 0; half /= 2) {
      total = Combine(combiner, Lanes(total, 0, half), Lanes(total, half, half));
    }
    if (length % lanes != 0) total = Combine(combiner, total, rest.get());
    epilogue_.Write(result, last_kept_, 1, total);
  }

  Code& code_;
  const Step& step_;
  int lanes_;
  ReduceAxes axes_;
  int last_kept_;
  int last_reduced_;
  FormulaCode input_;
  Epilogue epilogue_;
};

}  // namespace

void EmitReduce(const Kernel& kernel) { ReduceEmitter(kernel).Emit(); }

}  // namespace graft::compile
