// Each pass transforms some tiles of input into the workspace, multiplies them by the weights of
// each point of a tile, and transforms the products into outputs.
#include "compile/program/winograd.h"

#include "compile/emit/matmul.h"

namespace graft::compile {
namespace {

using Line = std::vector<Val>;

Val Plus(Val a, double factor, Val b) { return MulAdd(b, b.Like(factor), a); }

// B d
Line TransformInput(const Line& d) {
  if (d.size() == 4) return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[3] - d[1]};
  const Val even_one = Plus(d[4], -4, d[2]);
  const Val odd_one = Plus(d[3], -4, d[1]);
  const Val even_two = d[4] - d[2];
  const Val odd_two = d[3] - d[1];
  return {
      Plus(even_two, 4, d[0] - d[2]), even_one + odd_one,          even_one - odd_one,
      Plus(even_two, 2, odd_two),     Plus(even_two, -2, odd_two), Plus(d[5] - d[3], -4, odd_two)};
}

// A m
Line TransformOutput(const Line& m) {
  const Val even_one = m[1] + m[2];
  const Val odd_one = m[1] - m[2];
  if (m.size() == 4) return {m[0] + even_one, odd_one + m[3]};
  const Val even_two = m[3] + m[4];
  const Val odd_two = m[3] - m[4];
  return {m[0] + even_one + even_two, Plus(odd_one, 2, odd_two), Plus(even_one, 4, even_two),
          Plus(odd_one, 8, odd_two) + m[5]};
}

// Applies `transform` to the rows of a square and then to its columns.
void TransformSquare(int64_t span, Line (*transform)(const Line&),
                     absl::FunctionRef<Val(const Index& row, const Index& column)> read,
                     absl::FunctionRef<void(const Index& row, const Index& column, Val)> write) {
  std::vector<Line> rows;
  for (int64_t i = 0; i < span; ++i) {
    Line row;
    for (int64_t j = 0; j < span; ++j) row.push_back(read(i, j));
    rows.push_back(transform(row));
  }
  for (int64_t j = 0; j < std::ssize(rows[0]); ++j) {
    Line column;
    for (const Line& row : rows) column.push_back(row[j]);
    int64_t i = 0;
    for (const Val& value : transform(column)) write(i++, j, value);
  }
}

class WinogradEmitter {
 public:
  explicit WinogradEmitter(const Kernel& kernel)
      : kernel_(kernel),
        code_(kernel.code),
        instruction_(kernel.step.instruction),
        span_(instruction_->sizes[1] + 2),
        channels_(instruction_->operands[0]->sizes[3]),
        outputs_(instruction_->sizes[3]),
        inputs_(InWorkspace(channels_, 0)),
        products_(InWorkspace(outputs_, span_ * span_ * channels_)) {}

  void Emit() const {
    const int64_t tiles = instruction_->sizes[0];
    const int64_t per_pass = instruction_->index;
    code_.For(CeilDiv(tiles, per_pass), [&](const Index& pass) {
      // A short last pass multiplies some rows of the pass before again, and ignores them.
      const Index first = pass * per_pass;
      const Index count = PieceSize(code_, tiles, per_pass, pass);
      code_.For(count, [&](const Index& row) { EmitInput(first + row, row); });
      EmitProducts();
      code_.For(count, [&](const Index& row) { EmitOutput(first + row, row); });
    });
  }

 private:
  // [point, tile of the pass, length]
  Strided InWorkspace(int64_t length, int64_t offset) const {
    const Sizes sizes = {span_ * span_, instruction_->index, length};
    const int64_t row = WorkspaceRowLength(span_ - 2, channels_, outputs_);
    return {kernel_.Operand(2), Layout(sizes, {length, row, 1}, offset), sizes};
  }

  void EmitInput(const Index& tile, const Index& row) const {
    const Strided image(kernel_.Operand(0), kernel_.step.operands[0].layout,
                        instruction_->operands[0]->sizes);
    ForEachPiece(code_, channels_, kernel_.lanes(), [&](const Index& channel, int lanes) {
      TransformSquare(
          span_, TransformInput,
          [&](const Index& i, const Index& j) {
            return image.Load({tile, i, j, channel}, 3, lanes);
          },
          [&](const Index& i, const Index& j, Val value) {
            inputs_.Store({(i * span_) + j, row, channel}, 2, value);
          });
    });
  }

  void EmitProducts() const {
    const auto write = [&](const Point& point, Val sum) { products_.Store(point, 2, sum); };
    EmitProduct(code_, {.sizes = {span_ * span_, instruction_->index, outputs_},
                        .left = inputs_,
                        .panels = kernel_.Operand(1),
                        .width = instruction_->operands[1]->sizes[3],
                        .write = write});
  }

  void EmitOutput(const Index& tile, const Index& row) const {
    const Epilogue epilogue(kernel_, instruction_->sizes);
    ForEachPiece(code_, outputs_, kernel_.lanes(), [&](const Index& output, int lanes) {
      TransformSquare(
          span_, TransformOutput,
          [&](const Index& i, const Index& j) {
            return products_.Load({(i * span_) + j, row, output}, 2, lanes);
          },
          [&](const Index& i, const Index& j, Val value) {
            epilogue.Write({tile, i, j, output}, 3, lanes, value);
          });
    });
  }

  const Kernel& kernel_;
  Code& code_;
  Value instruction_;
  int64_t span_;  // The side of a tile of input.
  int64_t channels_;
  int64_t outputs_;
  Strided inputs_;
  Strided products_;
};

}  // namespace

void EmitWinograd(const Kernel& kernel) { WinogradEmitter(kernel).Emit(); }

}  // namespace graft::compile
