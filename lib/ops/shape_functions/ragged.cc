// Ragged tensors: flat values, and vectors of splits with one element more than there are rows.

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

Dim NumRows(ShapeContext& c, int splits) { return c.AsSize(c.Input(splits, 1)[0] - 1); }

// Scalar bounds make one row.
void RaggedRange(ShapeContext& c) {
  for (int i = 0; i < 3; ++i) c.InputAtMost(i, 1);
  c.SetOutput(0, {Product(UnifyNonScalarInputs(c, 0, 3)) + 1});
  c.SetOutput(1, {Dim()});
}

void RaggedBincount(ShapeContext& c) {
  c.SetOutput(0, {Product(c.Input(0)) - 1, c.InputAsSize(2)});
}

void UnicodeEncode(ShapeContext& c) {
  c.Input(0, 1);
  c.SetOutput(0, {NumRows(c, 1)});
}

void ToSparse(ShapeContext& c) {
  const int ragged_rank = c.num_inputs() - 1;
  for (int i = 0; i < ragged_rank; ++i) c.Input(i, 1);
  const Dims values = c.InputAtLeast(-1, 1);
  const Dim count = Shared(c, Product(values));
  const Dim rank = values.has_rank() ? ragged_rank + values.rank() : c.NewSize();
  c.SetOutput(0, {count, rank});
  c.SetOutput(1, {count});
  c.SetOutput(2, {rank});
}

// The inputs are the shape, the values, a default and the partitions, outermost first. A number of
// rows may come before those.
void ToTensor(ShapeContext& c) {
  constexpr int kFirstPartition = 3;
  const std::span<const std::string> kinds = c.attr("row_partition_types").strings();
  const int num_partitions = c.num_inputs() - kFirstPartition;
  if (!c.Require(std::ssize(kinds) == num_partitions, "there are ", kinds.size(),
                 " row_partition_types for ", num_partitions, " partitions")) {
    return;
  }
  const int num_counts = kinds[0] == "FIRST_DIM_SIZE" ? 1 : 0;
  for (int i = num_counts; i < num_partitions; ++i) c.Input(kFirstPartition + i, 1);

  Dim rows;
  if (c.Input(0).rank() == 0 || c.InputValues(0)[0] == -1) {
    if (num_counts == 1) rows = c.InputAsSize(kFirstPartition);
    if (kinds[0] == "ROW_SPLITS") rows = NumRows(c, kFirstPartition);
  }
  const Dims element = c.InputAtLeast(1, 1).From(1);
  if (element.has_rank()) c.Broadcast(c.InputAtMost(2, element.rank()), element);
  const Dims natural = Concat(rows, Dims::OfRank(num_partitions - num_counts), element);
  c.SetOutput(0, c.Unify(c.InputAsPartialShape(0), natural));
}

// A batch is encoded row by row.
void ToVariant(ShapeContext& c) {
  if (!c.attr("batched_input").boolean()) return ScalarOutputs(c);
  c.SetOutput(0, {c.num_inputs() > 1 ? NumRows(c, 0) : c.InputAtLeast(0, 1)[0]});
}

constexpr ShapeRow kRaggedRows[] = {
    {{Op::kRaggedRange}, RaggedRange},
    {{Op::kRaggedBincount}, RaggedBincount},
    {{Op::kRaggedGather}, "[?], [?, d...] -> [?], [?, d...]"},
    {{Op::kRaggedCross}, "_ -> [?], [?]"},
    {{Op::kRaggedFillEmptyRows}, "[n], [n], [], [] -> [m], [m], [$nrows], [n]"},
    {{Op::kRaggedTensorToSparse}, ToSparse},
    {{Op::kRaggedTensorToTensor}, ToTensor},
    {{Op::kRaggedTensorToVariant}, ToVariant},
    {{Op::kRaggedTensorToVariantGradient}, "_ -> $dense_values_shape"},
    {{Op::kRaggedTensorFromVariant}, "_ -> [?], _"},
    {{Op::kUnicodeEncode}, UnicodeEncode},
};

}  // namespace

ShapeFamily RaggedShapes() { return kRaggedRows; }

}  // namespace graft::shape_functions
