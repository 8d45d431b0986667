// Decodes attributes.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/attributes.h"
#include "io/graph_def/field_reader.h"
#include "support/strings.h"

namespace graft::io {

// The values that a polymorphic function's placeholders stand for.
struct Bindings {
  const AttrList* values = nullptr;
  int uses = 0;  // What was decoded while this stayed the same holds no placeholder.
};

// Reads an encoded AttrValue, which `owner` keeps alive for its tensors. A value of a kind that
// graft does not know, or with a type that it does not know, is opaque.
absl::StatusOr<AttrValue> DecodeAttrValue(std::string_view encoding,
                                          const std::shared_ptr<const void>& owner);

// Equal encodings share one value, so that it is decoded and stored once.
class AttrReader {
 public:
  // `owner` keeps alive every encoding that this is given.
  AttrReader(std::shared_ptr<const void> owner, size_t expected_values);

  // Sets the entries of the map of attributes that has this tag in `message`.
  absl::Status Read(std::string_view message, uint32_t tag, Bindings& bindings, AttrList& attrs);

 private:
  absl::Status ReadValue(std::string_view encoding, Bindings& bindings, AttrValue& value);

  std::shared_ptr<const void> owner_;
  TextMap<AttrValue> values_;
  std::vector<MapEntry> entries_;
};

}  // namespace graft::io
