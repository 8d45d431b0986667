// Makes, shares and owns the Operations of one module.
#pragma once

#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "graft/ir/operation.h"
#include "support/arena.h"
#include "support/strings.h"

namespace graft {

class OperationPool {
 public:
  explicit OperationPool(Arena& arena);

  // `signature` must outlive the pool.
  absl::StatusOr<const Operation*> Make(Op op, const OpSignature& signature, AttrList&& attrs);
  const Operation& MakeUnknown(std::string_view op_name, AttrList&& attrs, int num_inputs,
                               int num_outputs);
  const Operation& MakeBoundary(Op op, DataType type, int index);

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

  Operation& Draft(Op op, const OpSignature& signature, AttrList&& attrs);
  absl::StatusOr<const Operation*> KeepOrShareDraft();

  Arena& arena_;
  std::vector<DataType> draft_types_;
  std::deque<Operation> operations_;
  absl::flat_hash_set<Shared, Hash> shared_;
  absl::flat_hash_map<uint64_t, const Operation*> boundaries_;
  TextMap<std::unique_ptr<const OpSignature>> unknown_signatures_;
};

}  // namespace graft
