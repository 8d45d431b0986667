#include "passes/inline/state_use.h"

#include "graft/ir/calls.h"

namespace graft::inlining {

StateUse StateUseOf(const Node& node) {
  if (!HasState(node) || IsV1ControlFlow(node.op())) return StateUse::kNone;
  switch (node.op()) {
    case Op::kArg:
    case Op::kRetval:
    case Op::kRefIdentity:
    case Op::kHashTableV2:
    case Op::kMutableHashTableV2:
    case Op::kVarHandleOp:
    case Op::kVariable:
    case Op::kVariableV2:
      return StateUse::kNone;
    case Op::kLookupTableFindV2:
    case Op::kLookupTableSizeV2:
    case Op::kRandomStandardNormal:
    case Op::kRandomUniform:
    case Op::kRandomUniformInt:
    case Op::kReadVariableOp:
    case Op::kResourceGather:
    case Op::kResourceGatherNd:
    case Op::kTruncatedNormal:
    case Op::kVariableShape:
    case Op::kVarIsInitializedOp:
      return StateUse::kReads;
    default:
      return StateUse::kWrites;
  }
}

}  // namespace graft::inlining
