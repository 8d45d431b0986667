#include "compile/lower/operand_check.h"

#include <optional>
#include <vector>

#include "graft/ir/module.h"
#include "graft/ops/shape_registry.h"
#include "graft/support/status.h"
#include "ops/geometry/axes.h"

namespace graft::compile::lowering {
namespace {

using internal::Facts;

bool ReadsUnwrittenItem(const Node& node, const Data& inputs) {
  if (node.op() != Op::kTensorListGetItem) return false;
  const auto* list = std::get_if<List>(&inputs[0]);
  const auto* index = std::get_if<Tensor>(&inputs[1]);
  return list != nullptr && index != nullptr && index->num_elements() == 1 &&
         index->GetInteger(0) >= list->written_end;
}

bool NamesDistinctAxes(const Datum& axes, const Datum& operand) {
  const auto* known = std::get_if<Tensor>(&axes);
  const std::optional<Form> form = FormOf(operand);
  return known != nullptr && form && known->num_elements() <= std::ssize(form->sizes) &&
         geometry::NormalizeAxes(known->ToIntegers(), static_cast<int>(form->sizes.size()),
                                 geometry::Repeats::kRefuse)
             .ok();
}

// Whether the kernel asks less of an input than TensorFlow's inference, which the shape functions
// follow. Such a graph runs if it hides the input from inference, so the check is not shown it.
bool IsKernelLenient(const Node& node, int input, const Data& inputs) {
  switch (node.op()) {
    case Op::kAll:
    case Op::kAny:
    case Op::kEuclideanNorm:
    case Op::kMax:
    case Op::kMean:
    case Op::kMin:
    case Op::kProd:
    case Op::kSum:
      return input == 1 && NamesDistinctAxes(inputs[1], inputs[0]);  // They may have any rank.
    case Op::kMaxPoolV2:
      return input > 0;  // So may the window and the strides.
    case Op::kTensorListGather:
      return input == 1;  // So may the indices.
    case Op::kTensorListGetItem:
      return input == 2 && !ReadsUnwrittenItem(node, inputs);  // It gives the shape of zeros.
    case Op::kTensorListScatterIntoExistingList:
      return input == 0;  // The items need not be as the list declares.
    case Op::kAssignVariableOp:
      return input == 0 && !node.attr("validate_shape").boolean();
    default:
      return false;
  }
}

}  // namespace

absl::Status OperandCheck::operator()(const Node& node, const Data& inputs) {
  table_ = &tables_.try_emplace(&node.graph(), node.graph()).first->second;
  for (int i = 0; i < std::ssize(inputs); ++i) FactsAt(node.input(i)) = FactsOf(node, i, inputs);
  std::vector<Facts> outputs(node.num_outputs());
  absl::Status status = RunShapeFunction(node, outputs);
  // They point into `inputs`.
  for (int i = 0; i < std::ssize(inputs); ++i) FactsAt(node.input(i)) = {};
  return status;
}

absl::Status OperandCheck::RunShapeFunction(const Node& node, std::span<Facts> outputs) {
  const ShapeRule* rule = BuiltinShapeRule(node.op());
  if (rule == nullptr) return absl::OkStatus();
  internal::NodeInference inference = {outputs, *table_, pool_, *this,
                                       node.graph().module().info().producer_version};
  ShapeContext context = inference.ContextOf(node);
  (*rule)(context);
  return context.ok() ? absl::OkStatus() : InvalidArgument(inference.error);
}

Facts OperandCheck::FactsOf(const Node& node, int input, const Data& inputs) {
  if (IsKernelLenient(node, input, inputs)) return {};
  const Datum& datum = inputs[input];
  Facts facts;
  if (const auto* tensor = std::get_if<Tensor>(&datum)) {
    internal::DescribeTensor(*tensor, pool_, facts);
  } else if (const auto* value = std::get_if<Value>(&datum)) {
    facts.shape = Intern((*value)->sizes);
  } else if (const auto* list = std::get_if<List>(&datum)) {
    facts = FactsOfList(*list, node.attr("element_dtype").type(), ReadsUnwrittenItem(node, inputs));
  } else if (const auto* handle = std::get_if<Handle>(&datum)) {
    facts = FactsOfVariable(node.input(input), cells_[*handle]);
  }
  return facts;
}

// Says nothing of a TensorArray.
Facts OperandCheck::FactsOfVariable(Output variable, const Datum& contents) {
  if (variable.is_ref() && std::holds_alternative<Unset>(contents)) {
    // Until it is assigned, a ref has the shape that it declares.
    std::vector<Facts> declared(variable.node->num_outputs());
    RunShapeFunction(*variable.node, declared).IgnoreError();
    return declared[variable.port];
  }
  const std::optional<Form> form = FormOf(contents);
  if (!form || std::holds_alternative<List>(contents)) return {};
  if (variable.is_ref()) return {.shape = Intern(form->sizes)};
  return {.shape = internal::SymbolPool::Scalar(),
          .handle = pool_.Intern(graft::Handle{.tensors = {{form->dtype, Intern(form->sizes)}}})};
}

Facts OperandCheck::FactsOfList(const List& list, DataType dtype, bool reads_gap) {
  const Shape declared =
      list.element_shape.has_rank() ? Intern(SizesOf(list.element_shape)) : Shape();
  const bool has_items = list.items != nullptr && list.length > 0;
  const Shape item =
      has_items ? Intern(Sizes(list.items->sizes.begin() + 1, list.items->sizes.end())) : declared;
  return {.shape = internal::SymbolPool::Scalar(),
          .handle = pool_.Intern(graft::Handle{.tensors = {{dtype, item}},
                                               .length = list.length,
                                               .declared = declared,
                                               .is_unwritten = !has_items,
                                               .may_have_gaps = reads_gap})};
}

// A negative size is unknown.
Shape OperandCheck::Intern(const Sizes& sizes) {
  Dims dims = Dims::Scalar();
  for (const int64_t size : sizes) dims.Append(size >= 0 ? size : Dim());
  return pool_.Intern(dims);
}

}  // namespace graft::compile::lowering
