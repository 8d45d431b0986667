#include "graft/ir/builder.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "graft/support/status.h"

namespace graft {
namespace {

// The attribute that decides how many edges an argument has, or "" if it has one.
std::string_view LengthDecider(const OpSignature& signature, const ArgSignature& argument) {
  if (!argument.length_attr.empty()) return argument.length_attr;
  const AttrSignature* type = signature.FindAttr(argument.type_attr);
  return type != nullptr && type->kind == AttrKind::kTypes ? type->name : std::string_view();
}

std::optional<int64_t> GivenLength(std::string_view decider, const AttrList& attrs) {
  if (decider.empty()) return 1;
  const AttrValue* value = attrs.Find(decider);
  if (value == nullptr) return std::nullopt;
  return value->is_list() ? value->list_size() : value->integer();
}

// The length of the lists that `attrs` leaves open, such that the op has `num_inputs` in all.
absl::StatusOr<int64_t> OpenLength(const OpSignature& signature, int64_t num_inputs,
                                   const AttrList& attrs) {
  int64_t settled = 0;
  int64_t open_lists = 0;
  std::string_view open_decider;
  for (const ArgSignature& argument : signature.inputs) {
    const std::string_view decider = LengthDecider(signature, argument);
    if (const std::optional<int64_t> length = GivenLength(decider, attrs)) {
      if (*length < 0 || *length > num_inputs + 1) {
        return InvalidArgument("the attribute '", decider, "' does not fit ", num_inputs,
                               " inputs");
      }
      settled += *length;
      continue;
    }
    if (open_lists++ > 0 && decider != open_decider) {
      return InvalidArgument("its inputs decide only one of the attributes '", open_decider,
                             "' and '", decider, "'");
    }
    open_decider = decider;
  }
  const int64_t rest = num_inputs - settled;
  if (open_lists == 0) {
    if (rest == 0) return 0;
    return InvalidArgument("it takes ", settled, " inputs, not ", num_inputs);
  }
  if (rest >= 0 && rest % open_lists == 0) return rest / open_lists;
  return InvalidArgument("it cannot take ", num_inputs, " inputs");
}

absl::Status CheckAllowedTypes(const Operation& operation) {
  for (const AttrSignature& declared : operation.signature().attrs) {
    if (declared.kind != AttrKind::kType || !declared.allowed.has_value()) continue;
    const DataType type = operation.attr(declared.name).type();
    if (std::ranges::count(declared.allowed.types(), type) == 0) {
      return InvalidArgument("the attribute '", declared.name, "' is ", type,
                             ", but must be one of ", declared.allowed);
    }
  }
  return absl::OkStatus();
}

template <typename OpKey>
absl::StatusOr<const Operation*> OperationFor(Module& module, OpKey op,
                                              const OpSignature& signature, Operands inputs,
                                              AttrList attrs) {
  absl::InlinedVector<DataType, 16> types;
  for (const Output input : inputs) {
    if (!input || input.port < 0 || input.port >= input.node->num_outputs()) {
      return InvalidArgument("input ", types.size(), ", '", input, "', does not exist");
    }
    types.push_back(input.dtype());
  }
  GRAFT_RETURN_IF_ERROR(InferAttrs(signature, types, attrs));
  GRAFT_ASSIGN_OR_RETURN(const Operation* operation, module.MakeOperation(op, std::move(attrs)));
  for (size_t i = 0; i < types.size(); ++i) {
    const DataType expected = WithoutRef(operation->input_types()[i]);
    if (types[i] != expected && types[i] != DataType::kUnknown) {
      return InvalidArgument("input ", i, " must be ", expected, ", but '", inputs[i], "' is ",
                             types[i]);
    }
  }
  GRAFT_RETURN_IF_ERROR(CheckAllowedTypes(*operation));
  return operation;
}

}  // namespace

absl::Status InferAttrs(const OpSignature& signature, std::span<const DataType> input_types,
                        AttrList& attrs) {
  GRAFT_ASSIGN_OR_RETURN(const int64_t open_length,
                         OpenLength(signature, std::ssize(input_types), attrs));
  const auto decide = [&](std::string_view name, AttrValue value) {
    if (!name.empty() && attrs.Find(name) == nullptr) attrs.Set(name, std::move(value));
  };
  if (signature.name == "Const") decide("dtype", attrs.Get("value").tensor().dtype());
  for (const ArgSignature& argument : signature.inputs) {
    const std::string_view decider = LengthDecider(signature, argument);
    const int64_t length = GivenLength(decider, attrs).value_or(open_length);
    const std::span<const DataType> types = input_types.first(length);
    input_types = input_types.subspan(length);
    if (!decider.empty() && decider == argument.type_attr) {
      decide(decider, std::vector<DataType>(types.begin(), types.end()));
      continue;
    }
    decide(argument.length_attr, length);
    const auto known =
        std::ranges::find_if(types, [](DataType type) { return type != DataType::kUnknown; });
    if (known != types.end()) decide(argument.type_attr, *known);
  }
  return absl::OkStatus();
}

template <typename OpKey>
Output Builder::AddChecked(std::string_view name, OpKey op, const OpSignature& signature,
                           Operands inputs, AttrList attrs) {
  if (!status_.ok()) return {};
  const absl::StatusOr<const Operation*> operation =
      OperationFor(graph_.module(), op, signature, inputs, std::move(attrs));
  if (operation.ok()) return graph_.AddNode(name, **operation, inputs).output();
  status_ = WithContext(operation.status(), "node '", name, "' (", signature.name, ")");
  return {};
}

Output Builder::Add(std::string_view name, Op builtin, Operands inputs, AttrList attrs) {
  return AddChecked(name, builtin, BuiltinSignature(builtin), inputs, std::move(attrs));
}

Output Builder::Add(std::string_view name, std::string_view op_name, Operands inputs,
                    AttrList attrs) {
  if (const OpSignature* signature = graph_.module().FindSignature(op_name)) {
    return AddChecked(name, op_name, *signature, inputs, std::move(attrs));
  }
  status_.Update(NotFound("node '", name, "': no op or function is named '", op_name, "'"));
  return {};
}

Output Builder::Const(std::string_view name, Tensor value) {
  return Add(name, Op::kConst, {}, {{"value", std::move(value)}});
}

Output Builder::Placeholder(std::string_view name, DataType dtype, ShapeSpec shape) {
  return Add(name, Op::kPlaceholder, {}, {{"dtype", dtype}, {"shape", std::move(shape)}});
}

Output Builder::Argument(std::string_view name, DataType dtype, int index) {
  return Add(name, Op::kArg, {}, {{"T", dtype}, {"index", index}});
}

Output Builder::Result(std::string_view name, Output value, int index) {
  return Add(name, Op::kRetval, {value}, {{"index", index}});
}

}  // namespace graft
