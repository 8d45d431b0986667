// Reductions over segments of rows.

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// The ids may cover several leading axes of the data.
void CountedSegments(ShapeContext& c) {
  c.SetOutput(0, Concat(c.InputAsSize(2), AfterPrefix(c, c.Input(0), c.Input(1))));
}

constexpr ShapeRow kSegmentRows[] = {
    {{Op::kSegmentMax, Op::kSegmentMean, Op::kSegmentMin, Op::kSegmentProd, Op::kSegmentSum},
     "[n, d...], [n] -> [?, d...]"},
    {{Op::kSegmentMaxV2, Op::kSegmentMinV2, Op::kSegmentProdV2, Op::kSegmentSumV2,
      Op::kUnsortedSegmentJoin, Op::kUnsortedSegmentMax, Op::kUnsortedSegmentMin,
      Op::kUnsortedSegmentProd, Op::kUnsortedSegmentSum},
     CountedSegments},
    {{Op::kSparseSegmentMean, Op::kSparseSegmentSqrtN, Op::kSparseSegmentSum},
     "[?, d...], [n], [n] -> [?, d...]"},
    {{Op::kSparseSegmentMeanWithNumSegments, Op::kSparseSegmentSqrtNWithNumSegments,
      Op::kSparseSegmentSumWithNumSegments},
     "[?, d...], [n], [n], [] -> [$num_segments, d...]"},
    {{Op::kSparseSegmentMeanGrad, Op::kSparseSegmentSqrtNGrad, Op::kSparseSegmentSumGrad},
     "[?, d...], [n], [n], [] -> [$output_dim0, d...]"},
    {{Op::kSparseSegmentMeanGradV2, Op::kSparseSegmentSqrtNGradV2, Op::kSparseSegmentSumGradV2},
     "[?, d...], [n], [n], [] -> [unique, d...], [unique]"},
};

}  // namespace

ShapeFamily SegmentShapes() { return kSegmentRows; }

}  // namespace graft::shape_functions
