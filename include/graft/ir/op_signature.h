// What an op or a function takes and gives, and the registry of a user's own ops.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/attributes.h"
#include "graft/ir/op.h"

namespace graft {

// An input or output argument. One that is a list stands for several edges.
struct ArgSignature {
  std::string name;
  DataType type = DataType::kUnknown;  // Set if the type is fixed.
  std::string type_attr = {};          // Otherwise this attribute gives it, or a list of types.
  std::string length_attr = {};        // Set for a list of one type.
  bool is_ref = false;
  bool must_be_constant = false;  // A compiler needs this input's value.
};

struct AttrSignature {
  std::string name;
  AttrKind kind = AttrKind::kNone;
  AttrValue default_value = {};         // Without one the attribute is required.
  AttrValue allowed = {};               // If set, a list of the strings or types allowed.
  std::optional<int64_t> minimum = {};  // Of an int, or of a list's size.
};

struct OpSignature {
  const AttrSignature* FindAttr(std::string_view attr_name) const {
    for (const AttrSignature& attr : attrs) {
      if (internal::IsSameAttrName(attr.name, attr_name)) return &attr;
    }
    return nullptr;
  }

  std::string name;
  std::vector<ArgSignature> inputs = {};
  std::vector<ArgSignature> outputs = {};
  std::vector<AttrSignature> attrs = {};
  bool is_stateful = false;
  bool is_commutative = false;
  bool reads_only_shapes = false;  // Its results depend on its operands' shapes, not their values.
};

// Reads the syntax of builtin_ops.def, which docs/ir.md describes:
//   "Warp(image: T, const size: int32) -> (warped: T) {T: type, order: int = 1} stateful"
absl::StatusOr<OpSignature> ParseOpSignature(std::string_view text);

// The built-in op of this name, or Op::kUnknown.
Op FindBuiltinOp(std::string_view name);
// `op` must be built in. A signature is parsed on first use; both are safe from any thread.
std::string_view BuiltinOpName(Op op);
const OpSignature& BuiltinSignature(Op op);

// A user's own ops. A value: copies share the signatures and then grow apart.
class OpRegistry {
 public:
  // Fails if the signature is malformed or its name is taken, by a built-in op too.
  absl::Status Add(OpSignature signature);
  absl::Status Add(std::string_view signature_text);

  // Null if no such op was added.
  const OpSignature* Find(std::string_view name) const;

 private:
  std::map<std::string, std::shared_ptr<const OpSignature>, std::less<>> signatures_;
};

}  // namespace graft
