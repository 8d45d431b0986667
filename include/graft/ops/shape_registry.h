// Which shape function each op has.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "graft/ir/operation.h"
#include "graft/ops/shape_context.h"

namespace graft {

// A shape function as constant data: a plain function, or a pattern such as
//
//   "[b..., m, k], [b..., k, n] -> [b..., m, n]"
//
// A pattern has one shape for each argument of the op's signature, which applies to every member
// of a list. Arguments left off the end are not looked at, and surplus shapes are ignored. What
// has the same name is unified; a name that only outputs have is a new symbol that they share.
//
//   []  [n, 3, ?]   A scalar; a matrix stack with a named, a constant and any size.
//   [b..., n]       Any number of leading axes, named b; `...` leaves them unnamed. One a shape.
//   s  _            A whole shape named s, the same as [s...]; any shape.
//   &s  &[n, d...]  For an input: the shape of the variable, whether it is a resource or a ref.
//   [$k]            The value of the int attribute, or else the one-element input, called k.
//   $size  [b, $size..., c]   The shape attribute, or the shape that the input spells.
class ShapeRule {
 public:
  constexpr ShapeRule(void (*function)(ShapeContext&)) : function_(function) {}
  constexpr ShapeRule(const char* pattern) : pattern_(pattern) {}

  void operator()(ShapeContext& c) const {
    function_ != nullptr ? function_(c) : c.Match(pattern_);
  }
  const char* pattern() const { return pattern_; }  // Null for a function.

 private:
  void (*function_)(ShapeContext&) = nullptr;
  const char* pattern_ = nullptr;
};

// Null if the op has none. Calls, branches and loops are the refiner's own business.
const ShapeRule* BuiltinShapeRule(Op op);

// Fails, giving the column, if `pattern` is malformed.
absl::Status CheckShapePattern(std::string_view pattern);

using ShapeFunction = std::function<void(ShapeContext&)>;

// A user's shape functions, by op name. One for a built-in op replaces graft's. A value.
class ShapeRegistry {
 public:
  // Both fail if the op has been added already.
  absl::Status Add(std::string_view op_name, ShapeFunction function);
  absl::Status Add(std::string_view op_name, std::string_view pattern);

  // Null if none was added.
  const ShapeFunction* Find(std::string_view op_name) const;
  bool empty() const { return functions_.empty(); }

 private:
  std::map<std::string, ShapeFunction, std::less<>> functions_;
};

}  // namespace graft
