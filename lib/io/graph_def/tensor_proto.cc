#include "io/graph_def/tensor_proto.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "graft/proto/graph.pb.h"
#include "graft/support/status.h"
#include "io/graph_def/field_reader.h"
#include "io/graph_def/type_proto.h"

namespace graft::io {
namespace {

static_assert(std::endian::native == std::endian::little, "weights are viewed as they are stored");

using Proto = tf::TensorProto;

constexpr uint32_t kStringTag = BytesTag(Proto::kStringValFieldNumber);

// The field that lists the elements of a type when `tensor_content` does not.
struct ListField {
  int number;
  bool holds_varints;  // Otherwise the elements are encoded as they are in memory.
};

ListField ListFieldOf(DataType dtype) {
  switch (dtype) {
    case DataType::kFloat:
      return {Proto::kFloatValFieldNumber, false};
    case DataType::kDouble:
      return {Proto::kDoubleValFieldNumber, false};
    case DataType::kComplex64:
      return {Proto::kScomplexValFieldNumber, false};
    case DataType::kComplex128:
      return {Proto::kDcomplexValFieldNumber, false};
    case DataType::kFloat8E5M2:
    case DataType::kFloat8E4M3FN:
    case DataType::kFloat8E4M3FNUZ:
    case DataType::kFloat8E4M3B11FNUZ:
    case DataType::kFloat8E5M2FNUZ:
      return {Proto::kFloat8ValFieldNumber, false};
    case DataType::kHalf:
    case DataType::kBFloat16:
      return {Proto::kHalfValFieldNumber, true};
    case DataType::kInt64:
      return {Proto::kInt64ValFieldNumber, true};
    case DataType::kUInt32:
      return {Proto::kUint32ValFieldNumber, true};
    case DataType::kUInt64:
      return {Proto::kUint64ValFieldNumber, true};
    case DataType::kBool:
      return {Proto::kBoolValFieldNumber, true};
    default:
      return {Proto::kIntValFieldNumber, true};
  }
}

bool IsOpaque(DataType dtype) {
  return dtype == DataType::kResource || dtype == DataType::kVariant;
}

// What a TensorProto says, apart from the items of its lists.
struct Header {
  DataType dtype = DataType::kUnknown;
  Sizes sizes;
  std::string_view content;
  int64_t num_strings = 0;
};

absl::Status ReadHeader(std::string_view encoding, Header& header) {
  int dtype = 0;
  FieldReader fields(encoding);
  while (fields.Next()) {
    if (fields.tag() == VarintTag(Proto::kDtypeFieldNumber)) {
      dtype = static_cast<int>(fields.varint());
    } else if (fields.tag() == BytesTag(Proto::kTensorShapeFieldNumber)) {
      const auto append = [&](int64_t size, std::string_view) { header.sizes.push_back(size); };
      GRAFT_ASSIGN_OR_RETURN(const bool has_rank, ForEachDim(fields.bytes(), append));
      if (!has_rank) return InvalidArgument("the tensor's rank is unknown");
    } else if (fields.tag() == BytesTag(Proto::kTensorContentFieldNumber)) {
      header.content = fields.bytes();
    } else if (fields.tag() == kStringTag) {
      ++header.num_strings;
    }
  }
  GRAFT_RETURN_IF_ERROR(fields.status());
  header.dtype = DataTypeFromNumber(dtype).value_or(DataType::kUnknown);
  if (header.dtype == DataType::kUnknown || IsRef(header.dtype)) {
    return InvalidArgument("a tensor cannot have the dtype numbered ", dtype);
  }
  return absl::OkStatus();
}

// All that an opaque tensor holds besides its type and shape.
std::string ElementFields(std::string_view encoding) {
  std::string elements;
  for (FieldReader fields(encoding); fields.Next();) {
    if (FieldNumber(fields.tag()) > Proto::kTensorShapeFieldNumber) elements += fields.encoding();
  }
  return elements;
}

std::vector<std::string> ListedStrings(std::string_view encoding, int64_t count) {
  std::vector<std::string> values;
  values.reserve(count);
  for (FieldReader fields(encoding); std::ssize(values) < count && fields.Next();) {
    if (fields.tag() == kStringTag) values.emplace_back(fields.bytes());
  }
  return values;
}

absl::Status AppendNarrowed(std::string_view varints, DataType dtype, std::string& elements) {
  const int element_size = ElementSize(dtype);
  while (!varints.empty()) {
    const std::optional<uint64_t> varint = TakeVarint(varints);
    if (!varint) return absl::DataLossError("a tensor's values are corrupt");
    const uint64_t value = dtype == DataType::kBool ? std::min<uint64_t>(*varint, 1) : *varint;
    elements.append(reinterpret_cast<const char*>(&value), element_size);
  }
  return absl::OkStatus();
}

// A list may come packed, one field for each value, or as a mixture.
bool IsPartOf(ListField list, DataType dtype, uint32_t tag) {
  if (tag == BytesTag(list.number)) return true;
  if (list.holds_varints) return tag == VarintTag(list.number);
  const bool is_wide = dtype == DataType::kDouble || dtype == DataType::kComplex128;
  return ElementSize(dtype) > 1 && tag == (is_wide ? Fixed64Tag : Fixed32Tag)(list.number);
}

absl::StatusOr<Tensor> DecodeList(std::string_view encoding, const Header& header, int64_t count,
                                  const std::shared_ptr<const void>& owner) {
  const ListField list = ListFieldOf(header.dtype);
  std::string gathered;
  std::string_view in_place;
  for (FieldReader fields(encoding); fields.Next();) {
    if (!IsPartOf(list, header.dtype, fields.tag())) continue;
    if (list.holds_varints) {
      GRAFT_RETURN_IF_ERROR(AppendNarrowed(fields.bytes(), header.dtype, gathered));
      continue;
    }
    if (list.number != Proto::kFloat8ValFieldNumber) gathered += in_place;  // That is no list.
    in_place = fields.bytes();
  }
  if (!gathered.empty()) gathered += in_place;

  const int64_t element_size = ElementSize(header.dtype);
  const int64_t listed = (gathered.empty() ? in_place.size() : gathered.size()) / element_size;
  const size_t size = std::min(listed, count) * element_size;
  if (gathered.empty()) {
    return Tensor::View(header.dtype, header.sizes, in_place.substr(0, size), owner);
  }
  gathered.resize(size);
  return Tensor::FromBytes(header.dtype, header.sizes, std::move(gathered));
}

absl::Status Misfit(DataType dtype, std::span<const int64_t> sizes, size_t num_bytes) {
  GRAFT_ASSIGN_OR_RETURN(const int64_t count, CountElements(sizes));
  return InvalidArgument("a ", dtype, " tensor of shape [", Join(sizes), "] has ", count,
                         " elements, but holds ", num_bytes, " bytes");
}

void AddStoredAsVarints(int number, const Tensor& tensor, FieldWriter& out) {
  const bool is_bits = IsFloating(tensor.dtype());
  const FieldWriter::Mark start = out.Open(number);
  for (int64_t i = 0; i < tensor.num_stored(); ++i) {
    out.AppendVarint(is_bits ? tensor.Get<uint16_t>(i) : tensor.GetInteger(i));
  }
  out.Close(start);
}

void AddElements(const Tensor& tensor, FieldWriter& out) {
  const ListField list = ListFieldOf(tensor.dtype());
  if (IsOpaque(tensor.dtype())) {
    out.Append(tensor.bytes());
  } else if (tensor.dtype() == DataType::kString) {
    for (const std::string& value : tensor.strings()) {
      out.AddBorrowed(Proto::kStringValFieldNumber, value);
    }
  } else if (tensor.num_stored() > 1 && tensor.is_dense()) {
    out.AddBorrowed(Proto::kTensorContentFieldNumber, tensor.bytes());
  } else if (tensor.num_stored() > 0 && list.holds_varints) {
    AddStoredAsVarints(list.number, tensor, out);
  } else if (tensor.num_stored() > 0) {
    out.AddBorrowed(list.number, tensor.bytes());
  }
}

}  // namespace

absl::StatusOr<Tensor> ViewDenseTensor(DataType dtype, std::span<const int64_t> sizes,
                                       std::string_view bytes,
                                       const std::shared_ptr<const void>& owner) {
  absl::StatusOr<Tensor> tensor = Tensor::View(dtype, sizes, bytes, owner);
  if (!tensor.ok() || !tensor->is_dense()) {
    tensor = Misfit(dtype, sizes, bytes.size());
  } else if (dtype == DataType::kBool &&
             std::ranges::any_of(bytes, [](unsigned char byte) { return byte > 1; })) {
    tensor = InvalidArgument("a bool tensor holds a byte that is neither 0 nor 1");
  }
  return tensor;
}

absl::StatusOr<Tensor> DecodePackedStrings(std::span<const int64_t> sizes, std::string_view bytes,
                                           size_t gap) {
  GRAFT_ASSIGN_OR_RETURN(const int64_t count, CountElements(sizes));
  const auto misfit = [&] {
    return InvalidArgument("the ", bytes.size(), " bytes of a tensor are not ", count, " strings");
  };
  std::vector<uint64_t> lengths;
  std::string_view text = bytes;
  while (std::ssize(lengths) < count) {
    const std::optional<uint64_t> length = text.empty() ? std::nullopt : TakeVarint(text);
    if (!length) return misfit();
    lengths.push_back(*length);
  }
  if (gap > text.size()) return misfit();

  text.remove_prefix(gap);
  std::vector<std::string> values;
  values.reserve(count);
  for (const uint64_t length : lengths) {
    if (length > text.size()) return misfit();
    values.emplace_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  if (!text.empty()) return misfit();
  return Tensor::FromStrings(sizes, std::move(values));
}

absl::StatusOr<Tensor> DecodeTensor(std::string_view encoding,
                                    const std::shared_ptr<const void>& owner) {
  Header header;
  GRAFT_RETURN_IF_ERROR(ReadHeader(encoding, header));
  if (IsOpaque(header.dtype)) {
    return Tensor::Opaque(header.dtype, header.sizes, ElementFields(encoding));
  }
  const bool is_string = header.dtype == DataType::kString;
  if (!header.content.empty()) {
    return is_string ? DecodePackedStrings(header.sizes, header.content, 0)
                     : ViewDenseTensor(header.dtype, header.sizes, header.content, owner);
  }
  GRAFT_ASSIGN_OR_RETURN(const int64_t count, CountElements(header.sizes));
  if (!is_string) return DecodeList(encoding, header, count, owner);
  return Tensor::FromStrings(header.sizes,
                             ListedStrings(encoding, std::min(count, header.num_strings)));
}

void AddTensor(int number, const Tensor& tensor, FieldWriter& out) {
  const FieldWriter::Mark start = out.Open(number);
  out.AddVarint(Proto::kDtypeFieldNumber, static_cast<int>(tensor.dtype()));
  const FieldWriter::Mark shape = out.Open(Proto::kTensorShapeFieldNumber);
  for (const int64_t size : tensor.sizes()) AddDim(size, {}, out);
  out.Close(shape);
  AddElements(tensor, out);
  out.Close(start);
}

}  // namespace graft::io
