// The commonest cases are done directly. For the rest the evaluator moves the positions of the
// elements in their stead, so how each op moves data is written down only once.
#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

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

// Positions count from 1, which leaves 0 for what an op pads with.
void MoveByEvaluator(ShapeContext& c, PortRange moved, const Dims& elements) {
  constexpr EvaluationLimits kTiny = {.max_bytes = 1 << 14, .max_steps = 1 << 14};
  const Node& node = c.node();
  std::vector<Tensor> inputs;
  int64_t next_position = 1;
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (i >= moved.first && i < moved.first + moved.count) {
      std::vector<int64_t> positions(c.InputValues(i).rank());
      std::iota(positions.begin(), positions.end(), next_position);
      next_position += std::ssize(positions);
      const std::optional<Sizes> sizes = c.Input(i).constants();
      if (!sizes) return;
      inputs.push_back(Tensor::OfIntegers(node.input_type(i), *sizes, positions));
    } else if (const Tensor* constant = c.InputTensor(i)) {
      inputs.push_back(*constant);
    } else {
      return;
    }
  }
  const absl::StatusOr<Tensors> results = Evaluate(node.operation(), inputs, kTiny);
  for (int port = 0; results.ok() && port < node.num_outputs(); ++port) {
    if ((*results)[port].num_elements() > kMaxTrackedElements) continue;
    Dims values = Dims::Scalar();
    for (const int64_t position : (*results)[port].ToIntegers()) {
      values.Append(position == 0 ? 0 : elements[position - 1]);
    }
    c.SetOutputValues(port, values);
  }
}

}  // namespace

bool MoveValues(ShapeContext& c) {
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
  } else if (IsIndexType(node.output().dtype())) {
    MoveByEvaluator(c, moved, elements);
  }
  return true;
}

}  // namespace graft::internal
