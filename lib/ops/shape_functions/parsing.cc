// Ops that parse records. `batch` is the shape of the records: a vector, or a scalar for one.

#include <algorithm>
#include <string>

#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// The ports of the output list called prefix + name, of which there are none if the op lacks it.
PortRange Ports(const ShapeContext& c, std::string_view prefix, std::string_view name) {
  const Operation& operation = c.node().operation();
  const std::vector<ArgSignature>& outputs = operation.signature().outputs;
  const auto found = std::ranges::find(outputs, Cat(prefix, name), &ArgSignature::name);
  if (found == outputs.end()) return {};
  return operation.OutputRange(static_cast<int>(found - outputs.begin()));
}

void SetEach(ShapeContext& c, PortRange ports, const Dims& shape) {
  for (int i = 0; i < ports.count; ++i) c.SetOutput(ports.first + i, shape);
}

// Each feature has the axes of `outer`, and then one for its values.
void SetSparseFeatures(ShapeContext& c, std::string_view prefix, const Dims& outer) {
  const PortRange indices = Ports(c, prefix, "sparse_indices");
  const PortRange values = Ports(c, prefix, "sparse_values");
  const PortRange shapes = Ports(c, prefix, "sparse_shapes");
  if (!c.Require(values.count == indices.count, "there are ", values.count, " types for ",
                 indices.count, " sparse features")) {
    return;
  }
  const Dim rank = outer.has_rank() ? outer.rank() + 1 : c.NewSize();
  for (int i = 0; i < indices.count; ++i) {
    const Dim count = c.NewSize();
    c.SetOutput(indices.first + i, {count, rank});
    c.SetOutput(values.first + i, {count});
    c.SetOutput(shapes.first + i, {rank});
    c.SetOutputValues(shapes.first + i, Concat(outer, Dim()));
  }
}

// Each feature has the axes of `outer`, and then those that are declared for it.
void SetDenseFeatures(ShapeContext& c, std::string_view prefix, const Dims& outer) {
  const PortRange values = Ports(c, prefix, "dense_values");
  const std::span<const ShapeSpec> declared = c.attr(Cat(prefix, "dense_shapes")).shapes();
  if (!c.Require(std::ssize(declared) == values.count, "there are ", declared.size(),
                 " shapes for ", values.count, " dense features")) {
    return;
  }
  for (int i = 0; i < values.count; ++i) {
    c.SetOutput(values.first + i, Concat(outer, c.FromSpec(declared[i])));
  }
}

void SetFeatures(ShapeContext& c, std::string_view prefix, const Dims& outer) {
  SetSparseFeatures(c, prefix, outer);
  SetDenseFeatures(c, prefix, outer);
  SetEach(c, Ports(c, prefix, "ragged_values"), {Dim()});
}

// The splits of a ragged feature into records.
Dims RecordSplits(const Dims& batch) { return {batch.rank() == 1 ? batch[0] + 1 : Dim()}; }

Dims InputBatch(ShapeContext& c) {
  switch (c.node().op()) {
    case Op::kParseSingleExample:
    case Op::kParseSingleSequenceExample:
      return c.Input(0, 0);
    case Op::kParseExample:
    case Op::kParseSequenceExample:
      return c.Input(0, 1);
    default:
      return c.InputAtMost(0, 1);
  }
}

void ParseExample(ShapeContext& c) {
  const Dims batch = InputBatch(c);
  SetFeatures(c, "", batch);
  SetEach(c, Ports(c, "", "ragged_row_splits"), RecordSplits(batch));
}

// Each list of features has its own number of steps.
void ParseSequenceExample(ShapeContext& c) {
  constexpr std::string_view kContext = "context_", kLists = "feature_list_";
  const Dims batch = InputBatch(c);
  SetFeatures(c, kContext, batch);
  SetEach(c, Ports(c, kContext, "ragged_row_splits"), RecordSplits(batch));
  SetFeatures(c, kLists, Concat(batch, Dim()));
  SetEach(c, Ports(c, kLists, "dense_lengths"), batch);
  SetEach(c, Ports(c, kLists, "ragged_outer_splits"), RecordSplits(batch));
  SetEach(c, Ports(c, kLists, "ragged_inner_splits"), {Dim()});
}

void DecodeCsv(ShapeContext& c) {
  for (int i = 1; i < c.num_inputs(); ++i) {
    const Dims fallback = c.InputAtMost(i, 1);
    c.Require(!ProvablyLess(1, fallback[0]), "column ", i - 1, " has more than one default");
  }
  c.SetAllOutputs(c.Input(0));
}

void DecodePaddedRaw(ShapeContext& c) {
  const Dim count = c.DivideExactly(c.InputAsSize(1), ElementSize(c.attr("out_type").type()));
  c.SetOutput(0, Concat(c.Input(0), count));
}

void DecodeProto(ShapeContext& c) {
  const Dims batch = c.Input(0);
  c.SetOutput(0, Concat(batch, Dim(c.num_outputs() - 1)));
  SetEach(c, Ports(c, "", "values"), Concat(batch, Dim()));
}

constexpr ShapeRow kParsingRows[] = {
    {{Op::kParseExample, Op::kParseExampleV2, Op::kParseSingleExample}, ParseExample},
    {{Op::kParseSequenceExample, Op::kParseSequenceExampleV2, Op::kParseSingleSequenceExample},
     ParseSequenceExample},
    {{Op::kDecodeJSONExample}, Unchanged},
    {{Op::kDecodeCSV}, DecodeCsv},
    {{Op::kDecodeRaw}, "s -> [s..., ?]"},
    {{Op::kDecodePaddedRaw}, DecodePaddedRaw},
    {{Op::kDecodeProtoV2}, DecodeProto},
    {{Op::kEncodeProto}, "[b..., ?] -> b"},
    {{Op::kParseTensor}, "[] -> _"},
    {{Op::kSerializeTensor}, ScalarOutputs},
};

}  // namespace

ShapeFamily ParsingShapes() { return kParsingRows; }

}  // namespace graft::shape_functions
