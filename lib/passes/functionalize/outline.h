// Copies the nodes of one loop or conditional into functions, and makes the node that runs them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "passes/functionalize/convert.h"
#include "passes/functionalize/nesting.h"

namespace graft::functionalize {

// What one function holds.
struct Region {
  // A value of the graph, or else an op without inputs that the function runs to get one.
  struct Result {
    Output value;
    const Operation* literal = nullptr;
  };

  std::string role;  // "then", "body".
  std::vector<const Node*> nodes = {};
  std::vector<Result> results = {};
  std::vector<const Node*> awaited = {};  // Among `nodes`: they become control results.
};

// All functions of a construct take the same operands, so first Capture() every region, then
// OrderOperands(), then Outline() each, and last AddNode().
class Outliner {
 public:
  struct Operand {
    Output inside;  // What the construct's nodes read.
    Output outside;
    DataType type;
  };

  Outliner(Conversion& conversion, Construct construct, std::string name);

  void AddOperand(Output inside, Output outside);
  // Adds operands for what the region reads from outside, and notes what it waits for there.
  void Capture(const Region& region);
  // The new node will wait for these, unless they lie inside the construct.
  void WaitFor(const Node& node);
  void WaitFor(Output value);

  void OrderOperands();  // Resources last.
  std::span<const Operand> operands() const { return operands_; }
  int IndexOf(Output inside) const { return indices_.at(SkipEntrances(inside)); }
  std::vector<DataType> OperandTypes() const;

  absl::StatusOr<FunctionRef> Outline(const Region& region);
  // Its inputs are `selector`, if there is one, and the operands. It takes the device of `model`.
  absl::StatusOr<const Node*> AddNode(Op op, AttrList attrs, Output selector, const Node& model);

  // The value that enters the construct as `value`, or `value` itself.
  Output SkipEntrances(Output value) const;

 private:
  class FunctionBuilder;

  bool IsInside(const Node& node) const;
  // Control edges from these are left out: being in the function has the same effect.
  bool IsPivot(const Node& node) const { return nesting_.IsPivot(node, construct_); }
  void CaptureValue(Output value);

  Graph& graph_;
  Nesting& nesting_;
  NodeMap<const Node*>& copies_;
  bool is_rehearsal_;
  Construct construct_;
  std::string name_;
  std::vector<Operand> operands_;
  absl::flat_hash_map<Output, int> indices_;
  std::vector<const Node*> waits_;
  bool has_effects_ = false;
  bool has_control_result_ = false;
};

// The type of a value. For an unknown op's output, that which a reader expects.
DataType KnownType(Output value);

}  // namespace graft::functionalize
