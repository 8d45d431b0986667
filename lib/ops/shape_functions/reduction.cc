// Ops that reduce, scan, rank or count along axes.

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// Graphs from before this version may give the axes in a tensor of any rank.
constexpr int kVersionWithVectorAxes = 21;

void Reduce(ShapeContext& c) {
  if (c.graph_version() >= kVersionWithVectorAxes) c.InputAtMost(1, 1);
  c.SetOutput(0, ReducedShape(c, c.Input(0), c.InputValues(1), c.attr("keep_dims").boolean()));
}

void ArgReduce(ShapeContext& c) {
  c.SetOutput(0, ReducedShape(c, c.InputAtLeast(0, 1), {c.InputValue(1)}, /*keep_dims=*/false));
}

void KeepTop(ShapeContext& c, Dim k, int64_t axis) {
  const Dims input = c.InputAtLeast(0, 1);
  const int ranked_axis = c.Axis(axis, input.rank());
  c.Require(!ProvablyLess(input[ranked_axis], k), "cannot take the top ", k, " of ",
            input[ranked_axis]);
  c.SetAllOutputs(input.With(ranked_axis, Shared(c, k)));
}

void TopK(ShapeContext& c) {
  KeepTop(c, c.num_inputs() > 1 ? c.InputAsSize(1) : c.attr("k").integer(), -1);
}

// Without the final aggregation, the number of candidates is the device's choice.
void ApproxTopK(ShapeContext& c) {
  KeepTop(c, c.attr("aggregate_to_topk").boolean() ? c.attr("k").integer() : Dim(),
          c.attr("reduction_dimension").integer());
}

void NthElement(ShapeContext& c) {
  const Dims input = c.InputAtLeast(0, 1);
  const Dim n = c.InputAsSize(1);
  c.Require(!ProvablyAtLeast(n, input[-1]), "there is no element ", n, " among ", input[-1]);
  c.SetOutput(0, input.UpTo(-1));
}

// A matrix is counted row by row.
void DenseBincount(ShapeContext& c) {
  c.SetOutput(0, Concat(c.InputAtMost(0, 2).UpTo(-1), c.InputAsSize(1)));
}

constexpr ShapeRow kReductionRows[] = {
    {{Op::kAll, Op::kAny, Op::kEuclideanNorm, Op::kMax, Op::kMean, Op::kMin, Op::kProd,
      Op::kReduceJoin, Op::kSum},
     Reduce},
    {{Op::kArgMax, Op::kArgMin}, ArgReduce},
    {{Op::kL2Loss}, ScalarOutputs},
    {{Op::kCumprod, Op::kCumsum, Op::kCumulativeLogsumexp}, Unchanged},
    {{Op::kTopK, Op::kTopKV2}, TopK},
    {{Op::kApproxTopK}, ApproxTopK},
    {{Op::kNthElement}, NthElement},
    {{Op::kInTopK, Op::kInTopKV2}, "[b, ?], [b] -> [b]"},
    {{Op::kLowerBound, Op::kUpperBound}, "[b, ?], [b, n] -> [b, n]"},
    {{Op::kIsotonicRegression}, "s -> s, s"},
    {{Op::kBincount}, "_, [] -> [$size]"},
    {{Op::kDenseBincount}, DenseBincount},
    {{Op::kHistogramFixedWidth}, "_, [2], [] -> [$nbins]"},
};

}  // namespace

ShapeFamily ReductionShapes() { return kReductionRows; }

}  // namespace graft::shape_functions
