#include "graft/ir/operation.h"

#include <algorithm>

#include "graft/ir/limits.h"
#include "graft/support/status.h"

namespace graft {
namespace {

// Allowed types are left to Builder: they widen from release to release, so a model from a newer
// TensorFlow must not be refused for them.
absl::Status CheckAttr(const AttrSignature& declared, const AttrValue& value) {
  const bool is_empty_list = value.kind() == AttrKind::kEmptyList;
  if (is_empty_list ? declared.kind < AttrKind::kInts : value.kind() != declared.kind) {
    return InvalidArgument("the attribute '", declared.name, "' must be ", declared.kind, ", not ",
                           value.kind());
  }
  if (declared.minimum) {
    const int64_t measure = value.is_list() ? value.list_size() : value.integer();
    if (measure < *declared.minimum) {
      return InvalidArgument(value.is_list() ? "the length of " : "", "the attribute '",
                             declared.name, "' is ", measure, ", but must be at least ",
                             *declared.minimum);
    }
  }
  if (value.kind() == AttrKind::kString && declared.allowed.has_value() &&
      std::ranges::count(declared.allowed.strings(), value.string()) == 0) {
    return InvalidArgument("the attribute '", declared.name, "' is ", value,
                           ", but must be one of ", declared.allowed);
  }
  return absl::OkStatus();
}

// These write into their operand, though their signatures do not say so.
bool WritesInPlace(Op op) {
  return op == Op::kInplaceAdd || op == Op::kInplaceSub || op == Op::kInplaceUpdate;
}

PortRange RangeOf(const Operation& operation, std::span<const ArgSignature> arguments, int index) {
  int first = 0;
  for (const ArgSignature& earlier : arguments.first(index)) first += operation.Length(earlier);
  return {first, operation.Length(arguments[index])};
}

}  // namespace

const AttrValue& Operation::DefaultOf(std::string_view name) const {
  const AttrSignature* declared = signature_->FindAttr(name);
  return declared != nullptr ? declared->default_value : AttrList().Get(name);
}

int Operation::ListLength(const ArgSignature& argument) const {
  if (!argument.length_attr.empty()) return static_cast<int>(attr(argument.length_attr).integer());
  if (argument.type_attr.empty()) return 1;
  const AttrValue& types = attr(argument.type_attr);
  return types.is_list() ? static_cast<int>(types.list_size()) : 1;
}

PortRange Operation::InputRange(int argument) const {
  return RangeOf(*this, signature_->inputs, argument);
}

PortRange Operation::OutputRange(int argument) const {
  return RangeOf(*this, signature_->outputs, argument);
}

absl::Status Operation::CheckAttrs() const {
  for (const AttrSignature& declared : signature_->attrs) {
    const AttrValue* value = attrs_.Find(declared.name);
    if (value != nullptr && value->has_value()) {
      GRAFT_RETURN_IF_ERROR(CheckAttr(declared, *value));
    } else if (value != nullptr || !declared.default_value.has_value()) {
      return InvalidArgument("the attribute '", declared.name, "' is missing");
    }
  }
  if (op_ == Op::kConst && attr("value").tensor().dtype() != attr("dtype").type()) {
    return InvalidArgument("its dtype is ", attr("dtype"), ", but its value is of type ",
                           attr("value").tensor().dtype());
  }
  return absl::OkStatus();
}

absl::Status Operation::AppendTypes(std::span<const ArgSignature> arguments, size_t limit,
                                    std::vector<DataType>& types) {
  const size_t end = types.size() + limit;
  for (const ArgSignature& argument : arguments) {
    DataType type = argument.type;
    const AttrValue* list = nullptr;
    int64_t count = 1;
    if (!argument.type_attr.empty()) {
      const AttrValue& value = attr(argument.type_attr);
      type = value.type();
      if (value.kind() != AttrKind::kType) {
        list = &value;
        count = value.list_size();
        if (count != std::ssize(value.types())) {
          return InvalidArgument("the attribute '", argument.type_attr, "' must hold types");
        }
        if (!value.is_list() || !argument.length_attr.empty()) {
          return InvalidArgument("the attribute '", argument.type_attr, "' must hold a type");
        }
      }
    }
    if (!argument.length_attr.empty()) count = attr(argument.length_attr).integer();
    if (count < 0) return InvalidArgument("the attribute '", argument.length_attr, "' is negative");
    if (static_cast<size_t>(count) > end - types.size()) {
      return LimitExceeded("'", argument.name, "' has ", count, " tensors, past the limit of ",
                           limit);
    }
    has_lists_ |= count != 1;
    has_const_inputs_ |= argument.must_be_constant;
    for (int64_t i = 0; i < count; ++i) {
      if (list != nullptr) type = list->types()[i];
      types.push_back(argument.is_ref ? WithRef(type) : type);
    }
  }
  return absl::OkStatus();
}

absl::Status Operation::Resolve(std::vector<DataType>& types) {
  refers_to_functions_ = op_ == Op::kFunction;
  has_state_ = signature_->is_stateful || WritesInPlace(op_);
  for (const Attr& set : attrs_) {
    refers_to_functions_ |= !set.value.functions().empty();
    has_const_inputs_ |= set.name == kConstInputsAttr;
  }
  if (op_ == Op::kUnknown) {
    types.resize(num_inputs_ + num_outputs_, DataType::kUnknown);
    return absl::OkStatus();
  }
  GRAFT_RETURN_IF_ERROR(CheckAttrs());
  GRAFT_RETURN_IF_ERROR(AppendTypes(signature_->inputs, kMaxInputs, types));
  num_inputs_ = types.size();
  for (const DataType type : types) has_state_ |= IsRef(type);
  GRAFT_RETURN_IF_ERROR(AppendTypes(signature_->outputs, kMaxOutputs, types));
  num_outputs_ = types.size() - num_inputs_;
  return absl::OkStatus();
}

}  // namespace graft
