// The members of ShapeContext that read inputs and write outputs.
#include <algorithm>

#include "graft/ir/limits.h"
#include "graft/ops/shape_context.h"
#include "ops/shape_functions/context/node_inference.h"

namespace graft {
namespace {

using internal::Facts;
using internal::HasIntegerElements;
using internal::SymbolKind;

// Enough for the sizes of the widest SplitV.
constexpr int64_t kMaxInputValues = 4096;

Dim ElementOf(const Tensor& tensor, int64_t index) {
  return tensor.dtype() == DataType::kInt32 ? tensor.Get<int32_t>(index) : tensor.GetInteger(index);
}

Dims ElementsOf(const Tensor& tensor) {
  Dims elements = Dims::Scalar();
  for (int64_t i = 0; i < tensor.num_elements(); ++i) elements.Append(ElementOf(tensor, i));
  return elements;
}

}  // namespace

void internal::DescribeTensor(const Tensor& tensor, SymbolPool& pool, Facts& facts) {
  facts = {.shape = SymbolPool::Scalar(), .tensor = &tensor};
  if (tensor.rank() > 0) {
    facts.shape =
        tensor.rank() == 1 ? pool.InternOne(tensor.size(0)) : pool.Intern(Dims::Of(tensor.sizes()));
  }
  if (HasIntegerElements(tensor.dtype()) && tensor.num_elements() <= kMaxTrackedElements) {
    facts.elements = tensor.num_elements() == 1 ? pool.InternOne(ElementOf(tensor, 0))
                                                : pool.Intern(ElementsOf(tensor));
  }
}

Dims internal::DeclaredShape(ShapeContext& c, const ShapeSpec& spec) {
  Dims shape = c.FromSpec(spec);
  if (!c.node().graph().function_name().empty()) return shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const std::string& name = spec.dims()[axis].name;
    if (shape[axis].is_blank() && !name.empty()) {
      shape.Set(axis, c.inference().pool.NamedSize(name, {&c.node()}));
    }
  }
  return shape;
}

int ShapeContext::graph_version() const { return inference_.graph_version; }

void ShapeContext::SetError(std::string message) {
  inference_.error = message.empty() ? "invalid operands" : std::move(message);
}

[[gnu::always_inline]] inline const Facts& ShapeContext::InputFacts(int index) const {
  if (index < 0) index += num_inputs();
  if (static_cast<size_t>(index) >= node_.input_edges().size()) return internal::kNoFacts;
  return inference_.table[node_.input_edges()[index]];
}

Facts* ShapeContext::OutputFacts(int port) const {
  return port >= 0 && port < num_outputs() ? &inference_.outputs[port] : nullptr;
}

// A ref may be reassigned, so each reader names its sizes anew.
[[gnu::noinline]] Shape ShapeContext::Current(Shape shape) {
  shape = inference_.pool.Resolve(shape);
  if (!shape.list().has_blanks) return shape;
  return inference_.pool.NameBlanks(shape, SymbolKind::kSize, {&node_});
}

Shape ShapeContext::InputShape(int index) {
  const Shape shape = InputFacts(index).shape;
  return shape.is_static() ? shape : Current(shape);
}

Dims ShapeContext::Input(int index, int rank) {
  const Shape shape = InputShape(index);
  return shape.rank() == rank ? shape : WithRank(shape, rank);
}

Dims ShapeContext::InputAtLeast(int index, int rank) {
  const Shape shape = InputShape(index);
  return shape.rank() >= rank ? shape : WithRankAtLeast(shape, rank);
}

Dims ShapeContext::InputAtMost(int index, int rank) {
  const Shape shape = InputShape(index);
  Require(shape.rank() <= rank, "shape ", shape, " must have a rank of at most ", rank);
  return shape;
}

Dims ShapeContext::Variable(int index) {
  if (index < 0) index += num_inputs();
  if (index < 0 || index >= num_inputs() || node_.input_type(index) != DataType::kResource) {
    return Input(index);
  }
  const Handle& handle = InputHandle(index);
  if (handle.tensors.size() != 1 || !handle.tensors[0].shape.has_rank()) return {};
  return Current(handle.tensors[0].shape);
}

const Handle& ShapeContext::InputHandle(int index) const {
  const Handle* handle = InputFacts(index).handle;
  return handle != nullptr ? *handle : inference_.pool.empty_handle();
}

Dims ShapeContext::InputValues(int index) {
  const Facts& facts = InputFacts(index);
  return facts.has_elements() ? inference_.pool.Resolve(facts.elements) : UntrackedValues(index);
}

[[gnu::noinline]] Dims ShapeContext::UntrackedValues(int index) {
  const int64_t count =
      inference_.pool.Resolve(InputFacts(index).shape).num_elements().value_or(-1);
  if (count < 0 || count > kMaxInputValues) return {};
  const Tensor* tensor = InputTensor(index);
  if (tensor != nullptr && HasIntegerElements(tensor->dtype())) return ElementsOf(*tensor);
  Dims blanks = Dims::Scalar();
  for (int64_t i = 0; i < count; ++i) blanks.Append(Dim());
  return blanks;
}

Dim ShapeContext::InputValue(int index) {
  const Facts& facts = InputFacts(index);
  if (facts.elements.rank() == 1) return inference_.pool.Resolve(facts.elements[0]);
  const Dims shape = Input(index);
  Require(std::ranges::all_of(shape, [](Dim dim) { return dim.value_or(1) == 1; }),
          "an operand of shape ", shape, " must have one element");
  return {};
}

Dims ShapeContext::InputVector(int index) {
  const Dim length = Input(index, 1)[0];
  if (index < 0) index += num_inputs();
  if (length.is_constant() || index < 0 || index >= num_inputs()) return InputValues(index);
  // A Pack that gives a vector has packed scalars, even if nothing else says so.
  const Node& producer = inference_.surroundings.Producer(node_.input(index));
  return producer.op() == Op::kPack ? Dims::OfRank(producer.num_inputs()) : Dims();
}

Dims ShapeContext::InputAsShape(int index) {
  Dims shape = InputVector(index);
  if (!Require(shape.rank() <= kMaxRank, "a rank of ", shape.rank(), " is too high")) return {};
  // TensorFlow's inference lets a -1 pass, so a graph may hold one in a node that never runs.
  for (int i = 0; i < shape.rank(); ++i) shape.Set(i, shape[i] == -1 ? Dim() : AsSize(shape[i]));
  return shape;
}

Dims ShapeContext::InputAsPartialShape(int index) {
  const int rank = InputAtMost(index, 1).rank();
  Dims shape = InputValues(index);
  if (rank == 0) Require(shape[0].value_or(-1) == -1, "a scalar shape must be -1, not ", shape[0]);
  if (rank != 1 || shape.rank() > kMaxRank) return {};
  for (int i = 0; i < shape.rank(); ++i) {
    Require(shape[i].value_or(0) >= -1, "size ", shape[i], " must be at least -1");
    if (!ProvablyAtLeast(shape[i], 0)) shape.Set(i, Dim());
  }
  return shape;
}

const Tensor* ShapeContext::InputTensor(int index) {
  if (index < 0) index += num_inputs();
  if (index < 0 || index >= num_inputs()) return nullptr;
  return inference_.surroundings.Evaluate(node_.input(index));
}

Dims ShapeContext::FromSpec(const ShapeSpec& spec) {
  if (!spec.has_rank()) return {};
  Dims shape = Dims::Scalar();
  for (const DimSpec& dim : spec.dims()) {
    Require(dim.size >= -1, "size ", dim.size, " must be at least -1");
    shape.Append(dim.size >= 0 ? dim.size : Dim());
  }
  return shape;
}

Dim ShapeContext::NewSize() { return inference_.pool.NewSymbol(SymbolKind::kSize, {&node_}); }

Shape ShapeContext::Intern(const Dims& shape) { return inference_.pool.Intern(shape); }

void ShapeContext::SetOutput(int port, const Dims& shape) {
  Facts* output = OutputFacts(port);
  if (output == nullptr) return;
  output->elements = {};
  if (shape.rank() > 1 || shape[0].is_symbolic()) {
    output->shape = InputFacts(0).shape;
    if (std::ranges::equal(output->shape.dims(), shape.stored())) return;
  }
  Require(shape.rank() <= kMaxRank, "a rank of ", shape.rank(), " is too high");
  for (const Dim dim : shape) {
    if (dim.value_or(-1) < 0) AsSize(dim);
  }
  output->shape = inference_.pool.Intern(shape);
}

void ShapeContext::SetAllOutputs(const Dims& shape) {
  SetOutput(0, shape);
  for (int port = 1; port < num_outputs(); ++port) {
    inference_.outputs[port].shape = inference_.outputs[0].shape;
  }
}

Dims ShapeContext::OutputShape(int port) const {
  const Facts* output = OutputFacts(port);
  return output != nullptr ? output->shape : Shape();
}

void ShapeContext::CopyShape(int index, int port) {
  if (Facts* output = OutputFacts(port)) output->shape = InputFacts(index).shape;
}

void ShapeContext::Forward(int index, int port) {
  if (Facts* output = OutputFacts(port)) *output = InputFacts(index);
}

void ShapeContext::SetOutputValues(int port, const Dims& values) {
  Facts* output = OutputFacts(port);
  if (output != nullptr && values.rank() <= internal::kMaxTrackedElements &&
      output->shape.num_elements() == values.rank() &&
      HasIntegerElements(node_.output(port).dtype())) {
    output->elements = Intern(values);
  }
}

void ShapeContext::SetHandle(int port, const Handle& handle) {
  if (Facts* output = OutputFacts(port)) {
    *output = {.shape = internal::SymbolPool::Scalar(),
               .handle = handle.tensors.empty() ? nullptr : inference_.pool.Intern(handle)};
  }
}

}  // namespace graft
