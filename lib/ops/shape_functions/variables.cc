// Resource and ref variables, and the optimizers that update them. A variable is taken to keep to
// the shape that it declares.
#include "ops/shape_functions/families.h"
#include "ops/shape_functions/gather_scatter.h"

namespace graft::shape_functions {
namespace {

void MakeVariable(ShapeContext& c) {
  c.SetHandle(0, {{{c.attr("dtype").type(), c.Intern(c.ShapeAttr("shape"))}}});
}

void MakeVariables(ShapeContext& c) {
  const std::span<const DataType> dtypes = c.attr("dtypes").types();
  const std::span<const ShapeSpec> shapes = c.attr("shapes").shapes();
  if (!c.Require(std::ssize(dtypes) == c.num_outputs() && shapes.size() == dtypes.size(),
                 "it needs a type and a shape for each variable")) {
    return;
  }
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.SetHandle(i, {{{dtypes[i], c.Intern(c.FromSpec(shapes[i]))}}});
  }
}

// The oldest variable op could not tell a scalar from an unknown shape.
void LegacyVariable(ShapeContext& c) {
  const Dims shape = c.ShapeAttr("shape");
  if (shape.rank() > 0) c.SetOutput(0, shape);
}

void ReadVariables(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, c.Variable(i));
}

void AssignToRef(ShapeContext& c) {
  c.SetOutput(0, c.attr("validate_shape").boolean() ? c.Unify(c.Input(0), c.Input(1)) : c.Input(1));
}

void AssignToResource(ShapeContext& c) { c.Unify(c.Variable(0), c.Input(1)); }

void GatherFromVariable(ShapeContext& c) {
  const Dims indices = c.Input(1);
  int64_t batch_dims = c.attr("batch_dims").integer();
  if (batch_dims < 0 && !indices.has_rank()) return;
  if (batch_dims < 0) batch_dims += indices.rank();
  c.SetOutput(0, GatherShape(c, c.Variable(0), indices, batch_dims, batch_dims));
}

void GatherNdFromVariable(ShapeContext& c) {
  c.SetOutput(0, GatherNdShape(c, c.Variable(0), c.Input(1)));
}

// A scalar update goes to every row that is named.
void ScatterIntoVariable(ShapeContext& c) {
  const Dims variable = c.WithRankAtLeast(c.Variable(0), 1);
  const Dims updates = c.Input(2);
  if (updates.rank() > 0) c.Unify(updates, Concat(c.Input(1), variable.From(1)));
  c.SetOutput(0, variable);
}

void ScatterNdIntoVariable(ShapeContext& c) {
  const Dims variable = c.Variable(0);
  CheckScatterNd(c, variable, c.Input(1), c.Input(2));
  c.SetOutput(0, variable);
}

// Every optimizer has slots of one shape, a gradient, and scalars. A sparse one also has indices,
// and its gradient has a row for each.
void ApplyOptimizer(ShapeContext& c) {
  const std::vector<ArgSignature>& arguments = c.node().signature().inputs;
  Dims variable = c.Variable(0);
  Dims gradient;
  std::optional<Dim> num_rows;
  for (int i = 1; i < c.num_inputs(); ++i) {
    const ArgSignature& argument = arguments[i];
    if (argument.is_ref || argument.type == DataType::kResource) {
      variable = c.Unify(variable, c.Variable(i));
    } else if (argument.name == "grad" || argument.name == "delta") {
      gradient = c.Input(i);
    } else if (argument.name == "indices") {
      num_rows = c.Input(i, 1)[0];
    } else {
      c.Input(i, 0);
    }
  }
  if (!num_rows) return c.SetOutput(0, c.Unify(variable, gradient));
  const Dims rows = c.Unify(gradient, c.WithRankAtLeast(variable, 1).With(0, *num_rows));
  c.SetOutput(0, c.WithRankAtLeast(rows, 1).With(0, variable[0]));
}

constexpr ShapeRow kVariableRows[] = {
    {{Op::kVarHandleOp}, MakeVariable},
    {{Op::kInternalVarHandlesOp}, MakeVariables},
    {{Op::kVariable}, LegacyVariable},
    {{Op::kVariableV2, Op::kTemporaryVariable}, "-> $shape"},
    {{Op::kReadVariableOp, Op::kInternalReadVariablesOp}, ReadVariables},
    {{Op::kDestroyTemporaryVariable}, Unchanged},
    {{Op::kVarIsInitializedOp, Op::kIsVariableInitialized}, ScalarOutputs},
    {{Op::kCountUpTo, Op::kResourceCountUpTo}, "&[] -> []"},
    {{Op::kAssign}, AssignToRef},
    {{Op::kAssignAdd, Op::kAssignSub}, "s, s -> s"},
    {{Op::kAssignVariableOp, Op::kAssignAddVariableOp, Op::kAssignSubVariableOp}, AssignToResource},
    {{Op::kResourceGather}, GatherFromVariable},
    {{Op::kResourceGatherNd}, GatherNdFromVariable},
    {{Op::kResourceScatterAdd, Op::kResourceScatterDiv, Op::kResourceScatterMax,
      Op::kResourceScatterMin, Op::kResourceScatterMul, Op::kResourceScatterSub,
      Op::kResourceScatterUpdate, Op::kScatterAdd, Op::kScatterDiv, Op::kScatterMax,
      Op::kScatterMin, Op::kScatterMul, Op::kScatterSub, Op::kScatterUpdate},
     ScatterIntoVariable},
    {{Op::kResourceScatterNdAdd, Op::kResourceScatterNdMax, Op::kResourceScatterNdMin,
      Op::kResourceScatterNdSub, Op::kResourceScatterNdUpdate, Op::kScatterNdAdd, Op::kScatterNdMax,
      Op::kScatterNdMin, Op::kScatterNdSub, Op::kScatterNdUpdate},
     ScatterNdIntoVariable},
    {{Op::kApplyAdaMax,
      Op::kApplyAdadelta,
      Op::kApplyAdagrad,
      Op::kApplyAdagradDA,
      Op::kApplyAdagradV2,
      Op::kApplyAdam,
      Op::kApplyAddSign,
      Op::kApplyCenteredRMSProp,
      Op::kApplyFtrl,
      Op::kApplyFtrlV2,
      Op::kApplyGradientDescent,
      Op::kApplyMomentum,
      Op::kApplyPowerSign,
      Op::kApplyProximalAdagrad,
      Op::kApplyProximalGradientDescent,
      Op::kApplyRMSProp,
      Op::kResourceApplyAdaMax,
      Op::kResourceApplyAdadelta,
      Op::kResourceApplyAdagrad,
      Op::kResourceApplyAdagradDA,
      Op::kResourceApplyAdagradV2,
      Op::kResourceApplyAdam,
      Op::kResourceApplyAdamWithAmsgrad,
      Op::kResourceApplyAddSign,
      Op::kResourceApplyCenteredRMSProp,
      Op::kResourceApplyFtrl,
      Op::kResourceApplyFtrlV2,
      Op::kResourceApplyGradientDescent,
      Op::kResourceApplyKerasMomentum,
      Op::kResourceApplyMomentum,
      Op::kResourceApplyPowerSign,
      Op::kResourceApplyProximalAdagrad,
      Op::kResourceApplyProximalGradientDescent,
      Op::kResourceApplyRMSProp,
      Op::kResourceSparseApplyAdadelta,
      Op::kResourceSparseApplyAdagrad,
      Op::kResourceSparseApplyAdagradDA,
      Op::kResourceSparseApplyAdagradV2,
      Op::kResourceSparseApplyCenteredRMSProp,
      Op::kResourceSparseApplyFtrl,
      Op::kResourceSparseApplyFtrlV2,
      Op::kResourceSparseApplyKerasMomentum,
      Op::kResourceSparseApplyMomentum,
      Op::kResourceSparseApplyProximalAdagrad,
      Op::kResourceSparseApplyProximalGradientDescent,
      Op::kResourceSparseApplyRMSProp,
      Op::kSparseApplyAdadelta,
      Op::kSparseApplyAdagrad,
      Op::kSparseApplyAdagradDA,
      Op::kSparseApplyAdagradV2,
      Op::kSparseApplyCenteredRMSProp,
      Op::kSparseApplyFtrl,
      Op::kSparseApplyFtrlV2,
      Op::kSparseApplyMomentum,
      Op::kSparseApplyProximalAdagrad,
      Op::kSparseApplyProximalGradientDescent,
      Op::kSparseApplyRMSProp},
     ApplyOptimizer},
};

}  // namespace

ShapeFamily VariableShapes() { return kVariableRows; }

}  // namespace graft::shape_functions
