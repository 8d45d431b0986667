// Tensor lists and TensorArrays. Either is one array with a row for each item, so all items have
// one shape. A list is passed by value; a TensorArray lives in a cell.
#include <algorithm>
#include <numeric>

#include "compile/lower/rules.h"

namespace graft::compile::lowering {
namespace {

// A shape as the list ops take it: sizes of which some may be -1, or a scalar for any rank.
ShapeSpec ShapeIn(Site& site, int input) {
  const std::vector<int64_t> sizes = site.Integers(input);
  if (!site.status().ok() || site.constant(input)->rank() != 1) return {};
  return ShapeSpec::Of(sizes);
}

// What two descriptions of one shape say together.
ShapeSpec MergeShapes(const ShapeSpec& a, const ShapeSpec& b) {
  if (!a.has_rank() || a.rank() != b.rank()) return a.has_rank() ? a : b;
  std::vector<DimSpec> dims(a.dims().begin(), a.dims().end());
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i].size < 0) dims[i] = b.dims()[i];
  }
  return ShapeSpec(std::move(dims));
}

// The list of input 0, as a rule reads and changes it.
class ListEditor {
 public:
  ListEditor(Site& site, List list) : site_(site), list_(std::move(list)) {}
  explicit ListEditor(Site& site) : site_(site) {
    const bool is_array = std::holds_alternative<Handle>(site.datum(0));
    const auto* list = std::get_if<List>(is_array ? &site.Cell(0) : &site.datum(0));
    if (site.Require(list != nullptr, "input 0 is not a list")) list_ = *list;
  }

  const List& list() const { return list_; }
  int64_t length() const { return list_.length; }

  // `hint` is what the op says of an item's shape. Items that were never written are zeros.
  Array Items(DataType dtype, const ShapeSpec& hint) {
    if (list_.items != nullptr) {
      const Array items = site_.ToArray(Datum(list_.items));
      site_.Require(items.dtype() == dtype, "the list is of ", items.dtype(), ", not ", dtype);
      return items;
    }
    const ShapeSpec shape = MergeShapes(hint, list_.element_shape);
    if (!shape.is_static()) site_.Fail(UnknownSize("the items of the list have shape ", shape));
    return site_.Splat(dtype, 0, Joined({list_.length}, SizesOf(shape)));
  }

  void Hold(Array items) {
    list_.items = items.value();
    list_.length = list_.written_end = items.size(0);
  }

  void Resize(int64_t length) {
    if (!site_.Require(length >= 0 && length <= INT32_MAX, "the length is ", length)) return;
    if (list_.items != nullptr && length != list_.length) {
      list_.items = site_.ToArray(Datum(list_.items)).Pad(0, 0, length - list_.length).value();
    }
    list_.length = length;
  }

  // Makes room for the indices in `input`.
  void GrowFor(int input) {
    if (site_.constant(input) == nullptr) {
      site_.Fail(NotConstant("the length of the list depends on ", InputName(site_.node(), input),
                             ", which is computed at run time; give the list a fixed size"));
    }
    for (const int64_t index : site_.SizesIn(input)) Resize(std::max(length(), index + 1));
  }

  // One item for each index in `input`.
  void Write(int input, Array updates) {
    const Array indices = site_.InputOfRank(input, 0, 1);
    if (IsEveryIndex(input) && updates.size(0) == length()) return Hold(updates);
    const Sizes item = updates.sizes(indices.rank(), kMaxRank);
    list_.items = ItemsLike(updates, item).Scatter(indices, updates).value();
    list_.written_end = std::max(list_.written_end, EndOfIndices(input));
  }

  Array Read(int input, const ShapeSpec& hint) {
    const Array items = Items(site_.output_type(), hint);
    return IsEveryIndex(input) ? items : items.Gather(site_.InputOfRank(input, 0, 1));
  }

  void Append(Array item) { Hold(Concat({ItemsLike(item, item.sizes()), item.InsertAxis(0)}, 0)); }

  // The result of an op that changed the list: the list itself, or a TensorArray's flow.
  Outcome Finish() {
    if (!std::holds_alternative<Handle>(site_.datum(0))) return Data{list_};
    site_.Cell(0) = list_;
    return Data{Tensor::Scalar(0.0F)};
  }

 private:
  Array ItemsLike(Array like, const Sizes& item) {
    const Array items = Items(like.dtype(), ShapeSpec::Of(item));
    if (items.sizes(1, kMaxRank) != item) {
      site_.Fail(UnknownSize("the list has items of both ", ShapeSpec::Of(item), " and ",
                             ShapeSpec::Of(items.sizes(1, kMaxRank))));
    }
    return items;
  }

  // No index in `input` that is in range is this high.
  int64_t EndOfIndices(int input) {
    if (site_.constant(input) == nullptr) return length();
    int64_t last = -1;
    for (const int64_t index : site_.Integers(input)) last = std::max(last, index);
    return std::min(last, length() - 1) + 1;
  }

  // Whether the indices are [0, 1, ..., length - 1], as they are to stack or unstack.
  bool IsEveryIndex(int input) {
    const Tensor* indices = site_.constant(input);
    if (indices == nullptr || indices->rank() != 1 || indices->size(0) != length()) return false;
    const std::vector<int64_t> given = site_.Integers(input);
    std::vector<int64_t> every(given.size());
    std::iota(every.begin(), every.end(), 0);
    return given == every;
  }

  Site& site_;
  List list_;
};

List NewList(Site& site, int64_t length, const ShapeSpec& element_shape) {
  ListEditor editor(site,
                    {.element_shape = element_shape, .grows = site.attr("dynamic_size").boolean()});
  editor.Resize(length);
  return editor.list();
}

// The items joined along their first axis, and how much of it each has.
Outcome JoinItems(Site& site, Array items) {
  site.Require(items.rank() >= 2, "scalars cannot be concatenated");
  const Array lengths =
      site.Splat(DataType::kInt64, static_cast<double>(items.size(1)), {items.size(0)});
  return std::vector{items.MergeAxes(0, 2), lengths};
}

// The inverse, with the lengths in input 2.
Array SplitItems(Site& site, Array joined) {
  const Sizes lengths = site.SizesIn(2);
  const int64_t each = lengths.empty() ? 0 : lengths[0];
  if (std::ranges::count(lengths, each) != std::ssize(lengths)) {
    site.Fail(UnknownSize("the list has items of different lengths"));
  }
  return joined.Regroup(0, 1, {std::ssize(lengths), each});
}

Outcome Reserve(Site& site) { return Data{NewList(site, site.Integer(1), ShapeIn(site, 0))}; }
Outcome EmptyList(Site& site) { return Data{NewList(site, 0, ShapeIn(site, 0))}; }

Outcome ListOf(Site& site, Array items) {
  ListEditor editor(site, NewList(site, 0, ShapeIn(site, 1)));
  editor.Hold(items);
  return Data{editor.list()};
}

Outcome FromTensor(Site& site) { return ListOf(site, site.InputOfRank(0, 1)); }
Outcome SplitToList(Site& site) { return ListOf(site, SplitItems(site, site.InputOfRank(0, 1))); }

Outcome ScatterToList(Site& site) {
  const int64_t length = site.op() == Op::kTensorListScatterV2 ? site.Integer(3) : -1;
  ListEditor editor(site, NewList(site, std::max<int64_t>(length, 0), ShapeIn(site, 2)));
  if (length < 0) editor.GrowFor(1);
  editor.Write(1, site.InputOfRank(0, 1));
  return Data{editor.list()};
}

Outcome ScatterIntoList(Site& site) {
  ListEditor editor(site);
  if (site.constant(2) != nullptr) editor.GrowFor(2);
  editor.Write(2, site.InputOfRank(1, 1));
  return editor.Finish();
}

Outcome WriteItems(Site& site) {
  ListEditor editor(site);
  if (editor.list().grows || site.attr("resize_if_index_out_of_bounds").boolean()) {
    editor.GrowFor(1);
  }
  editor.Write(1, site.Input(2));
  return editor.Finish();
}

Outcome GetListItem(Site& site) { return ListEditor(site).Read(1, ShapeIn(site, 2)); }

// Even a scalar index gives a stack of items.
Outcome GatherListItems(Site& site) {
  const Array items = ListEditor(site).Read(1, ShapeIn(site, 2));
  return site.Input(1).rank() == 0 ? items.InsertAxis(0) : items;
}

Outcome ReadArrayItems(Site& site) {
  return ListEditor(site).Read(1, site.attr("element_shape").shape());
}

Outcome StackList(Site& site) {
  ListEditor editor(site);
  const int64_t expected = site.attr("num_elements").integer();
  site.Require(expected < 0 || expected == editor.length(), "the list has ", editor.length(),
               " items, not ", expected);
  return editor.Items(site.output_type(), ShapeIn(site, 1));
}

Outcome ConcatItems(Site& site) {
  return JoinItems(site, ListEditor(site).Items(site.output_type(), {}));
}

Outcome PushBack(Site& site) {
  ListEditor editor(site);
  editor.Append(site.Input(1));
  return editor.Finish();
}

Outcome PopBack(Site& site) {
  ListEditor editor(site);
  if (editor.length() == 0) return InvalidArgument("the list is empty");
  const Array last =
      editor.Items(site.output_type(1), ShapeIn(site, 1)).Item(0, editor.length() - 1);
  editor.Resize(editor.length() - 1);
  return Data{editor.list(), ToDatum(last.value())};
}

Outcome ResizeList(Site& site) {
  ListEditor editor(site);
  editor.Resize(site.Integer(1));
  return editor.Finish();
}

Outcome Length(Site& site) {
  return Data{Tensor::Scalar(static_cast<int32_t>(ListEditor(site).length()))};
}

// As it was declared, even if the items say more.
Outcome ElementShape(Site& site) {
  const ShapeSpec shape = ListEditor(site).list().element_shape;
  if (!shape.has_rank()) return site.Splat(site.output_type(), -1);
  const Sizes sizes = SizesOf(shape);
  return Data{Tensor::OfIntegers(site.output_type(), {std::ssize(sizes)}, sizes)};
}

Outcome NewArray(Site& site) {
  const List list = NewList(site, site.Integer(0), site.attr("element_shape").shape());
  return Data{site.cells().Add(list), Tensor::Scalar(0.0F)};
}

Outcome SplitToArray(Site& site) {
  ListEditor editor(site);
  const Array items = SplitItems(site, site.InputOfRank(1, 1));
  site.Require(editor.list().grows || items.size(0) == editor.length(), "the TensorArray has ",
               editor.length(), " items, not ", items.size(0));
  editor.Hold(items);
  return editor.Finish();
}

Outcome CloseArray(Site& /*site*/) { return {}; }

constexpr Rule kListRules[] = {
    {Op::kEmptyTensorList, EmptyList, {.first = 1, .count = 1}},
    {Op::kTensorArrayCloseV3, CloseArray},
    {Op::kTensorArrayConcatV3, ConcatItems},
    {Op::kTensorArrayGatherV3, ReadArrayItems},
    {Op::kTensorArrayReadV3, ReadArrayItems},
    {Op::kTensorArrayScatterV3, WriteItems},
    {Op::kTensorArraySizeV3, Length},
    {Op::kTensorArraySplitV3, SplitToArray},
    {Op::kTensorArrayV3, NewArray},
    {Op::kTensorArrayWriteV3, WriteItems},
    {Op::kTensorListConcat, ConcatItems},
    {Op::kTensorListConcatV2, ConcatItems},
    {Op::kTensorListElementShape, ElementShape},
    {Op::kTensorListFromTensor, FromTensor},
    {Op::kTensorListGather, GatherListItems},
    {Op::kTensorListGetItem, GetListItem},
    {Op::kTensorListLength, Length},
    {Op::kTensorListPopBack, PopBack},
    {Op::kTensorListPushBack, PushBack},
    {Op::kTensorListReserve, Reserve},
    {Op::kTensorListResize, ResizeList},
    {Op::kTensorListScatter, ScatterToList},
    {Op::kTensorListScatterIntoExistingList, ScatterIntoList},
    {Op::kTensorListScatterV2, ScatterToList},
    {Op::kTensorListSetItem, WriteItems},
    {Op::kTensorListSplit, SplitToList},
    {Op::kTensorListStack, StackList},
};

}  // namespace

std::span<const Rule> ListRules() { return kListRules; }

}  // namespace graft::compile::lowering
