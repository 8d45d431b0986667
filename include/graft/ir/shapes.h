// What shape inference found out about one graph. RefineShapes() makes one.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "graft/ir/node.h"
#include "graft/ir/shape.h"
#include "graft/ir/tensor.h"

namespace graft {
namespace internal {
class FactTable;
}  // namespace internal

// Immutable, so it may be read from several threads. Copies share their contents, which refer to
// the module's constants and so must not outlive it. It stays readable while the graph is edited:
// of a node that was added later, nothing is known. Queries take constant time unless they copy.
class Shapes {
 public:
  Shapes() = default;  // Knows nothing.
  explicit Shapes(std::shared_ptr<const internal::FactTable> table) : table_(std::move(table)) {}

  Shape shape(Output output) const;
  Shape operator[](Output output) const { return shape(output); }
  // Whether the two have the same shape in every run.
  bool ProvablyEqual(Output a, Output b) const;

  // The row-major elements of a small integer or bool tensor, as far as they are known: those of
  // Shape(x) may be [batch, 768]. Empty if none are tracked.
  std::span<const Dim> elements(Output output) const;
  // Its value, if inference learnt that: a Const, a small integer or bool tensor, or whatever a
  // shape depended on.
  std::optional<Tensor> constant(Output output) const;
  // What a variable, list, TensorArray, queue, iterator or optional holds. Empty if unknown.
  std::span<const HeldTensor> held(Output output) const;

  // The shapes inside the body of CalledFunctions(call)[index], as `call` runs it; for a loop they
  // hold on every turn. Its symbols are its own. Null if that body is missing, is never taken or
  // cannot run on these operands.
  std::optional<Shapes> Body(const Node& call, int index = 0) const;

  const internal::FactTable* table() const { return table_.get(); }

 private:
  std::shared_ptr<const internal::FactTable> table_;
};

}  // namespace graft
