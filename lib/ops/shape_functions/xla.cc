// The ops that expose XLA's own operations.

#include <optional>

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// Takes a varint off the front of `bytes`.
std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fu} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

// The values of one field of a serialized message whose fields are all lists of integers. Null if
// it is malformed. Reading it here keeps protobuf out of shape inference.
std::optional<Sizes> IntegerField(std::string_view message, uint64_t field) {
  constexpr uint64_t kVarint = 0, kPacked = 2;
  Sizes values;
  while (!message.empty()) {
    const std::optional<uint64_t> tag = TakeVarint(message), value = TakeVarint(message);
    if (!tag || !value) return std::nullopt;
    const bool is_wanted = *tag / 8 == field;
    if (*tag % 8 == kVarint) {
      if (is_wanted) values.push_back(static_cast<int64_t>(*value));
      continue;
    }
    if (*tag % 8 != kPacked || *value > message.size()) return std::nullopt;
    for (std::string_view packed = message.substr(0, *value); is_wanted && !packed.empty();) {
      const std::optional<uint64_t> element = TakeVarint(packed);
      if (!element) return std::nullopt;
      values.push_back(static_cast<int64_t>(*element));
    }
    message.remove_prefix(*value);
  }
  return values;
}

struct DotOperand {
  Dims contracted = Dims::Scalar();
  Dims batch = Dims::Scalar();
  Dims rest;
};

// DotDimensionNumbers has the contracted axes in fields 1 and 2, and the batch axes in 3 and 4.
DotOperand InputDotOperand(ShapeContext& c, int index) {
  const std::string_view numbers = c.attr("dimension_numbers").string();
  const std::optional<Sizes> contracted = IntegerField(numbers, 1 + index);
  const std::optional<Sizes> batch = IntegerField(numbers, 3 + index);
  if (!c.Require(contracted && batch, "dimension_numbers is malformed")) return {};
  const Dims shape = c.Input(index);
  DotOperand operand;
  for (const int64_t axis : *contracted) operand.contracted.Append(shape[axis]);
  for (const int64_t axis : *batch) operand.batch.Append(shape[axis]);
  operand.rest =
      ReducedShape(c, shape, Concat(Dims::Of(*contracted), Dims::Of(*batch)), /*keep_dims=*/false);
  return operand;
}

void XlaDot(ShapeContext& c) {
  const DotOperand left = InputDotOperand(c, 0), right = InputDotOperand(c, 1);
  c.Unify(left.contracted, right.contracted);
  c.SetOutput(0, Concat(c.Unify(left.batch, right.batch), left.rest, right.rest));
}

void XlaDynamicSlice(ShapeContext& c) {
  c.SetOutput(0, c.Unify(Dims::OfRank(c.Input(0).rank()), c.InputAsShape(2)));
}

// Padding at the ends may be negative; interior padding goes between neighbours.
void XlaPad(ShapeContext& c) {
  c.Input(1, 0);
  const Dim rank = c.WithRank(UnifyInputs(c, 2, 3), 1)[0];
  Dims shape = c.Unify(c.Input(0), Dims::OfRank(rank));
  const Dims low = c.InputValues(2), high = c.InputValues(3), interior = c.InputAsShape(4);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const Dim between = Max(shape[axis] - 1, 0) * interior[axis];
    shape.Set(axis, c.AsSize(shape[axis] + low[axis] + high[axis] + between));
  }
  c.SetOutput(0, shape);
}

// The inputs are the operands and then as many initial values.
void XlaReduce(ShapeContext& c) {
  const Dims axes = Dims::Of(c.attr("dimensions_to_reduce").integers());
  c.SetAllOutputs(ReducedShape(c, UnifyInputs(c, 0, c.num_outputs()), axes, /*keep_dims=*/false));
}

// The "paddings" attribute, which may be left empty.
Dim PaddingOf(const ShapeContext& c, int axis) {
  const std::span<const int64_t> paddings = c.attr("paddings").integers();
  return axis < std::ssize(paddings) ? paddings[axis] : 0;
}

void SplitNd(ShapeContext& c) {
  const Dims parts = Dims::Of(c.attr("num_splits").integers());
  Dims shape = c.Input(0, parts.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape.Set(axis, c.DivideExactly(shape[axis] + PaddingOf(c, axis), parts[axis]));
  }
  c.SetAllOutputs(shape);
}

void ConcatNd(ShapeContext& c) {
  const Dims parts = Dims::Of(c.attr("num_concats").integers());
  Dims shape = c.WithRank(UnifyInputs(c, 0, c.num_inputs()), parts.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape.Set(axis, c.AsSize((shape[axis] * parts[axis]) - PaddingOf(c, axis)));
  }
  c.SetOutput(0, shape);
}

// One axis gets a size that is known only in a run.
void ChangeDynamicSize(ShapeContext& c) {
  const Dims shape = c.Input(0);
  const std::optional<int64_t> axis = c.InputInt(1);
  c.SetOutput(0,
              axis ? shape.With(c.Axis(*axis, shape.rank()), Dim()) : Dims::OfRank(shape.rank()));
}

void CallModule(ShapeContext& c) { SetDeclaredOutputs(c, "Sout"); }

constexpr ShapeRow kXlaRows[] = {
    {{Op::kXlaAllReduce, Op::kXlaClusterOutput, Op::kXlaDynamicUpdateSlice, Op::kXlaKeyValueSort,
      Op::kXlaOptimizationBarrier, Op::kXlaReducePrecision, Op::kXlaScatter,
      Op::kXlaSelectAndScatter, Op::kXlaSetBound, Op::kXlaSharding, Op::kXlaSort,
      Op::kXlaVariadicSort},
     EachUnchanged},
    {{Op::kXlaDot, Op::kXlaDotV2}, XlaDot},
    {{Op::kXlaDynamicSlice}, XlaDynamicSlice},
    {{Op::kXlaPad}, XlaPad},
    {{Op::kXlaReduce, Op::kXlaVariadicReduce, Op::kXlaVariadicReduceV2}, XlaReduce},
    {{Op::kXlaSplitND}, SplitNd},
    {{Op::kXlaConcatND}, ConcatNd},
    {{Op::kXlaRemoveDynamicDimensionSize, Op::kXlaSetDynamicDimensionSize}, ChangeDynamicSize},
    {{Op::kXlaRngBitGenerator}, "_, state -> state, $shape"},
    {{Op::kXlaReplicaId}, ScalarOutputs},
    {{Op::kXlaCallModule}, CallModule},
};

}  // namespace

ShapeFamily XlaShapes() { return kXlaRows; }

}  // namespace graft::shape_functions
