// The convenient way to add nodes.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "graft/ir/module.h"

namespace graft {

// The inputs of a new node, given as {x, y}, a vector or a span. Only for use as a parameter.
class Operands : public std::span<const Output> {
 public:
  Operands() = default;
  Operands(std::initializer_list<Output> inputs) : span(inputs) {}
  Operands(const std::vector<Output>& inputs) : span(inputs) {}
  Operands(std::span<const Output> inputs) : span(inputs) {}
};

// Works out type and length attributes from the inputs, and checks the inputs' types.
//
//   Builder builder(module.main());
//   Output x = builder.Placeholder("x", DataType::kFloat, {"batch", 4});
//   Output y = builder.Add("y", Op::kMatMul, {x, x}, {{"transpose_b", true}});
//   GRAFT_RETURN_IF_ERROR(builder.status());
//
// Each call returns output 0 of the new node; `.node` leads to the node and its other outputs.
// After the first error, calls add nothing and return a null Output, so one check at the end will
// do. A name that is taken gains a suffix.
class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph) {}

  // Inputs are flat: a list argument takes as many as the other arguments leave. Where an op has
  // lists of several lengths, give all but one of the attributes that decide them.
  Output Add(std::string_view name, Op builtin, Operands inputs = {}, AttrList attrs = {});
  // For custom ops and functions.
  Output Add(std::string_view name, std::string_view op_name, Operands inputs = {},
             AttrList attrs = {});

  Output Const(std::string_view name, Tensor value);
  Output Placeholder(std::string_view name, DataType dtype, ShapeSpec shape = {});
  Output Identity(std::string_view name, Output value) { return Add(name, Op::kIdentity, {value}); }
  // The boundary of a function body.
  Output Argument(std::string_view name, DataType dtype, int index);
  Output Result(std::string_view name, Output value, int index);

  const absl::Status& status() const { return status_; }

 private:
  template <typename OpKey>
  Output AddChecked(std::string_view name, OpKey op, const OpSignature& signature, Operands inputs,
                    AttrList attrs);

  Graph& graph_;
  absl::Status status_;
};

// Adds to `attrs` the type and length attributes that it lacks and that `input_types` decide.
// Inputs of unknown type decide no type. A Const's `dtype` is that of its value.
absl::Status InferAttrs(const OpSignature& signature, std::span<const DataType> input_types,
                        AttrList& attrs);

}  // namespace graft
