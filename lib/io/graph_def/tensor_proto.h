// Tensors to and from an encoded TensorProto.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "graft/ir/tensor.h"
#include "io/graph_def/field_writer.h"

namespace graft::io {

// Views `encoding`, which `owner` keeps alive, wherever it holds the elements as memory would.
absl::StatusOr<Tensor> DecodeTensor(std::string_view encoding,
                                    const std::shared_ptr<const void>& owner);

// Adds a TensorProto as field `number`. Borrows the tensor's bytes. Repeats stay compact.
void AddTensor(int number, const Tensor& tensor, FieldWriter& out);

// The checks that bytes from a file need before they are the elements of a whole tensor.
absl::StatusOr<Tensor> ViewDenseTensor(DataType dtype, std::span<const int64_t> sizes,
                                       std::string_view bytes,
                                       const std::shared_ptr<const void>& owner);

// Strings stored as a varint for each length, `gap` other bytes, and then all their text.
absl::StatusOr<Tensor> DecodePackedStrings(std::span<const int64_t> sizes, std::string_view bytes,
                                           size_t gap);

}  // namespace graft::io
