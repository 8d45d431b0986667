// Conversion to and from quantized types. Quantized arithmetic is listed with its plain form.

#include "ops/shape_functions/array.h"
#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// The shape of the two bounds from input `first` on: scalars, or one for each slice along `axis`.
Dims Bounds(ShapeContext& c, const Dims& values, int first) {
  const int64_t axis = c.attr("axis").integer();
  Dims expected = Dims::Scalar();
  if (axis != -1) {
    c.Require(axis >= 0, "axis must be -1 or more, not ", axis);
    expected = {values[c.Axis(axis, values.rank())]};
  }
  // Without a given range the bounds come from the values, and the inputs are not read.
  const AttrValue& range_given = c.attr("range_given");
  if (range_given.has_value() && !range_given.boolean()) return expected;
  if (axis != -1) return c.Unify(expected, UnifyInputs(c, first, 2));
  for (const int bound : {first, first + 1}) c.InputValue(bound);
  return expected;
}

// The outputs after the first, if there are any, are like the bounds.
void SetValuesAndBounds(ShapeContext& c, const Dims& values, int first_bound) {
  const Dims bounds = Bounds(c, values, first_bound);
  c.SetOutput(0, values);
  for (const int port : {1, 2}) c.SetOutput(port, bounds);
}

void Convert(ShapeContext& c) {
  c.Input(3, 0);  // The number of bits, where that is an input.
  SetValuesAndBounds(c, c.Input(0), 1);
}

void ConvertGrad(ShapeContext& c) { SetValuesAndBounds(c, UnifyInputs(c, 0, 2), 2); }

void ReshapeValues(ShapeContext& c) {
  c.SetOutput(0, ReshapeShape(c, c.Input(0), c.InputValues(1)));
}

void ConcatValues(ShapeContext& c) {
  c.SetOutput(0, ConcatShape(c, 1, static_cast<int>(c.attr("N").integer()), c.InputValue(0)));
}

constexpr ShapeRow kQuantizationRows[] = {
    {{Op::kDequantize, Op::kQuantizeAndDequantizeV2, Op::kQuantizeAndDequantizeV3,
      Op::kQuantizeAndDequantizeV4, Op::kQuantizeV2},
     Convert},
    {{Op::kQuantizeAndDequantizeV4Grad}, ConvertGrad},
    {{Op::kFakeQuantWithMinMaxArgs, Op::kQuantizeAndDequantize, Op::kUniformDequantize,
      Op::kUniformQuantize, Op::kUniformQuantizedClipByValue, Op::kUniformRequantize},
     Unchanged},
    {{Op::kFakeQuantWithMinMaxArgsGradient}, "s, s -> s"},
    {{Op::kFakeQuantWithMinMaxVars}, "s, [], [] -> s"},
    {{Op::kFakeQuantWithMinMaxVarsGradient}, "s, s, [], [] -> s, [], []"},
    {{Op::kFakeQuantWithMinMaxVarsPerChannel}, "[b..., c], [c], [c] -> [b..., c]"},
    {{Op::kFakeQuantWithMinMaxVarsPerChannelGradient},
     "[b..., c], [b..., c], [c], [c] -> [b..., c], [c], [c]"},

    {{Op::kQuantizeDownAndShrinkRange, Op::kQuantizedRelu, Op::kQuantizedRelu6, Op::kQuantizedReluX,
      Op::kRequantize, Op::kRequantizePerChannel},
     Quantized<Unchanged>},
    {{Op::kRequantizationRange, Op::kRequantizationRangePerChannel}, ScalarOutputs},
    {{Op::kQuantizedReshape}, Quantized<ReshapeValues>},
    {{Op::kQuantizedConcat}, Quantized<ConcatValues>},
};

}  // namespace

ShapeFamily QuantizationShapes() { return kQuantizationRows; }

}  // namespace graft::shape_functions
