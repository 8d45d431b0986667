#include <algorithm>
#include <numeric>

#include "compile/optimize/constants.h"
#include "compile/optimize/passes.h"
#include "compile/optimize/rewriter.h"
#include "compile/optimize/tiling.h"
#include "compile/optimize/winograd_choice.h"

namespace graft::compile {
namespace {

class ProductExpander final : public Rewriter {
 public:
  ProductExpander(const Program& program, const Machine& machine)
      : Rewriter(program), machine_(machine) {}

 private:
  struct Packing {
    Layout layout;
    Sizes sizes;
    Value packed = nullptr;
  };

  Value Rewrite(Value /*old*/, const Instruction& copy) override {
    if (copy.opcode == Opcode::kMatMul) return Multiply(copy.operands[0], copy.operands[1]);
    if (copy.opcode != Opcode::kConvolution) return nullptr;
    const std::optional<WinogradChoice> choice = ChooseWinograd(copy, machine_);
    return builder_.Reshape(choice ? ConvolveByTiles(copy, *choice) : Convolve(copy), copy.sizes);
  }

  // From [batch, k, n] to [batch, panels, k, width], so that a tile reads consecutive memory.
  Value Pack(Value y, int64_t width) {
    const int64_t panels = CeilDiv(y->sizes[2], width);
    y = builder_.Pad(y, builder_.Splat(y->dtype, 0), {{}, {}, {0, (panels * width) - y->sizes[2]}});
    if (y->opcode == Opcode::kAssemble) y = Folded(builder_, y);
    y = builder_.Reshape(y, {y->sizes[0], y->sizes[1], panels, width});
    return Folded(builder_, builder_.Transpose(y, {0, 2, 1, 3}));
  }

  // The steps of an unrolled recurrence share their weights, and so share one packed copy.
  Value PackOnce(Value y, int64_t width) {
    const Source source = SourceOf(y);
    Sizes sizes = y->sizes;
    sizes.push_back(width);
    packings_.resize(std::max<size_t>(packings_.size(), source.value->id + 1));
    for (const Packing& packing : packings_[source.value->id]) {
      if (packing.layout == source.layout && packing.sizes == sizes) return packing.packed;
    }
    const Value packed = Pack(y, width);
    if (packed->depth == 0) packings_[source.value->id].push_back({source.layout, sizes, packed});
    return packed;
  }

  // The sums over the last axis of x * y.
  Value Dot(Value x, Value y) {
    const Value products = builder_.Binary(Opcode::kMul, x, y);
    return builder_.Reduce(Opcode::kAdd, products, {products->rank() - 1});
  }

  Value Multiply(Value x, Value y) {
    const int64_t batch = x->sizes[0];
    const int64_t m = x->sizes[1];
    const int64_t k = x->sizes[2];
    const int64_t n = y->sizes[2];
    if (n > 1 && SourceOf(y).value->count() == 1) {  // One number throughout: columns are alike.
      return builder_.Broadcast(Multiply(x, builder_.Slice(y, {0, 0, 0}, {batch, k, 1})),
                                {batch, m, n});
    }
    // Tiles need columns to fill their vectors, and rows to repay packing at run time.
    const bool repays_packing = m > 2 || IsConstant(y) || y->depth < x->depth;
    if (x->dtype != DataType::kFloat || n <= 2 || !repays_packing) {
      Value columns = builder_.Transpose(y, {0, 2, 1});
      if (n <= 2) columns = Folded(builder_, columns);
      return Dot(builder_.Reshape(x, {batch, m, 1, k}),
                 builder_.Reshape(columns, {batch, 1, n, k}));
    }
    return builder_.Add({.opcode = Opcode::kPackedMatMul,
                         .dtype = x->dtype,
                         .sizes = {batch, m, n},
                         .operands = {x, PackOnce(y, PanelWidth(machine_, m, n))}});
  }

  // [batch, places..., window..., channels]: a view of the padded input, never stored.
  Value Patches(Value x, Window window) {
    window.insert(window.begin(), WindowAxis());
    window.emplace_back();
    Axes order(2 * window.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[window.size() - 1], order.back());
    return builder_.Transpose(builder_.Windows(x, builder_.Splat(x->dtype, 0), window), order);
  }

  Value Convolve(const Instruction& convolution) {
    const Value x = convolution.operands[0];
    const Value filter = convolution.operands[1];
    const int64_t inputs = filter->sizes[filter->rank() - 2];  // Of each group, as is `outputs`.
    const int64_t groups = x->sizes.back() / inputs;
    const int64_t outputs = filter->sizes.back() / groups;
    const int64_t taps = filter->count() / inputs / filter->sizes.back();
    const int64_t places = convolution.count() / filter->sizes.back();
    const Value patches =
        builder_.Reshape(Patches(x, convolution.window), {places, taps, groups, inputs});
    if (inputs == 1 && groups > 1) {
      return Dot(builder_.Transpose(patches, {0, 2, 3, 1}),
                 builder_.Transpose(builder_.Reshape(filter, {taps, groups, outputs}), {1, 2, 0}));
    }
    const Value rows = builder_.Reshape(builder_.Transpose(patches, {2, 0, 1, 3}),
                                        {groups, places, taps * inputs});
    const Value columns =
        builder_.Transpose(builder_.Reshape(filter, {taps * inputs, groups, outputs}), {1, 0, 2});
    if (!builder_.status().ok()) return x;
    return builder_.Transpose(Multiply(rows, columns), {1, 0, 2});
  }

  Value ConvolveByTiles(const Instruction& convolution, const WinogradChoice& choice) {
    const Value x = convolution.operands[0];
    const Sizes& sizes = convolution.sizes;
    const int64_t side = choice.side;
    Window window = convolution.window;
    for (int i = 0; i < 2; ++i) {
      window[i].size = side + 2;
      window[i].stride = side;
      window[i].pad_high += RoundUp(sizes[i + 1], side) - sizes[i + 1];
    }
    const int64_t down = CeilDiv(sizes[1], side);
    const int64_t across = CeilDiv(sizes[2], side);
    const int64_t tiles = sizes[0] * down * across;
    const Value weights = builder_.Constant(TransformFilter(convolution.operands[1], side));
    Value y = builder_.Add(
        {.opcode = Opcode::kWinograd,
         .dtype = x->dtype,
         .sizes = {tiles, side, side, sizes[3]},
         .operands = {builder_.Reshape(Patches(x, window),
                                       {tiles, side + 2, side + 2, x->sizes[3]}),
                      Pack(weights, PanelWidth(machine_, choice.tiles_per_pass, sizes[3]))},
         .index = choice.tiles_per_pass});
    y = builder_.Reshape(y, {sizes[0], down, across, side, side, sizes[3]});
    y = builder_.Reshape(builder_.Transpose(y, {0, 1, 3, 2, 4, 5}),
                         {sizes[0], down * side, across * side, sizes[3]});
    return builder_.Slice(y, {0, 0, 0, 0}, sizes);
  }

  Machine machine_;
  std::vector<std::vector<Packing>> packings_;  // By the new id of the source.
};

}  // namespace

absl::StatusOr<Program> ExpandProducts(const Program& program, const Machine& machine) {
  return ProductExpander(program, machine).Run();
}

}  // namespace graft::compile
