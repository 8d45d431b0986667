// The vocabulary that shape functions are written in. docs/shape-functions.md is the guide.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "graft/ir/node.h"
#include "graft/ir/shape_spec.h"
#include "graft/ops/dims.h"
#include "graft/support/text.h"

namespace graft {
namespace internal {
struct Facts;
struct NodeInference;
}  // namespace internal

// One node, as its shape function sees it.
//
// The first failure sticks and is reported with the node and its input shapes. Later calls return
// harmless values and no index is out of bounds, so a shape function needs no error handling:
//
//   void MatMul(ShapeContext& c) {
//     const Dims a = c.Input(0, /*rank=*/2), b = c.Input(1, /*rank=*/2);
//     c.Unify(a[1], b[0]);
//     c.SetOutput(0, {a[0], b[1]});
//   }
//
// An output that is not set has unknown rank, and each blank in one becomes a new symbol.
class ShapeContext {
 public:
  ShapeContext(const Node& node, internal::NodeInference& inference, const std::string& error)
      : node_(node), inference_(inference), error_(error) {}

  const Node& node() const { return node_; }
  const AttrValue& attr(std::string_view name) const { return node_.attr(name); }
  int num_inputs() const { return node_.num_inputs(); }
  int num_outputs() const { return node_.num_outputs(); }
  int graph_version() const;

  // The shapes of inputs. A negative index counts from the last.

  Dims Input(int index) { return InputShape(index); }
  Shape InputShape(int index);  // The same, without a copy.
  // Always has this rank, even after a failure, if it is from 0 to kMaxRank.
  Dims Input(int index, int rank);
  Dims InputAtLeast(int index, int rank);
  Dims InputAtMost(int index, int rank);
  // The shape of the variable that a resource input stands for; of any other input, its own.
  Dims Variable(int index);
  // Has no tensors if nothing is known.
  const Handle& InputHandle(int index) const;

  // The values of inputs.

  // The row-major elements of an integer or bool input: constants, symbolic or blank. Its "rank",
  // their number, is unknown if the input's shape is, or if there are thousands.
  Dims InputValues(int index);
  // The same for an input that must be a vector, or must have one element.
  Dims InputVector(int index);
  Dim InputValue(int index);
  // Null unless they are constants.
  std::optional<int64_t> InputInt(int index) { return InputValue(index).constant(); }
  std::optional<Sizes> InputInts(int index) { return InputValues(index).constants(); }
  // For an op that refuses negative values when it runs: one element, or a vector that spells a
  // shape. Where a negative value has a meaning, such as "the rest", use InputValues().
  Dim InputAsSize(int index) { return AsSize(InputValue(index)); }
  Dims InputAsShape(int index);
  // A shape in which -1 leaves a size open, or as a scalar the rank. What may be -1 is blank.
  Dims InputAsPartialShape(int index);
  // A constant of any type, computed if need be. Null if unknown. It may be huge: see Tensor.
  const Tensor* InputTensor(int index);

  // Unknown sizes are blank, whatever their names.
  Dims FromSpec(const ShapeSpec& spec);
  Dims ShapeAttr(std::string_view name) { return FromSpec(attr(name).shape()); }

  // Requirements. State only what the kernel enforces in every run, since the rest of the graph
  // learns from it. Each fails if it provably cannot hold, and returns the best description.

  Dim Unify(Dim a, Dim b) { return a == b || b.is_blank() ? a : a.is_blank() ? b : Equate(a, b); }
  Dims Unify(const Dims& a, const Dims& b);
  Dims WithRank(const Dims& shape, int rank);
  Dims WithRankAtLeast(const Dims& shape, int rank);
  Dim Broadcast(Dim a, Dim b);
  Dims Broadcast(const Dims& a, const Dims& b);
  Dim DivideExactly(Dim dividend, Dim divisor);
  Dim AsSize(Dim value);  // It is not negative.
  // `axis`, which must be in [-rank, rank), counted from the front; 0 after a failure. If the rank
  // is unknown (negative) there is nothing to index, and the result is 0 too.
  int Axis(int64_t axis, int rank);

  // Checks the inputs and sets the outputs as a pattern says: "[m, k], [k, n] -> [m, n]".
  // See ShapeRule for the syntax.
  void Match(std::string_view pattern);

  // The parts of a message are as for Cat(). Require() returns its condition.
  template <typename... Parts>
  [[gnu::cold, gnu::noinline]] void Fail(const Parts&... parts) {
    if (ok()) SetError(Cat(parts...));
  }
  template <typename... Parts>
  bool Require(bool condition, const Parts&... parts) {
    if (!condition) Fail(parts...);
    return condition;
  }
  bool ok() const { return error_.empty(); }

  // Outputs. A port that the node lacks is ignored.

  // A new symbol, for a size that depends on the data and appears more than once.
  Dim NewSize();
  // Fails on a negative size. A shape of unknown rank says nothing here; see CopyShape().
  void SetOutput(int port, const Dims& shape);
  void SetAllOutputs(const Dims& shape);
  Dims OutputShape(int port) const;  // As it was set.
  // The output has the input's shape, even if its rank is unknown.
  void CopyShape(int index, int port);
  // The output is the input: it has its shape, value and handle.
  void Forward(int index, int port);
  // The elements of a small integer output, after its shape has been set.
  void SetOutputValues(int port, const Dims& values);
  // Also makes the output a scalar.
  void SetHandle(int port, const Handle& handle);
  Shape Intern(const Dims& shape);  // For a Handle.

  internal::NodeInference& inference() { return inference_; }

 private:
  const internal::Facts& InputFacts(int index) const;
  Shape Current(Shape shape);
  Dims UntrackedValues(int index);
  internal::Facts* OutputFacts(int port) const;
  void SetError(std::string message);
  bool MayLearn();
  Dim Equate(Dim a, Dim b);

  const Node& node_;
  internal::NodeInference& inference_;
  const std::string& error_;
};

}  // namespace graft
