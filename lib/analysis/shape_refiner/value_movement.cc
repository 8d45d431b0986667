// The commonest cases are done directly. For the rest the evaluator moves the positions of the
// elements in their stead, so how each op moves data is written down only once.
#include <algorithm>
#include <array>
#include <optional>

#include "analysis/shape_refiner/values.h"
#include "graft/ops/evaluator.h"
#include "ops/shape_functions/context/node_inference.h"

namespace graft::internal {
namespace {

// The inputs whose elements the op moves. The others say where to.
PortRange MovedInputs(const Node& node) {
  const int count = node.num_inputs();
  switch (node.op()) {
    case Op::kPack:
      return {0, count};
    case Op::kConcatV2:
      return {0, count - 1};
    case Op::kConcat:
    case Op::kFill:
    case Op::kSplit:
      return {1, count - 1};
    case Op::kDynamicStitch:
      return {count / 2, count / 2};
    case Op::kBroadcastTo:
    case Op::kDataFormatVecPermute:
    case Op::kExpandDims:
    case Op::kGather:
    case Op::kGatherNd:
    case Op::kGatherV2:
    case Op::kMirrorPad:
    case Op::kPad:
    case Op::kReshape:
    case Op::kReverse:
    case Op::kReverseV2:
    case Op::kRoll:
    case Op::kSlice:
    case Op::kSplitV:
    case Op::kSqueeze:
    case Op::kStridedSlice:
    case Op::kTile:
    case Op::kTranspose:
    case Op::kUnpack:
      return {0, 1};
    default:
      return {};
  }
}

bool KeepsOrder(ShapeContext& c) {
  switch (c.node().op()) {
    case Op::kReshape:
    case Op::kExpandDims:
    case Op::kSqueeze:
      return true;
    case Op::kPack:
    case Op::kUnpack:
      return c.attr("axis").integer() == 0;
    case Op::kConcat:
    case Op::kConcatV2:
      return c.OutputShape(0).rank() == 1;
    default:
      return false;
  }
}

// Where in a vector the elements of the result come from. No rank if that takes the evaluator.
Dims PickedFromVector(ShapeContext& c, int count) {
  switch (c.node().op()) {
    case Op::kFill:
      return Dims::OfRank(count, 0);
    case Op::kGatherV2:
      return c.InputShape(0).rank() == 1 ? c.InputValues(1) : Dims();
    case Op::kSlice:
      return c.InputShape(0).rank() == 1 ? Counted(c.InputValue(1), 1, count) : Dims();
    default:
      return {};
  }
}

// A constant Dim has the bits of its value.
template <typename Integer>
Tensor ViewOfIntegers(Shape shape, std::span<const Integer> values) {
  static_assert(sizeof(Integer) == sizeof(int64_t));
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  return Tensor::View(DataType::kInt64, *shape.sizes(), bytes, nullptr).value_or(Tensor());
}

// They count from 1, which leaves 0 for what an op pads with.
constexpr auto kPositions = [] {
  std::array<int64_t, kMaxTrackedElements> positions = {};
  for (int i = 0; i < kMaxTrackedElements; ++i) positions[i] = i + 1;
  return positions;
}();

void MoveByEvaluator(ShapeContext& c, PortRange moved, const Dims& elements) {
  constexpr EvaluationLimits kTiny = {.max_bytes = 1 << 14, .max_steps = 1 << 14};
  const Node& node = c.node();
  absl::InlinedVector<Tensor, 4> inputs;
  std::span<const int64_t> positions = kPositions;
  for (int i = 0; i < node.num_inputs(); ++i) {
    const Shape shape = c.InputShape(i);
    const Shape values = c.inference().pool.Resolve(c.inference().table[node.input(i)].elements);
    if (!shape.num_elements()) return;
    if (i >= moved.first && i < moved.first + moved.count) {
      const int64_t count = *shape.num_elements();
      inputs.push_back(ViewOfIntegers(shape, positions.first(count)));
      positions = positions.subspan(count);
    } else if (values.is_static() && IsIndexType(node.input_type(i))) {
      inputs.push_back(ViewOfIntegers(shape, values.dims()));
    } else if (const Tensor* constant = c.InputTensor(i)) {
      inputs.push_back(*constant);
    } else {
      return;
    }
  }
  const absl::StatusOr<Tensors> results = Evaluate(node.operation(), inputs, kTiny);
  for (int port = 0; results.ok() && port < node.num_outputs(); ++port) {
    const Tensor& result = (*results)[port];
    if (result.num_elements() > kMaxTrackedElements) continue;
    Dims values = Dims::Scalar();
    for (int64_t i = 0; i < result.num_elements(); ++i) {
      const int64_t position = result.GetInteger(i);
      values.Append(position == 0 ? 0 : elements[position - 1]);
    }
    c.SetOutputValues(port, values);
  }
}

}  // namespace

bool MoveValues(ShapeContext& c, int count) {
  const Node& node = c.node();
  const PortRange moved = MovedInputs(node);
  if (moved.count == 0) return false;
  Dims elements = Dims::Scalar();
  for (int i = 0; i < moved.count; ++i) elements.Append(c.InputValues(moved.first + i));
  if (elements.rank() > kMaxTrackedElements || std::ranges::all_of(elements, &Dim::is_blank)) {
    return true;
  }

  if (KeepsOrder(c)) {
    const int64_t each = elements.rank() / node.num_outputs();
    for (int port = 0; port < node.num_outputs(); ++port) {
      c.SetOutputValues(port, elements.Slice(port * each, (port + 1) * each));
    }
  } else if (!IsIndexType(node.output().dtype())) {
    return true;
  } else if (Dims picks = PickedFromVector(c, count); picks.has_rank()) {
    for (int i = 0; i < picks.rank(); ++i) {
      const int64_t pick = picks[i].value_or(-1);
      picks.Set(i, pick >= 0 ? elements[pick] : Dim());
    }
    c.SetOutputValues(0, picks);
  } else {
    MoveByEvaluator(c, moved, elements);
  }
  return true;
}

}  // namespace graft::internal
