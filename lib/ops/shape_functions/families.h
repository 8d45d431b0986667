// The families of built-in shape functions. Each is defined in the file of its name.
#pragma once

#include <span>

#include "ops/shape_functions/family.h"

namespace graft::shape_functions {

ShapeFamily ArrayShapes();
ShapeFamily ConvolutionShapes();
ShapeFamily ElementwiseShapes();
ShapeFamily ForwardingShapes();
ShapeFamily GatherScatterShapes();
ShapeFamily ImageShapes();
ShapeFamily IndexShapes();
ShapeFamily IoShapes();
ShapeFamily LayoutShapes();
ShapeFamily LinearAlgebraShapes();
ShapeFamily ListShapes();
ShapeFamily LookupShapes();
ShapeFamily MatMulShapes();
ShapeFamily NeuralNetShapes();
ShapeFamily ParsingShapes();
ShapeFamily PoolingShapes();
ShapeFamily QuantizationShapes();
ShapeFamily QueueShapes();
ShapeFamily RaggedShapes();
ShapeFamily RandomShapes();
ShapeFamily RecurrentShapes();
ShapeFamily ReductionShapes();
ShapeFamily RuntimeShapes();
ShapeFamily SegmentShapes();
ShapeFamily SignalShapes();
ShapeFamily SlicingShapes();
ShapeFamily SparseShapes();
ShapeFamily StringShapes();
ShapeFamily TensorArrayShapes();
ShapeFamily VariableShapes();
ShapeFamily XlaShapes();

// No op is in two rows.
std::span<const ShapeFamily> AllFamilies();

}  // namespace graft::shape_functions
