// Makes, shares and owns the Operations of one module.
#pragma once

#include <deque>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "graft/ir/operation.h"
#include "support/strings.h"

namespace graft {

class OperationPool {
 public:
  // `signature` must outlive the pool.
  absl::StatusOr<const Operation*> Make(Op op, const OpSignature& signature, AttrList attrs);
  const Operation& MakeUnknown(std::string_view op_name, AttrList attrs, int num_inputs,
                               int num_outputs);

 private:
  // Keeps its hash, so that growing the set reads no attributes.
  struct Shared {
    bool operator==(const Shared& other) const;

    size_t hash;
    const Operation* operation;
  };
  struct Hash {
    size_t operator()(const Shared& shared) const { return shared.hash; }
  };

  Operation& Draft(Op op, const OpSignature& signature, AttrList attrs);
  absl::StatusOr<const Operation*> KeepOrShareDraft();

  std::deque<Operation> operations_;
  absl::flat_hash_set<Shared, Hash> shared_;
  std::deque<OpSignature> unknown_signatures_;
  TextMap<const OpSignature*> unknown_by_name_;
};

}  // namespace graft
