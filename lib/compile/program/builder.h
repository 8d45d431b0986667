// Builds a Program.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "compile/program/program.h"

namespace graft::compile {

using Axes = std::vector<int>;  // Each in [0, rank).

struct Padding {
  int64_t low = 0;  // Negative padding crops.
  int64_t high = 0;
  int64_t interior = 0;  // Between neighbouring elements.
};

// Operands that do not fit a primitive are no crash: the call returns a stand-in, and status() and
// Finish() report the first such mistake. Values may have no elements.
//
// Rearranging elements costs nothing by itself: it becomes the strides with which a user reads
// them. Elementwise chains are fused. What a loop does not vary is placed before the loop.
class Builder {
 public:
  Builder();

  const absl::Status& status() const { return status_; }
  absl::Status TakeStatus() { return std::exchange(status_, absl::OkStatus()); }
  absl::StatusOr<Program> Finish(Values results, std::vector<Update> updates = {}) &&;

  // Sources. Arguments are numbered in the order of the calls.
  Value Argument(DataType dtype, const Sizes& sizes);
  Value Constant(const Tensor& tensor);  // Copies of one tensor are one constant.
  Value Splat(DataType dtype, double value, const Sizes& sizes = {});
  Value Iota(DataType dtype, int64_t count);  // [0, 1, ..., count - 1]

  // Elementwise. Operands have one type, and broadcast as in NumPy.
  Value Unary(Opcode opcode, Value x);
  Value Binary(Opcode opcode, Value x, Value y);
  Value Select(Value condition, Value if_true, Value if_false);
  Value Convert(Value x, DataType dtype);  // Floats truncate, saturating; bool means nonzero.
  Value Bitcast(Value x, DataType dtype);  // Between float and int32.

  // Data movement.
  Value Reshape(Value x, const Sizes& sizes);
  Value Broadcast(Value x, const Sizes& sizes);  // As in NumPy.
  Value Transpose(Value x, const Axes& permutation);
  // `sizes` elements from `starts`, `steps` apart (1 if left out; they may be negative).
  Value Slice(Value x, const Sizes& starts, const Sizes& sizes, const Sizes& steps = {});
  Value Reverse(Value x, const Axes& axes);
  Value Pad(Value x, Value scalar, const std::vector<Padding>& padding);
  Value Concat(const Values& parts, int axis);
  // Every place of a window with one entry for each axis of x, padded with `scalar`. The result
  // has twice the rank: [places..., window sizes...].
  Value Windows(Value x, Value scalar, const Window& window);
  // Element p of the result is element layout.At(p) of x.
  Value View(Value x, const Sizes& sizes, const Layout& layout);

  // Indexing at run time, with int32 or int64 indices. One outside [0, x->sizes[axis]) makes the
  // function return kBadIndex. A scalar index reads or writes one item of a list.
  //
  // The result has the sizes of x, with those of `indices` in the place of `axis`.
  Value Gather(Value x, Value indices, int axis = 0);
  // x with `updates`, sized as Gather's result, written or combined in order. It works in place
  // where nothing reads x later.
  Value Scatter(Value x, Value indices, Value updates, int axis = 0,
                std::optional<Opcode> combiner = std::nullopt);

  // Reductions. A combiner is kAdd, kMul, kMin, kMax, kAnd or kOr. Reduced axes are dropped.
  Value Reduce(Opcode combiner, Value x, const Axes& axes);
  // Padding is the combiner's identity. The window has one entry for each axis of x.
  Value ReduceWindow(Opcode combiner, Value x, const Window& window);
  // The first place of the kMin or kMax along `axis`, as a `dtype`. NaNs are passed over.
  Value ArgReduce(Opcode combiner, Value x, int axis, DataType dtype);
  Value Scan(Opcode combiner, Value x, int axis);  // Inclusive, from the front.
  struct Ranking {
    Value values;
    Value indices;  // int32.
  };
  // The k largest along the last axis, descending; of equal ones, the first comes first.
  Ranking TopK(Value x, int64_t k);

  // [batch..., m, k] times [batch..., k, n], of any number type. Batch axes broadcast.
  Value MatMul(Value x, Value y);
  // Floats [batch, space..., channels] by a filter [space..., channels / groups, outputs]. The
  // window has one entry for each axis of space. Depthwise is one group for each channel.
  Value Convolution(Value x, Value filter, const Window& window);
  // The gradient of Convolution(input, filter, window) for an input of `sizes`, where x is the
  // gradient of its result.
  Value TransposedConvolution(Value x, Value filter, const Window& window, const Sizes& sizes);

  // Makes the function return kFailedCheck unless every element of `condition` holds.
  void Check(Value condition);

  // Starts a block inside the current one, and returns its parameters: one like each of `state`.
  // It may use values from outside; its own are not for use outside.
  Values OpenBlock(const Values& state, bool is_loop);
  // The caller sets the block's results, and gives it to Loop or Branch or drops it.
  Block CloseBlock();
  // Runs `body` on the state while `condition`, which gives one scalar bool, holds of it.
  Values Loop(const Values& initial, Block condition, Block body);
  // Runs the case that the scalar int32 `index` names, or the last if there is no such case.
  Values Branch(Value index, std::vector<Block> cases);

  // Adds an instruction as it is, unchecked. For passes.
  Value Add(Instruction instruction);

 private:
  struct Scope {
    Block block;
    bool is_loop = false;
  };

  // Records a mistake unless `condition`. False from the first mistake on.
  bool Require(bool condition, std::string_view complaint);
  bool RequireSizes(const Sizes& sizes);
  bool RequireAxes(Value x, const Axes& axes);
  bool RequireWindow(const Window& window, int rank);
  Value Parameter(Opcode opcode, DataType dtype, const Sizes& sizes);
  Value Elementwise(Opcode opcode, DataType dtype, Values operands);
  static Sizes BroadcastSizes(const Sizes& a, const Sizes& b);
  Sizes GatheredSizes(Value x, Value indices, int axis);
  Value Identity(Opcode combiner, DataType dtype);
  Values ResultsOf(Instruction instruction, const Values& like);

  Program program_;
  std::vector<Scope> scopes_;                          // The outermost first.
  absl::flat_hash_map<const void*, Value> constants_;  // By where their elements are.
  absl::Status status_;
};

}  // namespace graft::compile
