// Matrix products and Einsum.
#include <algorithm>

#include "compile/lower/rules.h"
#include "ops/geometry/einsum.h"

namespace graft::compile::lowering {
namespace {

using geometry::Labels;

Array Factor(Site& site, int input, int highest_rank, std::string_view transposes) {
  const Array x = site.InputOfRank(input, 2, highest_rank).As(site.output_type());
  return site.attr(transposes).boolean() ? x.MoveAxis(x.rank() - 1, x.rank() - 2) : x;
}

Outcome MatrixProduct(Site& site) {
  const Array a = Factor(site, 0, 2, "transpose_a");
  return MatMul(a, Factor(site, 1, 2, "transpose_b"));
}

Outcome BatchMatrixProduct(Site& site) {
  const Array x = Factor(site, 0, kMaxRank, "adj_x");
  const Array y = Factor(site, 1, kMaxRank, "adj_y");
  site.Require(
      site.op() != Op::kBatchMatMul || x.sizes(0, x.rank() - 2) == y.sizes(0, y.rank() - 2),
      "the batches differ");
  return MatMul(x, y);
}

bool Has(const Labels& labels, int label) { return std::ranges::count(labels, label) != 0; }

// An array with one label for each axis, none repeated.
struct Labelled {
  int AxisOf(int label) const {
    return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
  }
  Sizes SizesOf(const Labels& some) const {
    Sizes sizes;
    for (const int label : some) sizes.push_back(array.size(AxisOf(label)));
    return sizes;
  }
  // The groups hold each label once.
  Array Arranged(std::initializer_list<Labels> groups) const {
    Axes order;
    for (const Labels& group : groups) {
      for (const int label : group) order.push_back(AxisOf(label));
    }
    return array.Transpose(order);
  }

  Array array;
  Labels labels;
};

// Takes the diagonal of axes that share a label.
Labelled Diagonal(Site& site, Array x, const Labels& labels) {
  const Sizes all_strides = RowMajorStrides(x.sizes());
  Labelled result = {x, {}};
  Sizes sizes;
  Sizes strides;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!Has(result.labels, labels[axis])) {
      result.labels.push_back(labels[axis]);
      sizes.push_back(x.size(axis));
      strides.push_back(0);
    }
    const int merged = result.AxisOf(labels[axis]);
    strides[merged] += all_strides[axis];
    site.Require(sizes[merged] == x.size(axis), "axes with one label differ in size");
  }
  if (std::ssize(sizes) < x.rank() && site.status().ok()) {
    result.array = x.With(x.builder().View(x.value(), sizes, Layout(sizes, strides)));
  }
  return result;
}

Labelled SumAllBut(const Labelled& x, const Labels& kept, const Labels& also_kept = {}) {
  Labels labels;
  Axes summed;
  for (const int label : x.labels) {
    if (Has(kept, label) || Has(also_kept, label)) {
      labels.push_back(label);
    } else {
      summed.push_back(x.AxisOf(label));
    }
  }
  return {summed.empty() ? x.array : x.array.Reduce(Opcode::kAdd, summed), labels};
}

// One batched matrix product. Each label of an operand is in the other or in the output.
Labelled Contract(Site& site, const geometry::Einsum& einsum, const Labelled& x,
                  const Labelled& y) {
  Labels batch;
  Labels rows;
  Labels summed;
  Labels columns;
  for (const int label : x.labels) {
    const bool is_shared = Has(y.labels, label);
    (!is_shared ? rows : Has(einsum.output, label) ? batch : summed).push_back(label);
    site.Require(!is_shared || einsum.broadcasts(label) || x.SizesOf({label}) == y.SizesOf({label}),
                 "axes with one label differ in size");
  }
  for (const int label : y.labels) {
    if (!Has(x.labels, label)) columns.push_back(label);
  }
  const int rank = static_cast<int>(batch.size());
  const Sizes row_sizes = x.SizesOf(rows);
  const Sizes column_sizes = y.SizesOf(columns);
  const int64_t depth = Product(x.SizesOf(summed));
  const Array left =
      x.Arranged({batch, rows, summed}).Regroup(rank, kMaxRank, {Product(row_sizes), depth});
  const Array right =
      y.Arranged({batch, summed, columns}).Regroup(rank, kMaxRank, {depth, Product(column_sizes)});

  Labels labels = batch;
  labels.insert(labels.end(), rows.begin(), rows.end());
  labels.insert(labels.end(), columns.begin(), columns.end());
  return {MatMul(left, right).Regroup(rank, kMaxRank, Joined(row_sizes, column_sizes)), labels};
}

// Orders the axes. A label that repeats puts the values on a diagonal, with zeros off it.
Array Spread(const Labelled& x, const Labels& output) {
  Labels distinct;
  for (const int label : output) {
    if (!Has(distinct, label)) distinct.push_back(label);
  }
  Array result = x.Arranged({distinct});
  for (int axis = 0; axis < std::ssize(output); ++axis) {
    const int first = static_cast<int>(std::ranges::find(output, output[axis]) - output.begin());
    if (first == axis) continue;
    result = result.InsertAxis(axis);
    const Array places = result.Iota(DataType::kInt64, result.size(first));
    const Array on_diagonal =
        Equal(places.Along(first, result.rank()), places.Along(axis, result.rank()));
    result = Select(on_diagonal, result, 0);
  }
  return result;
}

Outcome Einsum(Site& site) {
  const std::vector<Array> inputs = site.Inputs(0, site.num_inputs());
  std::vector<int> ranks;
  ranks.reserve(inputs.size());
  for (const Array& input : inputs) ranks.push_back(input.rank());
  GRAFT_ASSIGN_OR_RETURN(const geometry::Einsum einsum,
                         geometry::ParseEinsum(site.attr("equation").string(), ranks));
  const Labelled x = Diagonal(site, inputs[0], einsum.inputs[0]);
  if (inputs.size() == 1) return Spread(SumAllBut(x, einsum.output), einsum.output);
  const Labelled y = Diagonal(site, inputs[1], einsum.inputs[1]);
  const Labelled left = SumAllBut(x, einsum.output, y.labels);
  const Labelled right = SumAllBut(y, einsum.output, x.labels);
  return Spread(Contract(site, einsum, left, right), einsum.output);
}

constexpr Rule kContractionRules[] = {
    {Op::kBatchMatMul, BatchMatrixProduct},
    {Op::kBatchMatMulV2, BatchMatrixProduct},
    {Op::kBatchMatMulV3, BatchMatrixProduct},
    {Op::kEinsum, Einsum},
    {Op::kMatMul, MatrixProduct},
    {Op::kSparseMatMul, MatrixProduct},
    {Op::kXlaEinsum, Einsum},
};

}  // namespace

std::span<const Rule> ContractionRules() { return kContractionRules; }

}  // namespace graft::compile::lowering
