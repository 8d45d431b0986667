#include "compile/lower/datum.h"

#include <utility>

#include "compile/lower/array.h"
#include "graft/support/text.h"

namespace graft::compile::lowering {

Handle Cells::Add(Datum contents) {
  contents_.push_back(std::move(contents));
  return {static_cast<int>(contents_.size()) - 1};
}

Handle Cells::Named(const std::string& name) {
  const auto [entry, is_new] = named_.try_emplace(name);
  if (is_new) entry->second = Add(Unset());
  return entry->second;
}

void Cells::Restore(Data contents) {
  contents.resize(contents_.size());
  contents_ = std::move(contents);
}

bool IsRunTimeType(DataType dtype) {
  return dtype == DataType::kFloat || dtype == DataType::kInt32 || dtype == DataType::kInt64 ||
         dtype == DataType::kUInt8 || dtype == DataType::kBool;
}

Sizes SizesOf(const ShapeSpec& shape) {
  Sizes sizes;
  for (const DimSpec& dim : shape.dims()) sizes.push_back(dim.size);
  return sizes;
}

Datum ToDatum(Value value) {
  if (value->count() == 0) return TensorBuffer(value->dtype, value->sizes).Finish();
  if (value->opcode == Opcode::kConstant) return value->tensor;
  return value;
}

std::optional<Form> FormOf(const Datum& datum) {
  if (const auto* tensor = std::get_if<Tensor>(&datum)) {
    return Form{tensor->dtype(), ToSizes(tensor->sizes())};
  }
  Value value = nullptr;
  if (const auto* held = std::get_if<Value>(&datum)) value = *held;
  if (const auto* list = std::get_if<List>(&datum)) value = list->items;
  if (value == nullptr) return std::nullopt;
  return Form{value->dtype, value->sizes};
}

Value Carrier(Builder& builder, const Datum& datum, const Form& form) {
  if (const auto* tensor = std::get_if<Tensor>(&datum)) return builder.Constant(*tensor);
  if (const auto* value = std::get_if<Value>(&datum)) return *value;
  const auto* list = std::get_if<List>(&datum);
  if (list != nullptr && list->items != nullptr) return list->items;
  return builder.Splat(form.dtype, 0, form.sizes);
}

Datum Carried(const Datum& like, Value carrier) {
  const auto* list = std::get_if<List>(&like);
  if (list == nullptr) return ToDatum(carrier);
  List carried = *list;
  carried.items = carrier;
  carried.written_end = carried.length;
  return carried;
}

std::string Describe(const Datum& datum) {
  if (std::holds_alternative<Absent>(datum)) return "a FakeParam";
  const std::optional<Form> form = FormOf(datum);
  const auto* list = std::get_if<List>(&datum);
  if (!form) return list != nullptr ? Cat("a list of ", list->length) : "a resource";
  return Cat(list != nullptr ? "a list of " : "", form->dtype, ShapeSpec::Of(form->sizes));
}

}  // namespace graft::compile::lowering
