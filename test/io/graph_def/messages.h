// GraphDefs as protobuf's own parsers see them, to compare graft's reader and writer with.
#pragma once

#include <string>
#include <string_view>

#include "google/protobuf/text_format.h"
#include "graft/io/graph_def.h"
#include "graft/proto/graph.pb.h"
#include "helpers/expect.h"

namespace graft::test {

inline tf::GraphDef Message(std::string_view text) {
  tf::GraphDef message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(std::string(text), &message)) << text;
  return message;
}

inline tf::GraphDef Saved(const Module& module) {
  const absl::StatusOr<std::string> bytes = SerializeGraphDef(module);
  EXPECT_OK(bytes);
  tf::GraphDef message;
  EXPECT_TRUE(message.ParseFromString(bytes.value_or("")));
  return message;
}

inline std::string Text(const google::protobuf::Message& message) {
  std::string text;
  google::protobuf::TextFormat::PrintToString(message, &text);
  return text;
}

// `node { ... }` for a float Placeholder.
inline std::string Input(std::string_view name) {
  return Cat("node { name: '", name,
             "' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }");
}

inline constexpr std::string_view kFloatT = " attr { key: 'T' value { type: DT_FLOAT } } ";

}  // namespace graft::test
