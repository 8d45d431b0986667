// Gathers and scatters. All come down to whole rows, whose indices the primitives check.
#include "compile/lower/rules/indexing.h"

#include <algorithm>
#include <limits>

namespace graft::compile::lowering {
namespace {

// The row that one coordinate for each of `sizes` names, or -1 if any is out of range.
Array FlatIndex(const std::vector<Array>& coordinates, const Sizes& sizes) {
  if (coordinates.size() == 1) return coordinates[0];
  Array flat = coordinates[0].Like(0).As(DataType::kInt64);
  Array is_valid = flat.Like(1).As(DataType::kBool);
  for (size_t i = 0; i < coordinates.size(); ++i) {
    const Array coordinate = coordinates[i].As(DataType::kInt64);
    const auto size = static_cast<double>(sizes[i]);
    flat = (flat * size) + coordinate;
    is_valid = is_valid & (coordinate >= 0) & (coordinate < size);
  }
  return Select(is_valid, flat, -1);
}

// A tensor as rows, and the rows that an op names.
struct Rows {
  // Sends the indices for which `is_ignored` holds to a spare row of zeros.
  Rows Ignoring(Array is_ignored) const {
    return {table.Pad(0, 0, 1), Select(is_ignored, static_cast<double>(table.size(0)), indices)};
  }

  Array Meet(Meeting meeting, Array updates) const {
    const Sizes sizes = Joined(indices.sizes(), table.sizes(1, kMaxRank));
    const Array all = updates.rank() == 0 ? updates.Broadcast(sizes) : updates;
    switch (meeting) {
      case Meeting::kReplace:
        return table.Scatter(indices, all);
      case Meeting::kAdd:
        return table.Scatter(indices, all, Opcode::kAdd);
      case Meeting::kSubtract:
        return table.Scatter(indices, 0 - all, Opcode::kAdd);
      case Meeting::kMultiply:
        return table.Scatter(indices, all, Opcode::kMul);
      case Meeting::kMin:
        return table.Scatter(indices, all, Opcode::kMin);
      case Meeting::kMax:
        break;
    }
    return table.Scatter(indices, all, Opcode::kMax);
  }

  Array table;
  Array indices;
};

// The last axis of `indices` holds coordinates for the first axes of x.
Rows SliceRows(Site& site, Array x, Array indices) {
  const int last = indices.rank() - 1;
  if (!site.Require(indices.size(last) <= x.rank(), "an index has ", indices.size(last),
                    " coordinates, for a tensor of rank ", x.rank())) {
    return {x, indices};
  }
  const int depth = static_cast<int>(indices.size(last));
  std::vector<Array> coordinates;
  coordinates.reserve(depth);
  for (int i = 0; i < depth; ++i) coordinates.push_back(indices.Item(last, i));
  const Rows rows = {x.MergeAxes(0, depth), depth == 0 ? indices.Like(0, indices.sizes(0, last))
                                                       : FlatIndex(coordinates, x.sizes())};
  if (site.attr("bad_indices_policy").string() != "IGNORE") return rows;
  return rows.Ignoring((rows.indices < 0) |
                       (rows.indices >= static_cast<double>(rows.table.size(0))));
}

Array ScatterAt(Site& site, Array x, Array indices, Array updates, Meeting meeting) {
  // A vector holds indices of one coordinate.
  if (indices.rank() == 1) indices = indices.InsertAxis(1);
  const Rows rows = SliceRows(site, x, indices);
  const Sizes expected = Joined(rows.indices.sizes(), rows.table.sizes(1, kMaxRank));
  if (indices.count() == 0 && updates.count() == 0) return x;
  const Array table = rows.Meet(meeting, updates.Reshape(expected));
  return table.MergeAxes(0, kMaxRank).Part(0, 0, x.count()).Reshape(x.sizes());
}

Outcome Gather(Site& site) {
  return GatherAlong(site, site.InputOfRank(0, 1),
                     site.op() == Op::kGatherV2 ? site.Integer(2) : 0);
}

Outcome GatherNd(Site& site) { return GatherSlices(site, site.InputOfRank(0, 1)); }

template <Meeting kMeeting>
Outcome TensorScatter(Site& site) {
  return ScatterSlices(site, site.InputOfRank(0, 1), kMeeting);
}

template <Meeting kMeeting>
Outcome InplaceRows(Site& site) {
  return ScatterRows(site, site.InputOfRank(0, 1), kMeeting);
}

Outcome ScatterNd(Site& site) {
  const Array indices = site.InputOfRank(0, 1);
  const DataType dtype = site.output_type();
  const Array terms = site.Input(1).As(dtype == DataType::kBool ? DataType::kInt32 : dtype);
  return ScatterAt(site, terms.Like(0, site.SizesIn(2)), indices, terms, Meeting::kAdd).As(dtype);
}

// What an empty segment holds: the least or greatest finite number, for kMax and kMin.
Array EmptySegment(Array data, Meeting meeting) {
  if (meeting == Meeting::kAdd || meeting == Meeting::kMultiply) {
    return data.Like(meeting == Meeting::kAdd ? 0 : 1);
  }
  const Opcode combiner = meeting == Meeting::kMax ? Opcode::kMax : Opcode::kMin;
  const Array identity = data.Like(0, {0}).Reduce(combiner, {0});
  constexpr double kLargest = std::numeric_limits<float>::max();
  return data.dtype() == DataType::kFloat ? Clamp(identity, -kLargest, kLargest) : identity;
}

// Combines the rows of `data` that share an id. A negative id drops its row.
Array Segments(Site& site, Array data, Array given_ids, int64_t count, Meeting meeting) {
  const Array ids = given_ids.As(DataType::kInt64);
  site.Require(data.sizes(0, ids.rank()) == ids.sizes(), "the ids do not fit the data");
  const Sizes sizes = Joined({count}, data.sizes(ids.rank(), kMaxRank));
  // The id just past the end must stay an error, and not reach the spare row.
  const Array checked = Select(ids < static_cast<double>(count), ids, -1);
  const Rows rows = {EmptySegment(data, meeting).Broadcast(sizes), checked};
  return rows.Ignoring(ids < 0).Meet(meeting, data).Part(0, 0, count);
}

template <Meeting kMeeting>
Outcome UnsortedSegment(Site& site) {
  const std::vector<Array> in = site.Inputs(0, 2);
  return Segments(site, in[0], in[1], site.SizeIn(2), kMeeting);
}

// The last id decides the number of segments, so the ids must be constant.
template <Meeting kMeeting>
Outcome SortedSegment(Site& site) {
  const Sizes known = site.SizesIn(1);
  site.Require(std::ranges::is_sorted(known), "the ids are not sorted");
  const int64_t count = known.empty() ? 0 : known.back() + 1;
  const Array data = site.InputOfRank(0, 1);
  const Array ids = site.Input(1, 1);
  const Array combined = Segments(site, data, ids, count, kMeeting);
  if (site.op() == Op::kSegmentSum || site.op() == Op::kSegmentProd) return combined;
  const Array members =
      Segments(site, data.Like(1, ids.sizes()), ids, count, Meeting::kAdd).Along(0, data.rank());
  return Select(members > 0, site.op() == Op::kSegmentMean ? combined / members : combined, 0);
}

// Each row of a matrix is counted by itself. Values past the last bin are left out.
Outcome Bincount(Site& site) {
  const Array given = site.Input(0).As(DataType::kInt64);
  const int64_t bins = site.SizeIn(1);
  const Array weights = site.Input(2);
  const bool by_row = site.op() == Op::kDenseBincount && given.rank() == 2;
  const Array values = by_row ? given : given.Reshape({1, given.count()});
  const bool is_binary = site.attr("binary_output").boolean();
  const Array terms = weights.count() == 0 || is_binary ? weights.Like(1, values.sizes())
                                                        : weights.Reshape(values.sizes());
  GRAFT_ASSIGN_OR_RETURN(const int64_t total, CountElements(Sizes{values.size(0), bins}));
  if (total > kMaxElements) return InvalidArgument("there are too many bins");
  Check(values >= 0);
  const auto width = static_cast<double>(bins);
  const Array first_bins = values.Iota(DataType::kInt64, values.size(0)).Along(0, 2) * width;
  const Array ids = Select(values < width, first_bins + values, -1);
  const Array counts = Segments(site, terms, ids, total, Meeting::kAdd);
  return (is_binary ? Min(counts, 1) : counts)
      .Reshape(by_row ? Sizes{values.size(0), bins} : Sizes{bins});
}

Outcome DynamicStitch(Site& site) {
  const int count = site.num_inputs() / 2;
  int64_t last = -1;
  for (int i = 0; i < count; ++i) {
    for (const int64_t index : site.SizesIn(i)) last = std::max(last, index);
  }
  const Array first = site.Input(count);
  Array merged = first.Like(0, Joined({last + 1}, first.sizes(site.Input(0).rank(), kMaxRank)));
  for (int i = 0; i < count; ++i) {
    const Array indices = site.Input(i);
    merged = merged.Scatter(indices, site.Input(count + i));
  }
  return merged;
}

Outcome SparseToDense(Site& site) {
  const Array given = site.InputOfRank(0, 0, 2);
  const Array indices = given.rank() == 2 ? given : given.Reshape({given.count(), 1});
  const Array dense = site.Input(3, 0).Broadcast(site.SizesIn(1));
  site.Require(indices.size(1) == dense.rank(), "an index must have a coordinate for each axis");
  return ScatterAt(site, dense, indices, site.Input(2).Broadcast({indices.size(0)}),
                   Meeting::kReplace);
}

Outcome InvertPermutation(Site& site) {
  const Array x = site.Input(0, 1);
  const Array inverse = x.Like(-1, x.sizes()).Scatter(x, x.Iota(x.dtype(), x.count()));
  Check(inverse >= 0);
  return inverse;
}

Outcome OneHot(Site& site) {
  const Array indices = site.Input(0).As(DataType::kInt64);
  const int rank = indices.rank() + 1;
  const int axis = site.Axis(site.attr("axis").integer(), rank);
  const Array classes = indices.Iota(DataType::kInt64, site.SizeIn(1)).Along(axis, rank);
  const Array is_on = Equal(indices.InsertAxis(axis), classes);
  const Array on = site.Input(2, 0);
  return Select(is_on, on, site.Input(3, 0));
}

Outcome ReverseSequence(Site& site) {
  const Array x = site.InputOfRank(0, 2);
  const int batch_axis = site.Axis(site.attr("batch_dim").integer(), x.rank());
  const int time_axis = site.Axis(site.attr("seq_dim").integer(), x.rank());
  const Array lengths = site.Input(1, 1).As(DataType::kInt64).Along(0, 2);
  site.Require(batch_axis != time_axis, "batch_dim and seq_dim are the same");
  site.Require(lengths.count() == x.size(batch_axis), "there must be a length for each sequence");
  Check(lengths >= 0);

  const int moved_time_axis = time_axis < batch_axis ? time_axis + 1 : time_axis;
  const Array sequences = x.MoveAxis(batch_axis, 0).MoveAxis(moved_time_axis, 1);
  const Array times = x.Iota(DataType::kInt64, sequences.size(1));
  const Array sources = Select(times < lengths, lengths - 1 - times, times);
  const Array rows = x.Iota(DataType::kInt64, sequences.size(0)).Along(0, 2);
  const Array reversed =
      sequences.MergeAxes(0, 2).Gather(FlatIndex({rows, sources}, sequences.sizes(0, 2)));
  return reversed.MoveAxis(1, moved_time_axis).MoveAxis(0, batch_axis);
}

constexpr Rule kIndexingRules[] = {
    {Op::kBincount, Bincount},
    {Op::kDenseBincount, Bincount},
    {Op::kDynamicStitch, DynamicStitch},
    {Op::kGather, Gather},
    {Op::kGatherNd, GatherNd},
    {Op::kGatherV2, Gather},
    {Op::kInplaceAdd, InplaceRows<Meeting::kAdd>},
    {Op::kInplaceSub, InplaceRows<Meeting::kSubtract>},
    {Op::kInplaceUpdate, InplaceRows<Meeting::kReplace>},
    {Op::kInvertPermutation, InvertPermutation},
    {Op::kOneHot, OneHot},
    {Op::kParallelDynamicStitch, DynamicStitch},
    {Op::kReverseSequence, ReverseSequence},
    {Op::kScatterNd, ScatterNd},
    {Op::kScatterNdNonAliasingAdd, TensorScatter<Meeting::kAdd>},
    {Op::kSegmentMax, SortedSegment<Meeting::kMax>},
    {Op::kSegmentMean, SortedSegment<Meeting::kAdd>},
    {Op::kSegmentMin, SortedSegment<Meeting::kMin>},
    {Op::kSegmentProd, SortedSegment<Meeting::kMultiply>},
    {Op::kSegmentSum, SortedSegment<Meeting::kAdd>},
    {Op::kSparseToDense, SparseToDense},
    {Op::kTensorScatterAdd, TensorScatter<Meeting::kAdd>},
    {Op::kTensorScatterMax, TensorScatter<Meeting::kMax>},
    {Op::kTensorScatterMin, TensorScatter<Meeting::kMin>},
    {Op::kTensorScatterSub, TensorScatter<Meeting::kSubtract>},
    {Op::kTensorScatterUpdate, TensorScatter<Meeting::kReplace>},
    {Op::kUnsortedSegmentMax, UnsortedSegment<Meeting::kMax>},
    {Op::kUnsortedSegmentMin, UnsortedSegment<Meeting::kMin>},
    {Op::kUnsortedSegmentProd, UnsortedSegment<Meeting::kMultiply>},
    {Op::kUnsortedSegmentSum, UnsortedSegment<Meeting::kAdd>},
};

}  // namespace

Array GatherAlong(Site& site, Array x, int64_t given_axis) {
  const Array indices = site.Input(1);
  int64_t given_batch = site.attr("batch_dims").integer();
  if (given_batch < 0) given_batch += indices.rank();
  if (given_batch == 0) return x.Gather(indices, site.Axis(given_axis, x.rank()));

  const int batch = site.Axis(given_batch, indices.rank() + 1);
  const int axis = site.Axis(site.op() == Op::kResourceGather ? batch : given_axis, x.rank());
  site.Require(given_batch > 0 && batch <= axis && x.sizes(0, batch) == indices.sizes(0, batch),
               "the indices and the values do not share ", given_batch, " batch axes");
  // One table of all the batch's rows: [batch and axis, outer..., inner...].
  const Array table = x.MoveAxis(axis, batch).MergeAxes(0, batch + 1);
  const Sizes sizes = {Product(x.sizes(0, batch)), x.size(axis)};
  const Array members = x.Iota(DataType::kInt64, sizes[0])
                            .Reshape(Joined(x.sizes(0, batch), Sizes(indices.rank() - batch, 1)));
  Array result = table.Gather(FlatIndex({members, indices}, sizes));
  for (int outer = 0; outer < axis - batch; ++outer) {
    result = result.MoveAxis(indices.rank() + outer, batch + outer);
  }
  return result;
}

Array GatherSlices(Site& site, Array x) {
  const Rows rows = SliceRows(site, x, site.InputOfRank(1, 1));
  return rows.table.Gather(rows.indices);
}

Array ScatterRows(Site& site, Array x, Meeting meeting) {
  const Rows rows = {x, site.Input(1)};
  return rows.Meet(meeting, site.Input(2));
}

Array ScatterSlices(Site& site, Array x, Meeting meeting) {
  const Array indices = site.InputOfRank(1, 1);
  return ScatterAt(site, x, indices, site.Input(2), meeting);
}

std::span<const Rule> IndexingRules() { return kIndexingRules; }

}  // namespace graft::compile::lowering
