#include "ops/evaluator/indices.h"

#include "graft/ir/limits.h"

namespace graft::evaluator {

absl::StatusOr<IndexTuples> ReadIndexTuples(Call& call, size_t index, SizesRef sizes) {
  GRAFT_RETURN_IF_ERROR(call.RequireRank(index, 1, kMaxRank));
  const Tensor& indices = call.input(index);
  const SizesRef batch = indices.sizes().first(indices.rank() - 1);
  const int64_t depth = indices.sizes().back();
  if (depth > std::ssize(sizes)) {
    return InvalidArgument("tuples of ", depth, " indices do not fit rank ", sizes.size());
  }
  GRAFT_RETURN_IF_ERROR(call.Spend(Product(batch)));
  GRAFT_RETURN_IF_ERROR(call.Spend(indices.num_elements()));
  IndexTuples tuples = {Sizes(Product(batch)), Product(sizes.subspan(depth)),
                        Concatenate(batch, sizes.subspan(depth))};
  for (int64_t i = 0; i < indices.num_elements(); ++i) {
    const int64_t at = indices.GetInteger(i);
    if (const absl::Status fits = CheckIndex(at, sizes[i % depth]); !fits.ok()) {
      return call.attr("bad_indices_policy").string() == "IGNORE"
                 ? Unimplemented("ignoring an index that is out of range")
                 : fits;
    }
    int64_t& row = tuples.rows[i / depth];
    row = (row * sizes[i % depth]) + at;
  }
  return tuples;
}

absl::StatusOr<SizesRef> RowSizes(const Call& call, size_t data, size_t indices) {
  const int rank = call.input(indices).rank();
  GRAFT_RETURN_IF_ERROR(call.RequireRank(data, rank, kMaxRank));
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(indices, call.input(data).sizes().first(rank)));
  return call.input(data).sizes().subspan(rank);
}

}  // namespace graft::evaluator
