// JSON output: RapidJSON's streaming writer, taking std::string_view.
#pragma once

#include <string_view>

#include "graft/ir/shape_spec.h"

// RapidJSON 1.1 adds an offset to a null pointer to find out that its buffer is not yet allocated.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include "rapidjson/stringbuffer.h"
#include "rapidjson/writer.h"
#ifdef __clang__
#pragma clang attribute pop
#endif

namespace graft::tool {

class JsonWriter : public rapidjson::Writer<rapidjson::StringBuffer> {
 public:
  explicit JsonWriter(rapidjson::StringBuffer& buffer) : Writer(buffer) {}

  // A key or a value.
  void Text(std::string_view text) { String(text.empty() ? "" : text.data(), text.size()); }

  void Member(std::string_view key, std::string_view value) {
    Text(key);
    Text(value);
  }
  void Member(std::string_view key, int64_t value) {
    Text(key);
    Int64(value);
  }

  template <typename Range>
  void TextList(std::string_view key, const Range& values) {
    Text(key);
    StartArray();
    for (const std::string_view value : values) Text(value);
    EndArray();
  }

  // null for an unknown rank; an unknown size is its name, or -1 if it has none.
  void Dims(const ShapeSpec& shape) {
    if (!shape.has_rank()) {
      Null();
      return;
    }
    StartArray();
    for (const DimSpec& dim : shape.dims()) {
      if (dim.size < 0 && !dim.name.empty()) {
        Text(dim.name);
      } else {
        Int64(dim.size);
      }
    }
    EndArray();
  }
};

}  // namespace graft::tool
