#include "graft/ir/shapes.h"

#include <algorithm>

#include "ir/fact_table.h"

namespace graft {
namespace internal {

std::optional<Tensor> ToTensor(const Facts& facts, DataType dtype) {
  if (facts.tensor != nullptr) return *facts.tensor;
  const std::optional<Sizes> sizes = facts.shape.sizes();
  const std::optional<Sizes> values = facts.elements.sizes();
  if (!sizes || !values) return std::nullopt;
  if (dtype != DataType::kBool) return Tensor::OfIntegers(dtype, *sizes, *values);
  return Tensor::OfIntegers(DataType::kUInt8, *sizes, *values).Reinterpreted(dtype);
}

FactTable::FactTable(const Graph& graph) : graph_(&graph), slots_(graph.id_limit()) {
  facts_.reserve(graph.num_nodes() + (graph.num_nodes() / 2));
}

std::span<Facts> FactTable::Clear(Slot& slot) {
  const std::span<Facts> outputs(facts_.data() + slot.first, slot.count);
  std::ranges::fill(outputs, Facts());
  slot.is_deferred = false;
  return outputs;
}

// A slot says where its facts are, so it is fetched earlier than they are.
void FactTable::PrefetchAfter(NodeId id) const {
  constexpr NodeId kLead = 8;
  const auto inputs_of = [this](NodeId later) {
    const Node* node = later < graph_->id_limit() ? graph_->node(later) : nullptr;
    return node != nullptr ? node->input_edges() : std::span<const Edge>();
  };
  for (const Edge& edge : inputs_of(id + (2 * kLead)))
    __builtin_prefetch(&slots_[edge.producer_id()]);
  for (const Edge& edge : inputs_of(id + kLead)) __builtin_prefetch(&(*this)[edge]);
}

void FactTable::Grow() {
  constexpr size_t kStep = 64;  // Few enough to be still in the cache when they are filled in.
  slots_.resize(graph_->id_limit());
  if (num_facts_ <= facts_.size()) return;
  facts_.resize(std::max<size_t>(num_facts_, std::min(facts_.size() + kStep, facts_.capacity())));
}

std::span<const FactTable::Callee> FactTable::callees(const Node& node) const {
  const auto found = callees_.find(node.id());
  return found != callees_.end() ? std::span(found->second) : std::span<const Callee>();
}

}  // namespace internal

namespace {

bool Describes(const internal::FactTable* table, const Node* node) {
  return table != nullptr && node != nullptr && &node->graph() == &table->graph();
}

const internal::Facts& FactsOf(const Shapes& shapes, Output output) {
  return Describes(shapes.table(), output.node) ? (*shapes.table())[output] : internal::kNoFacts;
}

}  // namespace

Shape Shapes::shape(Output output) const { return FactsOf(*this, output).shape; }

bool Shapes::ProvablyEqual(Output a, Output b) const {
  return a == b || graft::ProvablyEqual(shape(a), shape(b));
}

std::span<const Dim> Shapes::elements(Output output) const {
  return FactsOf(*this, output).elements.dims();
}

std::optional<Tensor> Shapes::constant(Output output) const {
  return internal::ToTensor(FactsOf(*this, output), output.dtype());
}

std::span<const HeldTensor> Shapes::held(Output output) const {
  const Handle* handle = FactsOf(*this, output).handle;
  if (handle == nullptr) return {};
  return {handle->tensors.data(), handle->tensors.size()};
}

std::optional<Shapes> Shapes::Body(const Node& call, int index) const {
  if (!Describes(table(), &call)) return std::nullopt;
  const auto callees = table_->callees(call);
  if (index < 0 || index >= std::ssize(callees) || callees[index].body == nullptr) {
    return std::nullopt;
  }
  return Shapes(std::shared_ptr<const internal::FactTable>(table_, callees[index].body));
}

}  // namespace graft
