// Where tensors come from, and the ops that pass them on as they are.
#include "ops/shape_functions/common.h"
#include "ops/shape_functions/context/node_inference.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

void Constant(ShapeContext& c) {
  internal::DescribeTensor(c.attr("value").tensor(), c.inference().pool, c.inference().outputs[0]);
}

void Placeholder(ShapeContext& c) {
  c.SetOutput(0, internal::DeclaredShape(c, c.attr("shape").shape()));
}

void Argument(ShapeContext& c) {
  const std::span<const DataType> dtypes = c.attr("_handle_dtypes").types();
  const std::span<const ShapeSpec> shapes = c.attr("_handle_shapes").shapes();
  if (!dtypes.empty() && dtypes.size() == shapes.size()) {
    Handle handle;
    for (size_t i = 0; i < dtypes.size(); ++i) {
      handle.tensors.push_back({dtypes[i], c.Intern(c.FromSpec(shapes[i]))});
    }
    return c.SetHandle(0, handle);
  }
  const std::span<const ShapeSpec> recorded = c.attr("_output_shapes").shapes();
  const AttrValue& fed = c.attr("_shape");
  c.SetOutput(0, internal::DeclaredShape(
                     c, fed.has_value() || recorded.empty() ? fed.shape() : recorded[0]));
}

void ForwardEach(ShapeContext& c) {
  for (int port = 0; port < c.num_outputs(); ++port) c.Forward(port, port);
}

void Switch(ShapeContext& c) {
  c.Input(1, 0);
  for (int port = 0; port < c.num_outputs(); ++port) c.Forward(0, port);
}

void LoopCondition(ShapeContext& c) {
  const Dim holds = c.InputValue(0);
  c.SetOutput(0, c.Input(0, 0));
  c.SetOutputValues(0, {holds});
}

void EnsureShape(ShapeContext& c) {
  const Dims shape = c.Unify(c.Input(0), c.ShapeAttr("shape"));
  c.Forward(0, 0);
  if (shape.has_rank() && shape != c.OutputShape(0)) c.SetOutput(0, shape);
}

constexpr ShapeRow kForwardingRows[] = {
    {{Op::kConst}, Constant},
    // A default may be overridden, so it says nothing about the result.
    {{Op::kPlaceholder, Op::kPlaceholderV2, Op::kPlaceholderWithDefault}, Placeholder},
    {{Op::kArg, Op::kInternalDeviceArg}, Argument},
    {{Op::kIdentity, Op::kIdentityN, Op::kRefIdentity, Op::kStopGradient, Op::kPreventGradient,
      Op::kSnapshot, Op::kDeepCopy, Op::kGuaranteeConst, Op::kCheckNumerics, Op::kCheckNumericsV2,
      Op::kInternalListToArray, Op::kInternalArrayToList, Op::kEnter, Op::kRefEnter, Op::kExit,
      Op::kRefExit, Op::kNextIteration, Op::kRefNextIteration},
     ForwardEach},
    {{Op::kSwitch, Op::kRefSwitch, Op::kInternalSwitchN}, Switch},
    {{Op::kLoopCond}, LoopCondition},
    {{Op::kInternalXlaMerge}, "s, s -> s"},
    {{Op::kEnsureShape}, EnsureShape},
    {{Op::kToBool}, ScalarOutputs},
    {{Op::kFor, Op::kRefSelect, Op::kRemoteCall, Op::kSymbolicGradient}, UnknownOutputs},
};

}  // namespace

ShapeFamily ForwardingShapes() { return kForwardingRows; }

}  // namespace graft::shape_functions
