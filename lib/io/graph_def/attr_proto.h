// Types, shapes and attribute values to and from their messages.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "graft/ir/attributes.h"
#include "graft/proto/graph.pb.h"
#include "io/graph_def/field_writer.h"

namespace graft::io {

absl::StatusOr<DataType> DecodeType(int number);
absl::StatusOr<ShapeSpec> DecodeShape(const tf::TensorShapeProto& shape);
void EncodeShape(const ShapeSpec& shape, tf::TensorShapeProto& out);

// The values that a polymorphic function's placeholders stand for.
struct Bindings {
  const AttrList* values = nullptr;
  int uses = 0;  // What was decoded while this stayed the same holds no placeholder.
};

// A value of a kind that graft does not know, or with a type that it does not know, is opaque.
absl::StatusOr<AttrValue> DecodeAttrValue(const tf::AttrValue& value, Bindings& bindings);

// Adds each attribute as an entry of the map field `number`. Borrows from tensors.
void AddAttrs(int number, const AttrList& attrs, FieldWriter& out);

}  // namespace graft::io
