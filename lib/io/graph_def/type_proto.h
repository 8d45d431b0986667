// Element types and shapes to and from their encodings.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "graft/ir/data_type.h"
#include "graft/ir/shape_spec.h"
#include "graft/proto/graph.pb.h"
#include "graft/support/status.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/field_writer.h"

namespace graft::io {

absl::StatusOr<DataType> DecodeType(int number);

// Calls `visit(size, name)` for each dimension of an encoded TensorShapeProto, and tells whether it
// has a rank.
template <typename Visit>
absl::StatusOr<bool> ForEachDim(std::string_view shape, Visit visit) {
  using Shape = tf::TensorShapeProto;
  bool has_rank = true;
  FieldReader fields(shape);
  while (fields.Next()) {
    if (fields.tag() == VarintTag(Shape::kUnknownRankFieldNumber)) has_rank = fields.varint() == 0;
    if (fields.tag() != BytesTag(Shape::kDimFieldNumber)) continue;
    int64_t size = 0;
    std::string_view name;
    FieldReader dim(fields.bytes());
    while (dim.Next()) {
      if (dim.tag() == VarintTag(Shape::Dim::kSizeFieldNumber))
        size = static_cast<int64_t>(dim.varint());
      if (dim.tag() == BytesTag(Shape::Dim::kNameFieldNumber)) name = dim.bytes();
    }
    if (!dim.ok()) return dim.status();
    visit(size, name);
  }
  if (!fields.ok()) return fields.status();
  return has_rank;
}

absl::StatusOr<ShapeSpec> DecodeShape(std::string_view encoding);
inline absl::StatusOr<ShapeSpec> DecodeShape(const tf::TensorShapeProto& shape) {
  return DecodeShape(shape.SerializeAsString());
}

// These add a TensorShapeProto as field `number`, and a dimension to one that is open.
void AddShape(int number, const ShapeSpec& shape, FieldWriter& out);
void AddDim(int64_t size, std::string_view name, FieldWriter& out);

}  // namespace graft::io
