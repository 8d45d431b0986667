#include "graft/ir/op_signature.h"

#include <array>
#include <atomic>
#include <cassert>
#include <mutex>
#include <utility>

#include "graft/support/status.h"

namespace graft {
namespace {

struct BuiltinRow {
  consteval explicit BuiltinRow(std::string_view signature)
      : text(signature.data()), size(signature.size()), name_size(signature.find('(')) {}
  constexpr std::string_view name() const { return {text, name_size}; }

  const char* text;
  uint32_t size;
  uint32_t name_size;
};

constexpr BuiltinRow kBuiltinRows[] = {
#define GRAFT_OP(id, signature) BuiltinRow({signature, sizeof(signature) - 1}),
#include "graft/ir/builtin_ops.def"
#undef GRAFT_OP
};

// The table below is laid out by the compiler, so Abseil's hash, seeded at run time, will not do.
// A few letters tell the names apart well enough, with no loop.
constexpr uint32_t HashOfName(std::string_view name) {
  if (name.empty()) return 0;
  const size_t last = name.size() - 1;
  auto hash = static_cast<uint32_t>(name.size());
  for (const size_t at : {size_t{0}, last / 4, last / 2, last - (last / 4), last}) {
    hash = (hash * 31) + static_cast<uint8_t>(name[at]);
  }
  return hash;
}

// Open addressing, under half full.
constexpr auto kOpsByName = [] {
  std::array<Op, 4096> slots{};
  slots.fill(Op::kUnknown);
  for (int op = 0; op < kNumBuiltinOps; ++op) {
    size_t at = HashOfName(kBuiltinRows[op].name());
    while (slots[at % slots.size()] != Op::kUnknown) ++at;
    slots[at % slots.size()] = static_cast<Op>(op);
  }
  return slots;
}();

// Each is written once, so a model pays only for the ops that it uses and nothing runs at start-up.
constinit std::array<std::atomic<const OpSignature*>, kNumBuiltinOps> parsed_signatures{};
constinit std::mutex parsing;

absl::Status CheckArgument(const OpSignature& signature, const ArgSignature& argument) {
  const auto kind_of = [&](std::string_view name) {
    const AttrSignature* attr = signature.FindAttr(name);
    return attr != nullptr ? attr->kind : AttrKind::kNone;
  };
  const AttrKind type_kind = kind_of(argument.type_attr);
  if (argument.type == DataType::kUnknown && type_kind != AttrKind::kType &&
      type_kind != AttrKind::kTypes) {
    return InvalidArgument("the type of '", argument.name, "' is '", argument.type_attr,
                           "', which is neither a type nor an attribute that holds one");
  }
  if (!argument.length_attr.empty() && kind_of(argument.length_attr) != AttrKind::kInt) {
    return InvalidArgument("the length of '", argument.name, "' is '", argument.length_attr,
                           "', which is not an int attribute");
  }
  return absl::OkStatus();
}

}  // namespace

Op FindBuiltinOp(std::string_view name) {
  for (size_t at = HashOfName(name);; ++at) {
    const Op op = kOpsByName[at % kOpsByName.size()];
    if (op == Op::kUnknown || BuiltinOpName(op) == name) return op;
  }
}

std::string_view BuiltinOpName(Op op) {
  assert(IsBuiltin(op));
  return kBuiltinRows[static_cast<int>(op)].name();
}

const OpSignature& BuiltinSignature(Op op) {
  assert(IsBuiltin(op));
  std::atomic<const OpSignature*>& parsed = parsed_signatures[static_cast<int>(op)];
  if (const OpSignature* signature = parsed.load(std::memory_order_acquire)) return *signature;
  const std::lock_guard lock(parsing);
  const BuiltinRow& row = kBuiltinRows[static_cast<int>(op)];
  if (parsed == nullptr) parsed = new OpSignature(ParseOpSignature({row.text, row.size}).value());
  return *parsed;
}

absl::Status OpRegistry::Add(OpSignature signature) {
  const std::string name = signature.name;
  if (name.empty()) return InvalidArgument("an op needs a name");
  if (FindBuiltinOp(name) != Op::kUnknown || Find(name) != nullptr) {
    return absl::AlreadyExistsError(Cat("the op '", name, "' is already defined"));
  }
  for (const auto* arguments : {&signature.inputs, &signature.outputs}) {
    for (const ArgSignature& argument : *arguments) {
      GRAFT_RETURN_IF_ERROR(WithContext(CheckArgument(signature, argument), "op '", name, "'"));
    }
  }
  signatures_.emplace(name, std::make_shared<const OpSignature>(std::move(signature)));
  return absl::OkStatus();
}

absl::Status OpRegistry::Add(std::string_view signature_text) {
  GRAFT_ASSIGN_OR_RETURN(OpSignature signature, ParseOpSignature(signature_text));
  return Add(std::move(signature));
}

const OpSignature* OpRegistry::Find(std::string_view name) const {
  const auto found = signatures_.find(name);
  return found != signatures_.end() ? found->second.get() : nullptr;
}

}  // namespace graft
