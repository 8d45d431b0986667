// Sums of products. Every matrix product is an einsum, so there is one loop nest.
#include <algorithm>

#include "graft/ir/limits.h"
#include "ops/evaluator/kernels.h"
#include "ops/geometry/einsum.h"

namespace graft::evaluator {
namespace {

using geometry::Einsum;
using geometry::Labels;

// The size of each label.
absl::StatusOr<Sizes> LabelSizes(const Call& call, const Einsum& einsum) {
  Sizes sizes(einsum.num_labels, -1);
  for (size_t i = 0; i < einsum.inputs.size(); ++i) {
    for (int axis = 0; axis < call.input(i).rank(); ++axis) {
      const int label = einsum.inputs[i][axis];
      const int64_t size = call.input(i).size(axis);
      if (sizes[label] < 0 || (sizes[label] == 1 && einsum.broadcasts(label))) {
        sizes[label] = size;
      } else if (size != sizes[label] && !(size == 1 && einsum.broadcasts(label))) {
        return InvalidArgument("axis ", axis, " of input ", i, " has size ", size, ", not ",
                               sizes[label]);
      }
    }
  }
  return sizes;
}

// A tensor's elements by label. The strides of a repeated label add up, along the diagonal.
View ByLabel(SizesRef sizes, const Labels& labels, int num_labels) {
  const Sizes strides = geometry::BroadcastStrides(sizes, std::ssize(sizes));
  View view = {Sizes(num_labels)};
  for (size_t axis = 0; axis < sizes.size(); ++axis) view.strides[labels[axis]] += strides[axis];
  return view;
}

template <typename T>
absl::Status Contract(Call& call, std::string_view equation) {
  absl::InlinedVector<int, 2> ranks;
  for (const Tensor& input : call.inputs()) ranks.push_back(input.rank());
  GRAFT_ASSIGN_OR_RETURN(const Einsum einsum, geometry::ParseEinsum(equation, ranks));
  GRAFT_ASSIGN_OR_RETURN(const Sizes extents, LabelSizes(call, einsum));
  Sizes sizes;
  for (const int label : einsum.output) sizes.push_back(extents[label]);
  GRAFT_RETURN_IF_ERROR(call.Spend(Product(extents)));

  Numbers<T> factors[] = {{1}, {1}};
  View views[] = {{Sizes(einsum.num_labels)}, {Sizes(einsum.num_labels)}};
  for (size_t i = 0; i < ranks.size(); ++i) {
    GRAFT_ASSIGN_OR_RETURN(factors[i], call.Widen<T>(i));
    views[i] = ByLabel(call.input(i).sizes(), einsum.inputs[i], einsum.num_labels);
  }
  return call.Accumulate<T>(sizes, 0, [&](std::span<T> out) {
    Cursor x(extents, views[0]);
    Cursor y(extents, views[1]);
    Cursor z(extents, ByLabel(sizes, einsum.output, einsum.num_labels));
    for (int64_t left = Product(extents); left > 0; --left) {
      out[z.Next()] += Multiply(factors[0][x.Next()], factors[1][y.Next()]);
    }
  });
}

template <typename T>
absl::Status EinsumKernel(Call& call) {
  return Contract<T>(call, call.attr("equation").string());
}

template <typename T>
absl::Status MatMul(Call& call) {
  const bool is_plain = call.op() == Op::kMatMul;
  if (IsFloating(call.input(0).dtype()) != IsFloating(call.input(1).dtype()) ||
      !(IsFloating(call.input(1).dtype()) || IsInteger(call.input(1).dtype()))) {
    return NoArithmetic(call);
  }
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 2, is_plain ? 2 : kMaxRank));
  GRAFT_RETURN_IF_ERROR(call.RequireRank(1, 2, is_plain ? 2 : kMaxRank));
  if (call.op() == Op::kBatchMatMul) {  // The first version does not broadcast.
    const SizesRef batch = call.input(0).sizes().first(call.input(0).rank() - 2);
    GRAFT_RETURN_IF_ERROR(call.RequireSizes(1, Concatenate(batch, call.input(1).sizes().last(2))));
  }
  const bool flips_a = call.attr(is_plain ? "transpose_a" : "adj_x").boolean();
  const bool flips_b = call.attr(is_plain ? "transpose_b" : "adj_y").boolean();
  return Contract<T>(call,
                     Cat(flips_a ? "...ki," : "...ik,", flips_b ? "...jk" : "...kj", "->...ij"));
}

}  // namespace

Kernel ContractionKernel(Op op) {
  switch (op) {
    case Op::kMatMul:
    case Op::kBatchMatMul:
    case Op::kBatchMatMulV2:
    case Op::kBatchMatMulV3:
      return ByType<MatMul<Real>, MatMul<Integer>>;
    case Op::kEinsum:
      return ByType<EinsumKernel<Real>, EinsumKernel<Integer>>;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
