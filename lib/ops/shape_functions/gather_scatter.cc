#include "ops/shape_functions/gather_scatter.h"

#include <algorithm>

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

void Gather(ShapeContext& c) {
  const Dim axis = c.num_inputs() > 2 ? c.InputValue(2) : 0;
  c.SetOutput(0, GatherShape(c, c.Input(0), c.Input(1), axis, c.attr("batch_dims").integer()));
}

void GatherNd(ShapeContext& c) { c.SetOutput(0, GatherNdShape(c, c.Input(0), c.Input(1))); }

void ScatterNd(ShapeContext& c) {
  const Dims target = c.InputAsShape(2);
  CheckScatterNd(c, target, c.Input(0), c.Input(1));
  c.SetOutput(0, target);
}

void TensorScatter(ShapeContext& c) {
  CheckScatterNd(c, c.Input(0), c.Input(1), c.Input(2));
  c.CopyShape(0, 0);
}

void DynamicPartition(ShapeContext& c) {
  const Dims slice = AfterPrefix(c, c.Input(0), c.Input(1));
  for (int port = 0; port < c.num_outputs(); ++port) c.SetOutput(port, Concat(Dim(), slice));
}

// One more than the largest element of an input.
Dim IndexBound(ShapeContext& c, int input) {
  const Tensor* indices = c.InputTensor(input);
  if (indices == nullptr) return {};
  int64_t largest = indices->num_elements() > 0 ? 0 : -1;
  for (int64_t i = 0; i < indices->num_stored(); ++i) {
    largest = std::max(largest, indices->GetInteger(i));
  }
  return Dim(largest) + 1;
}

// The inputs are a list of indices and then a list of data.
void DynamicStitch(ShapeContext& c) {
  const int count = c.num_inputs() / 2;
  Dim rows = 0;
  Dims slice;
  for (int i = 0; i < count; ++i) {
    slice = c.Unify(slice, AfterPrefix(c, c.Input(count + i), c.Input(i)));
    if (!rows.is_blank()) rows = Max(rows, IndexBound(c, i));
  }
  c.SetOutput(0, Concat(rows, slice));
}

constexpr ShapeRow kGatherScatterRows[] = {
    {{Op::kGather, Op::kGatherV2}, Gather},
    {{Op::kGatherNd}, GatherNd},
    {{Op::kScatterNd}, ScatterNd},
    {{Op::kScatterNdNonAliasingAdd, Op::kTensorScatterAdd, Op::kTensorScatterMax,
      Op::kTensorScatterMin, Op::kTensorScatterSub, Op::kTensorScatterUpdate},
     TensorScatter},
    {{Op::kDynamicPartition}, DynamicPartition},
    {{Op::kDynamicStitch, Op::kParallelDynamicStitch}, DynamicStitch},
};

}  // namespace

Dims GatherShape(ShapeContext& c, const Dims& params, const Dims& indices, Dim axis,
                 int64_t batch_dims) {
  c.WithRankAtLeast(params, 1);
  const int gathered = axis.is_constant() ? c.Axis(axis.value(), params.rank()) : -1;
  if (!params.has_rank() || !indices.has_rank()) return {};

  const int64_t num_batch = batch_dims < 0 ? batch_dims + indices.rank() : batch_dims;
  const int most = std::min(indices.rank(), axis.is_constant() ? gathered : params.rank() - 1);
  if (!c.Require(num_batch >= 0 && num_batch <= most, "batch_dims is ", batch_dims,
                 ", but there can be at most ", most, " batch axes")) {
    return {};
  }
  Dims batch = params.UpTo(num_batch);
  // The kernel for variables does not compare the batches.
  if (c.node().op() != Op::kResourceGather) batch = c.Unify(batch, indices.UpTo(num_batch));
  const Dims picks = indices.From(num_batch);
  if (!axis.is_constant()) {
    const int num_others = params.rank() - batch.rank() - 1;
    return Concat(batch, num_others == 0 ? picks : Dims::OfRank(num_others + picks.rank()));
  }
  return Concat(batch, params.Slice(num_batch, gathered), picks, params.From(gathered + 1));
}

Dims GatherNdShape(ShapeContext& c, const Dims& params, const Dims& indices) {
  const std::optional<int64_t> depth = c.WithRankAtLeast(indices, 1)[-1].constant();
  if (!depth || !params.has_rank()) return {};
  c.Require(*depth <= params.rank(), "indices of ", *depth, " coordinates do not fit rank ",
            params.rank());
  return Concat(indices.UpTo(-1), params.From(*depth));
}

void CheckScatterNd(ShapeContext& c, const Dims& target, const Dims& indices, const Dims& updates) {
  Dims coordinates = c.WithRankAtLeast(indices, 1);
  if (coordinates.rank() == 1) {
    // A vector is a list of rows to the CPU kernels and one index to XLA. The ranks tell which.
    if (!target.has_rank() || !updates.has_rank()) return;
    if (updates.rank() == target.rank()) coordinates.Append(1);
  }
  AfterPrefix(c, updates, coordinates.UpTo(-1));
  c.Unify(updates, GatherNdShape(c, target, coordinates));
}

ShapeFamily GatherScatterShapes() { return kGatherScatterRows; }

}  // namespace graft::shape_functions
