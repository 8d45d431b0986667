// Queues and optionals, which hold tuples of tensors.
#include "ops/shape_functions/common.h"
#include "ops/shape_functions/containers.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

void NewQueue(ShapeContext& c) {
  const std::span<const DataType> dtypes = c.attr("component_types").types();
  const std::span<const ShapeSpec> shapes = c.attr("shapes").shapes();
  Handle queue;
  if (shapes.size() == dtypes.size()) {
    if (c.node().op() == Op::kPriorityQueue || c.node().op() == Op::kPriorityQueueV2) {
      queue.tensors.push_back({DataType::kInt64, c.Intern(Dims::Scalar())});
    }
    for (size_t i = 0; i < shapes.size(); ++i) {
      queue.tensors.push_back({dtypes[i], c.Intern(c.FromSpec(shapes[i]))});
    }
  }
  c.SetHandle(0, queue);
  if (c.node().output().is_ref()) c.SetOutput(0, {2});  // The older ops name it by two strings.
}

// What the first input holds for one of the outputs.
Dims Component(ShapeContext& c, int port) {
  const Handle& tuple = c.InputHandle(0);
  return std::ssize(tuple.tensors) == c.num_outputs() ? tuple.tensors[port].shape : Shape();
}

void DequeueAfter(ShapeContext& c, const Dims& batch) {
  for (int port = 0; port < c.num_outputs(); ++port) {
    c.SetOutput(port, Concat(batch, Component(c, port)));
  }
}

void DequeueOne(ShapeContext& c) { DequeueAfter(c, Dims::Scalar()); }
void DequeueMany(ShapeContext& c) { DequeueAfter(c, {c.InputAsSize(1)}); }
void DequeueUpTo(ShapeContext& c) { DequeueAfter(c, {c.NewSize()}); }

void OptionalFromValue(ShapeContext& c) {
  Handle optional;
  for (int i = 0; i < c.num_inputs(); ++i) {
    optional.tensors.push_back({c.node().input_type(i), c.Intern(c.Input(i))});
  }
  c.SetHandle(0, optional);
}

void OptionalValue(ShapeContext& c) {
  SetDeclaredOutputs(c, "output_shapes");
  for (int port = 0; port < c.num_outputs(); ++port) {
    c.SetOutput(port, Overlay(c, Component(c, port), c.OutputShape(port)));
  }
}

constexpr ShapeRow kQueueRows[] = {
    {{Op::kFIFOQueue, Op::kFIFOQueueV2, Op::kPaddingFIFOQueue, Op::kPaddingFIFOQueueV2,
      Op::kPriorityQueue, Op::kPriorityQueueV2, Op::kRandomShuffleQueue, Op::kRandomShuffleQueueV2},
     NewQueue},
    {{Op::kFakeQueue}, "-> [2]"},
    {{Op::kQueueDequeue, Op::kQueueDequeueV2}, DequeueOne},
    {{Op::kQueueDequeueMany, Op::kQueueDequeueManyV2}, DequeueMany},
    {{Op::kQueueDequeueUpTo, Op::kQueueDequeueUpToV2}, DequeueUpTo},
    {{Op::kOptionalFromValue}, OptionalFromValue},
    {{Op::kOptionalGetValue}, OptionalValue},
    {{Op::kQueueSize, Op::kQueueSizeV2, Op::kQueueIsClosed, Op::kQueueIsClosedV2, Op::kOptionalNone,
      Op::kOptionalHasValue, Op::kIteratorGetNextAsOptional},
     ScalarOutputs},
};

}  // namespace

ShapeFamily QueueShapes() { return kQueueRows; }

}  // namespace graft::shape_functions
