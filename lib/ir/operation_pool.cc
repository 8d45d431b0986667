#include "ir/operation_pool.h"

#include <algorithm>
#include <utility>

namespace graft {
namespace {

// Comparing these would read weights.
bool HoldsTensor(const AttrList& attrs) {
  return std::ranges::any_of(attrs, [](const Attr& attr) {
    return attr.value.kind() == AttrKind::kTensor || attr.value.kind() == AttrKind::kTensors;
  });
}

}  // namespace

// With room for a small model, since the first steps of growth cost the most.
OperationPool::OperationPool(Arena& arena) : arena_(arena) {
  draft_types_.reserve(32);
  shared_.reserve(56);
}

bool OperationPool::Shared::operator==(const Shared& other) const {
  if (hash != other.hash) return false;
  const Operation* a = operation;
  const Operation* b = other.operation;
  if (a->signature_ != b->signature_ || a->attrs_ != b->attrs_) return false;
  // A known op's types follow from its attributes, and a draft does not have them yet.
  return a->op_ != Op::kUnknown ||
         (a->num_inputs_ == b->num_inputs_ && a->num_outputs_ == b->num_outputs_);
}

Operation& OperationPool::Draft(Op op, const OpSignature& signature, AttrList&& attrs) {
  Operation& draft = operations_.emplace_back();
  draft.op_ = op;
  draft.signature_ = &signature;
  draft.attrs_ = std::move(attrs);
  return draft;
}

absl::StatusOr<const Operation*> OperationPool::KeepOrShareDraft() {
  Operation& draft = operations_.back();
  const bool is_shared = !HoldsTensor(draft.attrs_);
  Shared entry{0, &draft};
  if (is_shared) {
    entry.hash = absl::HashOf(draft.signature_, draft.attrs_.Hash());
    const auto [equal, is_new] = shared_.insert(entry);
    if (!is_new) {
      operations_.pop_back();
      return equal->operation;
    }
  }
  draft_types_.clear();
  absl::Status status = draft.Resolve(draft_types_);
  if (status.ok()) {
    draft.types_ = arena_.Copy<DataType>(draft_types_).data();
    return &draft;
  }
  if (is_shared) shared_.erase(entry);
  operations_.pop_back();
  return status;
}

absl::StatusOr<const Operation*> OperationPool::Make(Op op, const OpSignature& signature,
                                                     AttrList&& attrs) {
  Draft(op, signature, std::move(attrs));
  return KeepOrShareDraft();
}

const Operation& OperationPool::MakeUnknown(std::string_view op_name, AttrList&& attrs,
                                            int num_inputs, int num_outputs) {
  auto known = unknown_signatures_.find(op_name);
  if (known == unknown_signatures_.end()) {
    auto signature = std::make_unique<const OpSignature>(
        OpSignature{.name = std::string(op_name), .is_stateful = true});
    const std::string_view name = signature->name;
    known = unknown_signatures_.emplace(name, std::move(signature)).first;
  }
  Operation& draft = Draft(Op::kUnknown, *known->second, std::move(attrs));
  draft.num_inputs_ = num_inputs;
  draft.num_outputs_ = num_outputs;
  return *KeepOrShareDraft().value();
}

const Operation& OperationPool::MakeBoundary(Op op, DataType type, int index) {
  const uint64_t key = (uint64_t{static_cast<uint32_t>(index)} << 32) |
                       (static_cast<uint64_t>(op) << 8) | static_cast<uint64_t>(type);
  const Operation*& known = boundaries_[key];
  if (known == nullptr)
    known = Make(op, BuiltinSignature(op), {{"T", type}, {"index", index}}).value();
  return *known;
}

}  // namespace graft
