// A tile of the result stays in registers for the whole of k: each step loads a row of a packed
// panel and multiplies it by one element from each row on the left. The left is read where it lies,
// through strides, so a convolution needs no copy of its patches.
//
// Rows are taken in blocks that stay in the cache while every panel passes over them, and while one
// panel is in use the next is prefetched. A recurrence that reads each weight once sweeps
// the panels to and fro, so that each iteration starts with those that are still in the cache.
#include "compile/emit/matmul.h"

#include <algorithm>

#include "compile/optimize/tiling.h"

namespace graft::compile {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);
constexpr int64_t kFewWeightBytes = kLevel2CacheBytes / 4;

// How many steps one turn of the innermost loop takes, out of `length`.
int StepsPerTurn(int64_t length, int sums) {
  const int wanted = std::max(4, kIndependentSums / sums);
  if (length <= 2 * wanted + 1) return static_cast<int>(length);
  return length % wanted != 0 && length % 3 == 0 ? 3 : wanted;
}

class ProductEmitter {
 public:
  ProductEmitter(Code& code, const TiledProduct& product)
      : code_(code),
        product_(product),
        lanes_(code.machine().lanes),
        depth_(product.left.axis(2).count()),
        num_panels_(CeilDiv(product.sizes[2], product.width)),
        tiles_(product.sizes[1],
               MaxTileRows(code.machine(), static_cast<int>(product.width / lanes_))),
        tiles_per_block_(TilesPerBlock()),
        backwards_(tiles_.count() == 1 ? product.is_odd_turn : Val()) {}

  void Emit() const {
    const int64_t blocks = CeilDiv(tiles_.count(), tiles_per_block_);
    ForEachPoint(code_, {product_.sizes[0], blocks}, [&](const Point& outer) {
      const Index first = outer[1] * tiles_per_block_;
      const Index count = PieceSize(code_, tiles_.count(), tiles_per_block_, outer[1]);
      const auto emit_panel = [&](const Index& column, int columns) {
        code_.For(count, [&](const Index& tile) {
          tiles_.Visit(code_, first + tile, [&](const Index& row, int rows) {
            EmitTile({{outer[0], row, column}, rows, columns, tile});
          });
        });
      };
      ForEachPiece(code_, product_.sizes[2], static_cast<int>(product_.width), emit_panel,
                   backwards_);
    });
  }

 private:
  using Sums = std::vector<Variable>;  // A tile's vectors, row by row.
  struct Tile {
    Point corner;
    int rows = 0;
    int columns = 0;
    Index place_in_block;
  };

  int64_t WeightBytes() const { return num_panels_ * depth_ * product_.width * kFloatBytes; }

  // Few weights stay in the cache themselves, and finishing whole rows writes memory in order.
  int64_t TilesPerBlock() const {
    constexpr int64_t kFewest = 12;  // To hide the time that a panel takes to arrive.
    if (WeightBytes() <= kFewWeightBytes) return 1;
    const int64_t tile_bytes = CeilDiv(product_.sizes[1], tiles_.count()) * depth_ * kFloatBytes;
    const int64_t fitting = std::max(kLevel2CacheBytes / 2 / tile_bytes, kFewest);
    return CeilDiv(tiles_.count(), CeilDiv(tiles_.count(), fitting));
  }

  // The tiles of a block each fetch their share of the next panel, a little in every turn. For a
  // lone tile the hardware does better.
  void Prefetch(const Pointer& panel, const Tile& tile, const Index& step, int steps) const {
    constexpr int64_t kLeastLead = 4096;
    if (tiles_.count() == 1 || product_.sizes[0] * WeightBytes() <= kFewWeightBytes) return;
    const int64_t step_bytes = product_.width * kFloatBytes;
    const int64_t share = CeilDiv(step_bytes, tiles_per_block_);
    const Pointer next = panel.As(DataType::kUInt8) + RoundUp(kLeastLead, depth_ * step_bytes);
    const Pointer first = next + (((tile.place_in_block * depth_) + step) * share);
    for (int64_t done = 0; done < steps * share; done += kCacheLineBytes) (first + done).Prefetch();
  }

  void EmitTile(const Tile& tile) const {
    const int size = tile.rows * static_cast<int>(CeilDiv(tile.columns, lanes_));
    const int steps_per_turn = StepsPerTurn(product_.left.axis(2).innermost().size, size);
    // A small tile would wait for its own sums, so successive steps add to separate copies of it.
    std::vector<Sums> copies(std::clamp(kIndependentSums / size, 1, steps_per_turn));
    for (Sums& sums : copies) {
      for (int i = 0; i < size; ++i) sums.emplace_back(Splat(code_.Float(0), lanes_));
    }
    EmitTerms(tile, steps_per_turn, copies);
    std::vector<Val> totals(size);
    for (int i = 0; i < size; ++i) {
      totals[i] = copies[0][i].get();
      for (size_t j = 1; j < copies.size(); ++j) totals[i] = totals[i] + copies[j][i].get();
    }
    Write(tile, totals);
  }

  // On the left, k lies in evenly spaced runs: for a convolution, one for each row of its window.
  void EmitTerms(const Tile& tile, int steps_per_turn, std::span<const Sums> copies) const {
    const Point& corner = tile.corner;
    std::vector<Pointer> rows(tile.rows);
    for (int i = 0; i < tile.rows; ++i) rows[i] = product_.left.At({corner[0], corner[1] + i, 0});
    const Pointer panel =
        product_.panels + (((corner[0] * (num_panels_ * product_.width)) + corner[2]) * depth_);
    const Layout& terms = product_.left.axis(2);
    const Layout::Digit run = terms.innermost();
    Sizes outer;
    for (size_t i = 1; i < terms.digits().size(); ++i) outer.push_back(terms.digits()[i - 1].size);
    ForEachPoint(code_, outer, [&](const Point& digits) {
      Index run_offset, run_number;
      for (size_t i = 0; i < digits.size(); ++i) {
        run_offset = run_offset + (digits[i] * terms.digits()[i].stride);
        run_number = (run_number * outer[i]) + digits[i];
      }
      const auto emit_turn = [&](const Index& first, int steps) {
        const Index step = (run_number * run.size) + first;
        Prefetch(panel, tile, step, steps);
        for (int i = 0; i < steps; ++i) {
          EmitStep(rows, run_offset + ((first + i) * run.stride),
                   panel + ((step + i) * product_.width), copies[i % copies.size()]);
        }
      };
      ForEachPiece(code_, run.size, steps_per_turn, emit_turn);
    });
  }

  void EmitStep(std::span<const Pointer> rows, const Index& offset, const Pointer& weights,
                const Sums& sums) const {
    std::vector<Val> right(sums.size() / rows.size());
    for (int j = 0; j < std::ssize(right); ++j)
      right[j] = (weights + int64_t{j} * lanes_).Load(lanes_);
    const Variable* sum = sums.data();
    for (const Pointer& row : rows) {
      const Val left = Splat((row + offset).Load(), lanes_);
      for (const Val& vector : right) {
        sum->set(MulAdd(left, vector, sum->get()));
        ++sum;
      }
    }
  }

  void Write(const Tile& tile, std::span<const Val> totals) const {
    constexpr int kMaxUnrolledWrite = 12;
    const int vectors = static_cast<int>(totals.size()) / tile.rows;
    const auto write_row = [&](const Index& row, absl::FunctionRef<Val(int)> total) {
      for (int j = 0; j < vectors; ++j) {
        const int column = j * lanes_;
        product_.write({tile.corner[0], tile.corner[1] + row, tile.corner[2] + column},
                       Lanes(total(j), 0, std::min(lanes_, tile.columns - column)));
      }
    };
    if (product_.write_code_size <= kMaxUnrolledWrite) {
      for (int i = 0; i < tile.rows; ++i)
        write_row(i, [&](int j) { return totals[(i * vectors) + j]; });
      return;
    }
    // A long epilogue needs the registers, and is written out for one row only.
    const Pointer stash = code_.StackArray(DataType::kFloat, std::ssize(totals) * lanes_);
    for (int64_t i = 0; i < std::ssize(totals); ++i) (stash + (i * lanes_)).Store(totals[i]);
    code_.For(tile.rows, [&](const Index& row) {
      write_row(row,
                [&](int j) { return (stash + (((row * vectors) + j) * lanes_)).Load(lanes_); });
    });
  }

  Code& code_;
  const TiledProduct& product_;
  int lanes_;
  int64_t depth_;
  int64_t num_panels_;
  EvenPieces tiles_;
  int64_t tiles_per_block_;
  Val backwards_;
};

}  // namespace

void EmitProduct(Code& code, const TiledProduct& product) { ProductEmitter(code, product).Emit(); }

void EmitMatMul(const Kernel& kernel) {
  const Value instruction = kernel.step.instruction;
  const Epilogue epilogue(kernel, instruction->sizes);
  const auto write = [&](const Point& point, Val sum) { epilogue.Write(point, 2, sum.lanes, sum); };
  EmitProduct(kernel.code, {.sizes = instruction->sizes,
                            .left = Strided(kernel.Operand(0), kernel.step.operands[0].layout,
                                            instruction->operands[0]->sizes),
                            .panels = kernel.Operand(1),
                            .width = instruction->operands[1]->sizes[3],
                            .write = write,
                            .write_code_size = epilogue.code_size(),
                            .is_odd_turn = kernel.is_odd_turn});
}

}  // namespace graft::compile
