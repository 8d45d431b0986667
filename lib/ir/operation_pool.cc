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

bool OperationPool::Shared::operator==(const Shared& other) const {
  if (hash != other.hash) return false;
  const Operation* a = operation;
  const Operation* b = other.operation;
  if (a->signature_ != b->signature_ || a->attrs_ != b->attrs_) return false;
  // A known op's types follow from its attributes, and a draft does not have them yet.
  return a->op_ != Op::kUnknown || (a->num_inputs_ == b->num_inputs_ && a->types_ == b->types_);
}

Operation& OperationPool::Draft(Op op, const OpSignature& signature, AttrList attrs) {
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
  absl::Status status = draft.Resolve();
  if (status.ok()) return &draft;
  if (is_shared) shared_.erase(entry);
  operations_.pop_back();
  return status;
}

absl::StatusOr<const Operation*> OperationPool::Make(Op op, const OpSignature& signature,
                                                     AttrList attrs) {
  Draft(op, signature, std::move(attrs));
  return KeepOrShareDraft();
}

const Operation& OperationPool::MakeUnknown(std::string_view op_name, AttrList attrs,
                                            int num_inputs, int num_outputs) {
  auto known = unknown_by_name_.find(op_name);
  if (known == unknown_by_name_.end()) {
    unknown_signatures_.push_back({.name = std::string(op_name), .is_stateful = true});
    const OpSignature& signature = unknown_signatures_.back();
    known = unknown_by_name_.emplace(signature.name, &signature).first;
  }
  Operation& draft = Draft(Op::kUnknown, *known->second, std::move(attrs));
  draft.num_inputs_ = num_inputs;
  draft.types_.assign(num_inputs + num_outputs, DataType::kUnknown);
  return *KeepOrShareDraft().value();
}

}  // namespace graft
