#include "io/graph_def/type_proto.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graft/ir/limits.h"

namespace graft::io {

absl::StatusOr<DataType> DecodeType(int number) {
  if (const std::optional<DataType> type = DataTypeFromNumber(number)) return *type;
  return InvalidArgument("no dtype has the number ", number);
}

absl::StatusOr<ShapeSpec> DecodeShape(std::string_view encoding) {
  constexpr size_t kUsualDimBytes = 4;
  std::vector<DimSpec> dims;
  dims.reserve(std::min<size_t>(encoding.size() / kUsualDimBytes, 8));
  int64_t rank = 0;
  GRAFT_ASSIGN_OR_RETURN(const bool has_rank,
                         ForEachDim(encoding, [&](int64_t size, std::string_view name) {
                           if (++rank > kMaxRank) return;
                           DimSpec& dim = dims.emplace_back();
                           // Grappler leaves other negative sizes behind, as its names for unknown
                           // ones.
                           dim.size = std::max<int64_t>(size, -1);
                           if (!name.empty()) dim.name = name;
                         }));
  if (!has_rank) return ShapeSpec();
  if (rank > kMaxRank)
    return LimitExceeded("a shape has rank ", rank, ", and the limit is ", kMaxRank);
  return ShapeSpec(std::move(dims));
}

void AddShape(int number, const ShapeSpec& shape, FieldWriter& out) {
  const FieldWriter::Mark start = out.Open(number);
  for (const DimSpec& dim : shape.dims()) AddDim(dim.size, dim.name, out);
  if (!shape.has_rank()) out.AddVarint(tf::TensorShapeProto::kUnknownRankFieldNumber, 1);
  out.Close(start);
}

void AddDim(int64_t size, std::string_view name, FieldWriter& out) {
  const FieldWriter::Mark start = out.Open(tf::TensorShapeProto::kDimFieldNumber);
  if (size != 0) out.AddVarint(tf::TensorShapeProto::Dim::kSizeFieldNumber, size);
  if (!name.empty()) out.AddBytes(tf::TensorShapeProto::Dim::kNameFieldNumber, name);
  out.Close(start);
}

}  // namespace graft::io
