// JSON output: RapidJSON's streaming writer, taking std::string_view.
#pragma once

#include <string_view>

#include "graft/ir/shape.h"
#include "rapidjson/stringbuffer.h"
#include "rapidjson/writer.h"

namespace graft::tool {

class JsonWriter : public rapidjson::Writer<rapidjson::StringBuffer> {
 public:
  explicit JsonWriter(rapidjson::StringBuffer& buffer) : Writer(buffer) {}

  // A key or a value.
  void Text(std::string_view text) { String(text.empty() ? "" : text.data(), text.size()); }

  // null for an unknown rank; a symbolic size is its text, and any other unknown one is -1.
  void Dims(Shape shape) {
    if (!shape.has_rank()) {
      Null();
      return;
    }
    StartArray();
    for (const Dim dim : shape.dims()) {
      if (dim.is_symbolic()) {
        Text(ToString(dim));
      } else {
        Int64(dim.value_or(-1));
      }
    }
    EndArray();
  }
};

}  // namespace graft::tool
