// TensorArrays and stacks. An array is mutable, so its handle carries only what it declares. What
// has been written travels with the flow, the scalar that orders reads after writes.
#include <algorithm>

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/containers.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// The older ops name an array or a stack by two strings.
void SetArrayHandle(ShapeContext& c, const Handle& array) {
  c.SetHandle(0, array);
  if (c.node().output().dtype() == DataType::kString) c.SetOutput(0, {2});
}

void NewTensorArray(ShapeContext& c) {
  const Dim size = c.InputAsSize(0);
  Handle array = EmptyContainer(c, c.attr("dtype").type(), c.ShapeAttr("element_shape"),
                                c.attr("dynamic_size").boolean() ? Dim() : size);
  c.SetHandle(1, array);
  array.is_unwritten = false;
  SetArrayHandle(c, array);
}

// The flow is every op's last input. A control edge may order the op after other writes too.
const Handle& ArrayContents(ShapeContext& c) {
  const Handle& flow = c.InputHandle(-1);
  const bool has_other_writes = std::ranges::any_of(
      c.node().control_inputs(),
      [](const ControlEdge& edge) { return edge.producer().op_name().starts_with("TensorArray"); });
  return flow.tensors.empty() || has_other_writes ? c.InputHandle(0) : flow;
}

// A gradient has the shapes of the array that it belongs to.
void GradientArray(ShapeContext& c) {
  SetArrayHandle(c, c.InputHandle(0));
  Handle contents = ArrayContents(c);
  contents.is_unwritten = false;
  c.SetHandle(1, contents);
}

void WriteToArray(ShapeContext& c, const Dims& item) {
  c.SetHandle(0, AfterWriting(c, ArrayContents(c), item));
}

void WriteOne(ShapeContext& c) {
  c.Input(1, 0);
  WriteToArray(c, c.Input(2));
}

void WriteRows(ShapeContext& c) {
  const Dims rows = c.InputAtLeast(-2, 1);
  if (c.num_inputs() == 4) c.Unify(c.Input(1, 1)[0], rows[0]);
  WriteToArray(c, rows.From(1));
}

void WritePieces(ShapeContext& c) {
  c.Input(2, 1);
  WriteToArray(c, c.InputAtLeast(1, 1).With(0, Dim()));
}

void ReadOne(ShapeContext& c) {
  c.Input(1, 0);
  c.SetOutput(0, ElementShape(ArrayContents(c)));
}

void ReadRows(ShapeContext& c) {
  const Dim count = c.num_inputs() == 3 ? c.Input(1, 1)[0] : c.InputHandle(0).length;
  c.SetOutput(
      0, Concat(count, Overlay(c, ElementShape(ArrayContents(c)), c.ShapeAttr("element_shape"))));
}

void ReadPieces(ShapeContext& c) {
  const Dim length = c.InputHandle(0).length;
  const Dims each = Overlay(c, ElementShape(ArrayContents(c)),
                            Concat(Dim(), c.ShapeAttr("element_shape_except0")));
  c.SetOutput(0, each.With(0, each[0] * length));
  c.SetOutput(1, {length});
}

void ArraySize(ShapeContext& c) {
  c.SetOutput(0, Dims::Scalar());
  c.SetOutputValues(0, {c.InputHandle(0).length});
}

void NewStack(ShapeContext& c) { SetArrayHandle(c, {}); }
void PushOntoStack(ShapeContext& c) { c.Forward(1, 0); }

constexpr ShapeRow kTensorArrayRows[] = {
    {{Op::kTensorArray, Op::kTensorArrayV2, Op::kTensorArrayV3}, NewTensorArray},
    {{Op::kTensorArrayGrad, Op::kTensorArrayGradV2, Op::kTensorArrayGradV3}, GradientArray},
    {{Op::kTensorArrayGradWithShape}, ScalarOutputs},
    {{Op::kTensorArrayWrite, Op::kTensorArrayWriteV2, Op::kTensorArrayWriteV3}, WriteOne},
    {{Op::kTensorArrayScatter, Op::kTensorArrayScatterV2, Op::kTensorArrayScatterV3,
      Op::kTensorArrayUnpack},
     WriteRows},
    {{Op::kTensorArraySplit, Op::kTensorArraySplitV2, Op::kTensorArraySplitV3}, WritePieces},
    {{Op::kTensorArrayRead, Op::kTensorArrayReadV2, Op::kTensorArrayReadV3}, ReadOne},
    {{Op::kTensorArrayGather, Op::kTensorArrayGatherV2, Op::kTensorArrayGatherV3,
      Op::kTensorArrayPack},
     ReadRows},
    {{Op::kTensorArrayConcat, Op::kTensorArrayConcatV2, Op::kTensorArrayConcatV3}, ReadPieces},
    {{Op::kTensorArraySize, Op::kTensorArraySizeV2, Op::kTensorArraySizeV3}, ArraySize},
    {{Op::kStack, Op::kStackV2}, NewStack},
    {{Op::kStackPush, Op::kStackPushV2}, PushOntoStack},
    {{Op::kStackPop, Op::kStackPopV2}, UnknownOutputs},
};

}  // namespace

ShapeFamily TensorArrayShapes() { return kTensorArrayRows; }

}  // namespace graft::shape_functions
