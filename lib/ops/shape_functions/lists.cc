// Tensor lists and maps. A list is a value, so each op's result says what that list holds.
#include <algorithm>

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/containers.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

Handle NewList(ShapeContext& c, int shape_input, Dim length) {
  return EmptyContainer(c, c.attr("element_dtype").type(), c.InputAsPartialShape(shape_input),
                        length);
}

Handle Filled(Handle list, Dim length) {
  list.length = length;
  list.may_have_gaps = false;
  return list;
}

void EmptyList(ShapeContext& c) { c.SetHandle(0, NewList(c, 0, 0)); }
void ReserveList(ShapeContext& c) { c.SetHandle(0, NewList(c, 0, c.InputAsSize(1))); }

void ListFromTensor(ShapeContext& c) {
  const Dims rows = c.InputAtLeast(0, 1);
  c.SetHandle(0, Filled(AfterWriting(c, NewList(c, 1, 0), rows.From(1)), rows[0]));
}

void SplitIntoList(ShapeContext& c) {
  const Dims piece = c.InputAtLeast(0, 1).With(0, Dim());
  c.SetHandle(0, Filled(AfterWriting(c, NewList(c, 1, 0), piece), c.Input(2, 1)[0]));
}

void ScatterIntoNewList(ShapeContext& c) {
  c.SetHandle(0, AfterWriting(c, NewList(c, 2, Dim()), c.InputAtLeast(0, 1).From(1)));
}

void ScatterIntoList(ShapeContext& c) {
  Handle list = AfterWriting(c, c.InputHandle(0), c.InputAtLeast(1, 1).From(1));
  list.length = {};
  list.may_have_gaps = true;
  c.SetHandle(0, list);
}

void PushBack(ShapeContext& c) {
  Handle list = AfterWriting(c, c.InputHandle(0), c.Input(1));
  list.length = list.length + 1;
  c.SetHandle(0, list);
}

void SetItem(ShapeContext& c) {
  Handle list = AfterWriting(c, c.InputHandle(0), c.Input(2));
  if (c.attr("resize_if_index_out_of_bounds").boolean()) {
    list.length = {};
    list.may_have_gaps = true;
  }
  c.SetHandle(0, list);
}

void ResizeList(ShapeContext& c) {
  Handle list = c.InputHandle(0);
  const Dim length = c.InputAsSize(1);
  list.may_have_gaps |= !ProvablyAtLeast(list.length, length);
  list.length = length;
  c.SetHandle(0, list);
}

// It works on whole tensors of lists too.
void ConcatLists(ShapeContext& c) {
  const Dims shape = c.Unify(c.Input(0), c.Input(1));
  const Handle& second = c.InputHandle(1);
  Handle list = AfterWriting(c, c.InputHandle(0), ElementShape(second));
  list.length = list.length + second.length;
  list.may_have_gaps |= second.may_have_gaps;
  if (shape.rank() == 0) c.SetHandle(0, list);
  c.SetOutput(0, shape);
}

// An element that is set is returned whatever shape the op asks for, and a gap reads as zeros of
// that shape.
Dims ItemShape(ShapeContext& c, const Dims& asked) {
  const Handle& list = c.InputHandle(0);
  Dims item = ElementShape(list);
  if (list.is_unwritten) return Overlay(c, item, asked);
  if (!list.may_have_gaps || !asked.has_rank()) return item;
  Overlay(c, list.declared, asked);
  if (asked.rank() != item.rank()) return {};
  for (int axis = 0; axis < asked.rank(); ++axis) {
    if (!asked[axis].is_blank() && asked[axis] != item[axis]) item.Set(axis, list.declared[axis]);
  }
  return item;
}

// As in TensorFlow, what is asked for is believed wherever nothing contradicts it.
void GetItem(ShapeContext& c) {
  const Dims asked = c.InputAsPartialShape(2);
  const Dims set = ElementShape(c.InputHandle(0));
  const auto may_agree = [](Dim a, Dim b) { return !ProvablyDifferent(a, b); };
  const bool is_credible = !set.has_rank() || std::ranges::equal(set, asked, may_agree);
  c.SetOutput(0, is_credible ? Overlay(c, set, asked) : ItemShape(c, asked));
}

void PopBack(ShapeContext& c) {
  Handle list = c.InputHandle(0);
  c.Require(list.length != 0, "the list is empty");
  list.length = list.length - 1;
  c.SetHandle(0, list);
  c.SetOutput(1, ItemShape(c, c.InputAsPartialShape(1)));
}

void StackList(ShapeContext& c) {
  const Handle& list = c.InputHandle(0);
  const Dim length = c.Unify(list.length, OptionalSizeAttr(c, "num_elements", -1));
  c.SetOutput(0, Concat(length, Overlay(c, ElementShape(list), c.InputAsPartialShape(1))));
}

void GatherFromList(ShapeContext& c) {
  c.SetOutput(0, Concat(c.Input(1, 1),
                        Overlay(c, ElementShape(c.InputHandle(0)), c.InputAsPartialShape(2))));
}

void ConcatElements(ShapeContext& c) {
  const Handle& list = c.InputHandle(0);
  const Dims asked = c.num_inputs() > 1 ? c.InputAsPartialShape(1) : c.ShapeAttr("element_shape");
  if (c.num_inputs() > 1) c.Input(2, 1);
  const Dims each = c.WithRankAtLeast(Overlay(c, ElementShape(list), asked.With(0, Dim())), 1);
  c.SetOutput(0, each.With(0, list.may_have_gaps ? Dim() : each[0] * list.length));
  c.SetOutput(1, {list.length});
}

void ListLength(ShapeContext& c) {
  c.SetOutput(0, Dims::Scalar());
  c.SetOutputValues(0, {c.InputHandle(0).length});
}

void DeclaredElementShape(ShapeContext& c) {
  const Shape declared = c.InputHandle(0).declared;
  if (!declared.has_rank()) return;
  c.SetOutput(0, {declared.rank()});
  c.SetOutputValues(0, declared);
}

void EmptyMap(ShapeContext& c) { c.SetHandle(0, EmptyContainer(c, DataType::kUnknown, {}, Dim())); }
void InsertIntoMap(ShapeContext& c) {
  c.SetHandle(0, AfterWriting(c, c.InputHandle(0), c.Input(2)));
}
void EraseFromMap(ShapeContext& c) { c.SetHandle(0, c.InputHandle(0)); }
void LookUpInMap(ShapeContext& c) { c.SetOutput(0, ElementShape(c.InputHandle(0))); }

constexpr ShapeRow kListRows[] = {
    {{Op::kEmptyTensorList}, EmptyList},
    {{Op::kTensorListReserve}, ReserveList},
    {{Op::kTensorListFromTensor}, ListFromTensor},
    {{Op::kTensorListSplit}, SplitIntoList},
    {{Op::kTensorListScatter, Op::kTensorListScatterV2}, ScatterIntoNewList},
    {{Op::kTensorListScatterIntoExistingList}, ScatterIntoList},
    {{Op::kTensorListPushBack}, PushBack},
    {{Op::kTensorListPushBackBatch}, "[n], [n, ...] -> [n]"},
    {{Op::kTensorListSetItem}, SetItem},
    {{Op::kTensorListResize}, ResizeList},
    {{Op::kTensorListConcatLists}, ConcatLists},
    {{Op::kTensorListGetItem}, GetItem},
    {{Op::kTensorListPopBack}, PopBack},
    {{Op::kTensorListStack}, StackList},
    {{Op::kTensorListGather}, GatherFromList},
    {{Op::kTensorListConcat, Op::kTensorListConcatV2}, ConcatElements},
    {{Op::kTensorListLength}, ListLength},
    {{Op::kTensorListElementShape}, DeclaredElementShape},
    {{Op::kEmptyTensorMap}, EmptyMap},
    {{Op::kTensorMapInsert}, InsertIntoMap},
    {{Op::kTensorMapErase}, EraseFromMap},
    {{Op::kTensorMapLookup}, LookUpInMap},
    {{Op::kTensorMapSize, Op::kTensorMapHasKey}, ScalarOutputs},
    {{Op::kTensorMapStackKeys}, UnknownOutputs},
};

}  // namespace

ShapeFamily ListShapes() { return kListRows; }

}  // namespace graft::shape_functions
