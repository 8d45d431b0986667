#include "graft/ir/operation.h"

#include <algorithm>

#include "graft/ir/limits.h"
#include "graft/support/status.h"

namespace graft {
namespace {

// Allowed types are left to Builder: they widen from release to release, so a model from a newer
// TensorFlow must not be refused for them.
absl::Status CheckAttr(const AttrSignature& declared, const AttrValue& value) {
  if (!value.has_value()) return InvalidArgument("the attribute '", declared.name, "' is missing");
  const bool is_empty_list = value.kind() == AttrKind::kEmptyList;
  if (is_empty_list ? declared.kind < AttrKind::kInts : value.kind() != declared.kind) {
    return InvalidArgument("the attribute '", declared.name, "' must be ", declared.kind, ", not ",
                           value.kind());
  }
  const int64_t measure = value.is_list() ? value.list_size() : value.integer();
  if (declared.minimum && measure < *declared.minimum) {
    return InvalidArgument(value.is_list() ? "the length of " : "", "the attribute '",
                           declared.name, "' is ", measure, ", but must be at least ",
                           *declared.minimum);
  }
  if (value.kind() == AttrKind::kString && declared.allowed.has_value() &&
      std::ranges::count(declared.allowed.strings(), value.string()) == 0) {
    return InvalidArgument("the attribute '", declared.name, "' is ", value,
                           ", but must be one of ", declared.allowed);
  }
  return absl::OkStatus();
}

PortRange RangeOf(const Operation& operation, std::span<const ArgSignature> arguments, int index) {
  int first = 0;
  for (const ArgSignature& earlier : arguments.first(index)) first += operation.Length(earlier);
  return {first, operation.Length(arguments[index])};
}

}  // namespace

const AttrValue& Operation::DefaultOf(std::string_view name) const {
  const AttrSignature* declared = signature_->FindAttr(name);
  return declared != nullptr ? declared->default_value : attrs_.Get(name);
}

int Operation::Length(const ArgSignature& argument) const {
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
    if (value == nullptr && declared.default_value.has_value()) continue;
    GRAFT_RETURN_IF_ERROR(CheckAttr(declared, value != nullptr ? *value : declared.default_value));
  }
  if (op_ == Op::kConst && attr("value").tensor().dtype() != attr("dtype").type()) {
    return InvalidArgument("its dtype is ", attr("dtype"), ", but its value is of type ",
                           attr("value").tensor().dtype());
  }
  return absl::OkStatus();
}

absl::Status Operation::AppendTypes(std::span<const ArgSignature> arguments, size_t limit) {
  const size_t start = types_.size();
  for (const ArgSignature& argument : arguments) {
    const AttrValue fixed(argument.type);
    const AttrValue& type = argument.type_attr.empty() ? fixed : attr(argument.type_attr);
    if (type.kind() != AttrKind::kType && type.list_size() != std::ssize(type.types())) {
      return InvalidArgument("the attribute '", argument.type_attr, "' must hold types");
    }
    if (type.kind() != AttrKind::kType && (!type.is_list() || !argument.length_attr.empty())) {
      return InvalidArgument("the attribute '", argument.type_attr, "' must hold a type");
    }
    int64_t count = type.is_list() ? type.list_size() : 1;
    if (!argument.length_attr.empty()) count = attr(argument.length_attr).integer();
    if (count < 0) return InvalidArgument("the attribute '", argument.length_attr, "' is negative");
    if (static_cast<size_t>(count) > limit - (types_.size() - start)) {
      return LimitExceeded("'", argument.name, "' has ", count, " tensors, past the limit of ",
                           limit);
    }
    for (int64_t i = 0; i < count; ++i) {
      const DataType element = type.is_list() ? type.types()[i] : type.type();
      types_.push_back(argument.is_ref ? WithRef(element) : element);
    }
  }
  return absl::OkStatus();
}

absl::Status Operation::Resolve() {
  refers_to_functions_ =
      op_ == Op::kFunction || std::ranges::any_of(attrs_, [](const Attr& set) {
        return set.value.kind() == AttrKind::kFunction || set.value.kind() == AttrKind::kFunctions;
      });
  if (op_ == Op::kUnknown) return absl::OkStatus();
  GRAFT_RETURN_IF_ERROR(CheckAttrs());
  GRAFT_RETURN_IF_ERROR(AppendTypes(signature_->inputs, kMaxInputs));
  num_inputs_ = types_.size();
  return AppendTypes(signature_->outputs, kMaxOutputs);
}

}  // namespace graft
