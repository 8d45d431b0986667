// What a lowering rule sees of its node.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compile/lower/array.h"
#include "compile/lower/datum.h"
#include "compile/lower/obstacles.h"
#include "graft/ir/limits.h"
#include "graft/ir/node.h"
#include "graft/ops/evaluator.h"

namespace graft::compile::lowering {

// An integer as far as it is known at compile time: a run-time base, or none, plus an offset.
struct Affine {
  Value base = nullptr;
  int64_t offset = 0;
};

// Asking for an input that is not as asked records a failure and gives a harmless stand-in, so a
// rule reads straight through. The first failure outranks whatever the rule returns.
class Site {
 public:
  using Lookup = absl::FunctionRef<const Datum&(Output)>;

  // None of `inputs` is blocked. `lookup` gives what the node's ancestors stand for.
  Site(const Node& node, const Data& inputs, Builder& builder, Cells& cells, Lookup lookup)
      : node_(node), inputs_(inputs), builder_(builder), cells_(cells), lookup_(lookup) {}

  const Node& node() const { return node_; }
  Op op() const { return node_.op(); }
  const AttrValue& attr(std::string_view name) const { return node_.attr(name); }
  int num_inputs() const { return node_.num_inputs(); }
  DataType output_type(int port = 0) const { return node_.output(port).dtype(); }
  Cells& cells() { return cells_; }
  const absl::Status& status() const { return status_; }

  const Datum& datum(int input) const { return inputs_[input]; }
  // Null unless the input is known at compile time.
  const Tensor* constant(int input) const { return std::get_if<Tensor>(&inputs_[input]); }

  // What the variable or TensorArray in an input holds.
  Datum& Cell(int input);

  Array Input(int input) { return ToArray(inputs_[input]); }
  Array Input(int input, int rank) { return InputOfRank(input, rank, rank); }
  Array InputOfRank(int input, int lowest, int highest = kMaxRank);
  std::vector<Array> Inputs(int first, int end);
  Array ToArray(const Datum& tensor);
  Array Splat(DataType dtype, double element, const Sizes& sizes = {});

  // Inputs that must be known at compile time.
  std::vector<int64_t> Integers(int input);
  int64_t Integer(int input);
  Sizes SizesIn(int input);
  int64_t SizeIn(int input);
  // A matrix with a row of two sizes for each of `count` axes.
  std::vector<Padding> Paddings(int input, int count);
  // The axis that `axis` means among `rank`, where negative ones count from the end.
  int Axis(int64_t axis, int rank);

  // One element of a vector or scalar of integers. Two elements with one base differ by a constant.
  Affine Element(int input, int64_t index);
  Array ToArray(Affine integer);

  // What the evaluator gives if every run-time operand is all zeros: right in its sizes, and for an
  // op that reads only shapes, in its values.
  absl::StatusOr<Tensors> EvaluateOnZeros() const;

  void Fail(absl::Status status) { status_.Update(std::move(status)); }
  template <typename... Parts>
  bool Require(bool condition, const Parts&... complaint) {
    if (!condition) Fail(InvalidArgument(complaint...));
    return status_.ok();
  }

 private:
  const Node& node_;
  const Data& inputs_;
  Builder& builder_;
  Cells& cells_;
  Lookup lookup_;
  Datum no_cell_;
  absl::Status status_;
};

// "input 'shape'", by the name in the op's signature.
std::string InputName(const Node& node, int input);
absl::Status InputIsNotConstant(const Node& node, int input);
absl::Status UnsupportedType(DataType dtype);
absl::Status VariableHasNoValue();

}  // namespace graft::compile::lowering
