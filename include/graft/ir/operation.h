// An op with values for its attributes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "graft/ir/attributes.h"
#include "graft/ir/op.h"
#include "graft/ir/op_signature.h"

namespace graft {

// Names the arguments that must be constants, in place of those that the signature marks.
inline constexpr std::string_view kConstInputsAttr = "_XlaCompileTimeConstantInputs";

// The edges or ports [first, first + count) that one argument of a signature stands for.
struct PortRange {
  int first = 0;
  int count = 0;
};

// What a node does, apart from its place in a graph. Immutable, owned by a Module and shared by
// all nodes that are alike, so attributes are checked and types resolved once for all of them.
class Operation {
 public:
  Op op() const { return op_; }
  std::string_view name() const { return signature_->name; }
  // An unknown op's signature has only its name, and is stateful.
  const OpSignature& signature() const { return *signature_; }

  // The attributes that were set. Defaults stay in the signature.
  const AttrList& attrs() const { return attrs_; }
  // The value that was set, else the default, else a value of kind kNone.
  const AttrValue& attr(std::string_view name) const {
    const AttrValue* value = attrs_.Find(name);
    return value != nullptr ? *value : DefaultOf(name);
  }
  bool refers_to_functions() const { return refers_to_functions_; }
  // See HasState().
  bool has_state() const { return has_state_; }
  // Whether its signature or its kConstInputsAttr says that some input must be a constant.
  bool has_const_inputs() const { return has_const_inputs_; }

  // One for each edge or port; refs are marked as such.
  std::span<const DataType> input_types() const { return {types_, num_inputs_}; }
  std::span<const DataType> output_types() const { return {types_ + num_inputs_, num_outputs_}; }
  // How many edges or ports an argument of this signature stands for.
  int Length(const ArgSignature& argument) const { return has_lists_ ? ListLength(argument) : 1; }
  // By an argument's position in the signature.
  PortRange InputRange(int argument) const;
  PortRange OutputRange(int argument) const;

 private:
  friend class OperationPool;

  const AttrValue& DefaultOf(std::string_view name) const;
  int ListLength(const ArgSignature& argument) const;
  absl::Status CheckAttrs() const;
  absl::Status AppendTypes(std::span<const ArgSignature> arguments, size_t limit,
                           std::vector<DataType>& types);
  // Checks the attributes, and appends the types that they give the inputs and the outputs.
  absl::Status Resolve(std::vector<DataType>& types);

  const OpSignature* signature_ = nullptr;
  AttrList attrs_;
  const DataType* types_ = nullptr;  // Of the inputs, then of the outputs.
  uint32_t num_inputs_ = 0;
  uint32_t num_outputs_ = 0;
  Op op_ = Op::kUnknown;
  bool refers_to_functions_ = false;
  bool has_state_ = false;
  bool has_const_inputs_ = false;
  bool has_lists_ = false;
};

}  // namespace graft
