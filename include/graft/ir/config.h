// Where a model is fed and fetched: the contents of a tf2xla.Config.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/data_type.h"
#include "graft/ir/shape_spec.h"

namespace graft {

struct Feed {
  std::string tensor;                  // "node" or "node:port".
  ShapeSpec shape = {};                // If of unknown rank, a fed Placeholder's own shape is used.
  DataType type = DataType::kUnknown;  // If unknown, the tensor's own.
  std::string name = {};               // For generated code.
};

// Reads "x:0=float[batch,224,224,3]". The port, the type and the shape may each be left out; "?" or
// -1 is an unknown size, and "[]" a scalar.
absl::StatusOr<Feed> ParseFeed(std::string_view text);

struct Fetch {
  std::string tensor;
  std::string name = {};
};

// A resource variable that becomes an argument, after the feeds.
struct VariableArgument {
  std::string node;                    // A VarHandleOp, by its name or its `shared_name`.
  ShapeSpec shape = {};                // If of unknown rank, the variable's own.
  DataType type = DataType::kUnknown;  // If unknown, the variable's own.
  std::string name = {};
  bool is_read_only = false;
};

struct Config {
  std::vector<Feed> feeds = {};
  std::vector<Fetch> fetches = {};
  std::vector<VariableArgument> variables = {};
};

}  // namespace graft
