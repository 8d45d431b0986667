// Ops that copy, send and watch tensors, or call out of the graph.

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

void PassOn(ShapeContext& c) { c.Forward(0, 0); }

void HostConst(ShapeContext& c) { c.SetOutput(0, Dims::Of(c.attr("value").tensor().sizes())); }

void DequeueTuple(ShapeContext& c) { SetDeclaredOutputs(c, "shapes"); }

constexpr ShapeRow kRuntimeRows[] = {
    {{Op::kCopy, Op::kCopyHost, Op::kDebugGradientIdentity, Op::kDebugGradientRefIdentity,
      Op::kDebugIdentity, Op::kDebugIdentityV2, Op::kDebugIdentityV3, Op::kInternalEagerConst,
      Op::kPrint},
     PassOn},
    {{Op::kHostConst}, HostConst},
    {{Op::kDeviceIndex, Op::kGetSessionHandle, Op::kGetSessionHandleV2, Op::kMutexLock,
      Op::kMutexV2, Op::kTimestamp},
     ScalarOutputs},
    {{Op::kCollectiveBcastRecv, Op::kFakeParam, Op::kImmutableConst, Op::kInfeedDequeue,
      Op::kOutfeedDequeue, Op::kOutfeedDequeueV2},
     "_ -> $shape"},
    {{Op::kInfeedDequeueTuple, Op::kOutfeedDequeueTuple, Op::kOutfeedDequeueTupleV2}, DequeueTuple},
    {{Op::kCollectiveBcastSend, Op::kCollectiveBcastSendV2, Op::kCollectivePermute,
      Op::kCollectiveReduce, Op::kCollectiveReduceV2, Op::kCollectiveReduceV3, Op::kCrossReplicaSum,
      Op::kNcclAllReduce, Op::kNcclBroadcast, Op::kNcclReduce},
     Unchanged},
    {{Op::kEagerPyFunc, Op::kGetSessionTensor, Op::kInternalHostRecv, Op::kInternalRecv,
      Op::kPyFunc, Op::kPyFuncStateless, Op::kRecv},
     UnknownOutputs},
};

}  // namespace

ShapeFamily RuntimeShapes() { return kRuntimeRows; }

}  // namespace graft::shape_functions
