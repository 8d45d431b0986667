// Op signatures from their messages.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "graft/ir/op_signature.h"
#include "graft/proto/graph.pb.h"

namespace graft::io {

// The parts of an encoded OpDef.ArgDef.
struct ArgDefView {
  absl::Status Read(std::string_view encoding);
  bool is_list() const { return !number_attr.empty() || !type_list_attr.empty(); }

  std::string_view name;
  std::string_view type_attr;
  std::string_view number_attr;
  std::string_view type_list_attr;
  std::string_view handle_fields;  // From the first `handle_data` to the last.
  DataType type = DataType::kUnknown;
  bool is_ref = false;
};

// Adds what an encoded OpDef says to `signature`.
absl::Status MergeSignature(std::string_view op_def, OpSignature& signature);

// Adds the op unless it is built in.
absl::Status RegisterOp(const tf::OpDef& op, OpRegistry& registry);

}  // namespace graft::io
