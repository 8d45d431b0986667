// Ops that move rows of any element type to or from the places that indices name.
#include <algorithm>
#include <vector>

#include "graft/ir/limits.h"
#include "ops/evaluator/indices.h"
#include "ops/evaluator/kernels.h"

namespace graft::evaluator {
namespace {

absl::Status Gather(Call& call) {
  const Tensor& params = call.input(0);
  const SizesRef index_sizes = call.input(1).sizes();
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 1, kMaxRank));
  int axis = 0;
  if (call.op() == Op::kGatherV2) {
    GRAFT_ASSIGN_OR_RETURN(axis, call.Axis(2, params.rank()));
  }
  const int64_t given = call.attr("batch_dims").integer();
  const int64_t batch_rank = given < 0 ? given + std::ssize(index_sizes) : given;
  if (batch_rank < 0 || batch_rank > std::min<int64_t>(axis, std::ssize(index_sizes)) ||
      !std::ranges::equal(params.sizes().first(batch_rank), index_sizes.first(batch_rank))) {
    return InvalidArgument("[", Join(params.sizes()), "] and [", Join(index_sizes),
                           "] do not share ", given, " batch axes before axis ", axis);
  }
  const Sizes sizes = Concatenate(params.sizes().first(axis), index_sizes.subspan(batch_rank),
                                  params.sizes().subspan(axis + 1));
  const AroundAxis around(params.sizes(), axis);
  GRAFT_ASSIGN_OR_RETURN(const Sizes& indices, call.Integers(1));
  if (Product(sizes) > 0) {
    for (const int64_t index : indices) GRAFT_RETURN_IF_ERROR(CheckIndex(index, around.size));
  }
  return call.Assemble(sizes, {&params, 1}, [&](Assembly& out) {
    const int64_t batches = Product(index_sizes.first(batch_rank));
    const int64_t per_batch = std::ssize(indices) / batches;
    for (int64_t outer = 0; outer < around.outer; ++outer) {
      const int64_t* batch = &indices[outer / (around.outer / batches) * per_batch];
      for (int64_t i = 0; i < per_batch; ++i) {
        out.Copy(params, ((outer * around.size) + batch[i]) * around.inner,
                 ((outer * per_batch) + i) * around.inner, around.inner);
      }
    }
  });
}

absl::Status CopyRows(Call& call, const Tensor& source, SizesRef rows, int64_t length,
                      SizesRef sizes) {
  return call.Assemble(sizes, {&source, 1}, [&](Assembly& out) {
    for (int64_t i = 0; i < std::ssize(rows); ++i)
      out.Copy(source, rows[i] * length, i * length, length);
  });
}

absl::Status GatherNd(Call& call) {
  GRAFT_RETURN_IF_ERROR(call.RequireRank(0, 1, kMaxRank));
  GRAFT_ASSIGN_OR_RETURN(const IndexTuples tuples, ReadIndexTuples(call, 1, call.input(0).sizes()));
  return CopyRows(call, call.input(0), tuples.rows, tuples.row_length, tuples.selected_sizes);
}

// Of several updates of one row, the last stays.
absl::Status TensorScatterUpdate(Call& call) {
  const Tensor sources[] = {call.input(0), call.input(2)};
  const Tensor& base = sources[0];
  if (call.input(1).rank() < 2) return Unimplemented("indices of rank ", call.input(1).rank());
  GRAFT_ASSIGN_OR_RETURN(const IndexTuples tuples, ReadIndexTuples(call, 1, base.sizes()));
  GRAFT_RETURN_IF_ERROR(call.RequireSizes(2, tuples.selected_sizes));
  GRAFT_RETURN_IF_ERROR(call.Spend(sources[1].num_elements()));
  return call.Assemble(base.sizes(), sources, [&](Assembly& out) {
    const int64_t length = tuples.row_length;
    out.Copy(base, 0, 0, base.num_elements());
    for (int64_t i = 0; i < std::ssize(tuples.rows); ++i) {
      out.Copy(sources[1], i * length, tuples.rows[i] * length, length);
    }
  });
}

absl::Status DynamicPartition(Call& call) {
  GRAFT_ASSIGN_OR_RETURN(const SizesRef row, RowSizes(call, 0, 1));
  GRAFT_ASSIGN_OR_RETURN(const Sizes choices, call.Integers(1));
  std::vector<Sizes> partitions(call.num_results());
  for (int64_t i = 0; i < std::ssize(choices); ++i) {
    GRAFT_RETURN_IF_ERROR(CheckIndex(choices[i], std::ssize(partitions)));
    partitions[choices[i]].push_back(i);
  }
  for (const Sizes& rows : partitions) {
    GRAFT_RETURN_IF_ERROR(CopyRows(call, call.input(0), rows, Product(row),
                                   Concatenate(Sizes{std::ssize(rows)}, row)));
  }
  return absl::OkStatus();
}

absl::Status DynamicStitch(Call& call) {
  const size_t count = call.inputs().size() / 2;
  GRAFT_ASSIGN_OR_RETURN(const SizesRef row, RowSizes(call, count, 0));
  struct Origin {
    const Tensor* data = nullptr;
    int64_t row = 0;
  };
  std::vector<Origin> origins;
  for (size_t part = 0; part < count; ++part) {
    GRAFT_RETURN_IF_ERROR(
        call.RequireSizes(count + part, Concatenate(call.input(part).sizes(), row)));
    GRAFT_ASSIGN_OR_RETURN(const Sizes indices, call.Integers(part));
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      GRAFT_RETURN_IF_ERROR(CheckIndex(indices[i], kMaxElements));
      if (indices[i] >= std::ssize(origins)) {
        GRAFT_RETURN_IF_ERROR(call.Spend(indices[i] + 1 - std::ssize(origins)));
        origins.resize(indices[i] + 1);
      }
      origins[indices[i]] = {&call.input(count + part), i};
    }
  }
  if (std::ranges::count(origins, nullptr, &Origin::data) > 0) {
    return Unimplemented("a row that no index names is left open");
  }
  const Sizes sizes = Concatenate(Sizes{std::ssize(origins)}, row);
  return call.Assemble(sizes, call.inputs().subspan(count), [&](Assembly& out) {
    const int64_t length = Product(row);
    for (int64_t i = 0; i < std::ssize(origins); ++i) {
      out.Copy(*origins[i].data, origins[i].row * length, i * length, length);
    }
  });
}

}  // namespace

Kernel GatherKernel(Op op) {
  switch (op) {
    case Op::kGather:
    case Op::kGatherV2:
      return Gather;
    case Op::kGatherNd:
      return GatherNd;
    case Op::kTensorScatterUpdate:
      return TensorScatterUpdate;
    case Op::kDynamicPartition:
      return DynamicPartition;
    case Op::kDynamicStitch:
      return DynamicStitch;
    default:
      return nullptr;
  }
}

}  // namespace graft::evaluator
