// Nodes and the edges between them. All are read-only here: every edit goes through Graph.
#pragma once

#include <cassert>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "graft/ir/intrusive_list.h"
#include "graft/ir/limits.h"
#include "graft/ir/operation.h"

namespace graft {

class Edge;
class Graph;
class Node;
class UseList;

// Dense within a graph, in the order of creation, and never reused.
using NodeId = uint32_t;

// One result of a node: what TensorFlow writes as "name:port". A small value.
struct Output {
  explicit operator bool() const { return node != nullptr; }
  bool operator==(const Output&) const = default;

  DataType dtype() const;  // Never a ref type.
  bool is_ref() const;
  // The edges that read it, oldest first. The current one may be rewired or erased in a loop.
  const UseList& uses() const;

  template <typename H>
  friend H AbslHashValue(H state, const Output& output) {
    return H::combine(std::move(state), output.node, output.port);
  }

  const Node* node = nullptr;
  int port = 0;
};

// A data edge: an input slot of its consumer, linked into the use-list of the output it reads.
class Edge {
 public:
  Output source() const { return {producer_, static_cast<int>(port_)}; }
  const Node& producer() const { return *producer_; }
  // The same as producer().id(), but it spares a walk over a large graph a cache miss.
  NodeId producer_id() const;
  const Node& consumer() const { return *consumer_; }
  int index() const { return static_cast<int>(index_); }  // Which input of the consumer this is.

 private:
  friend class Graph;
  friend class UseList;

  static constexpr NodeId kLargeId = (1 << 24) - 1;  // Stands for every id from there on.
  static_assert(kMaxOutputs <= 1 << 16 && kMaxInputs <= 1 << 24);

  Node* producer_ = nullptr;
  Node* consumer_ = nullptr;
  uint64_t port_ : 16 = 0;
  uint64_t index_ : 24 = 0;
  uint64_t producer_id_ : 24 = 0;
  internal::Link<Edge> use_;

  using List = internal::IntrusiveList<Edge, &Edge::use_>;
};

class UseList : public Edge::List {};

// The consumer waits for the producer, and no value passes.
class ControlEdge {
 public:
  const Node& producer() const { return *producer_; }
  const Node& consumer() const { return *consumer_; }

 private:
  friend class Graph;

  Node* producer_ = nullptr;
  Node* consumer_ = nullptr;
  internal::Link<ControlEdge> incoming_;
  internal::Link<ControlEdge> outgoing_;

 public:
  using IncomingList = internal::IntrusiveList<ControlEdge, &ControlEdge::incoming_>;
  using OutgoingList = internal::IntrusiveList<ControlEdge, &ControlEdge::outgoing_>;
};

// A node's address, and every view it returns, stay valid as long as its Module, even once erased.
class Node {
 public:
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  NodeId id() const { return id_; }
  std::string_view name() const { return name_; }
  const Graph& graph() const { return *graph_; }
  std::string_view device() const { return device_ != nullptr ? *device_ : std::string_view(); }

  Op op() const { return op_; }
  std::string_view op_name() const { return operation_->name(); }
  const Operation& operation() const { return *operation_; }
  const OpSignature& signature() const { return operation_->signature(); }
  const AttrList& attrs() const { return operation_->attrs(); }
  // The value that was set, else the default, else a value of kind kNone.
  const AttrValue& attr(std::string_view name) const { return operation_->attr(name); }

  int num_inputs() const { return num_inputs_; }
  Output input(int index) const { return input_edges()[index].source(); }
  std::span<const Edge> input_edges() const { return {inputs_, static_cast<size_t>(num_inputs_)}; }
  // What the op expects of an input; never a ref type.
  DataType input_type(int index) const { return WithoutRef(operation_->input_types()[index]); }

  int num_outputs() const { return num_outputs_; }
  Output output(int port = 0) const { return {this, port}; }
  bool has_data_uses() const;

  // Oldest first. The current edge may be removed in a loop.
  const ControlEdge::IncomingList& control_inputs() const { return control_inputs_; }
  const ControlEdge::OutgoingList& control_outputs() const { return control_outputs_; }
  bool has_control_edges() const { return !control_inputs_.empty() || !control_outputs_.empty(); }

  // If false, every node that this one reads or waits for has a lower id. It stays true once an
  // edit has made it so.
  bool may_follow_higher_id() const { return may_follow_higher_id_; }

  // Known outside the graph by its name, as a fetch or an init op is: passes keep it and its name.
  bool is_pinned() const { return is_pinned_; }
  // Must run whenever its function does, even if nothing reads it.
  bool is_control_result() const { return is_control_result_; }
  bool is_erased() const { return is_erased_; }

  // Encoded NodeDef fields that graft carries but does not read, such as debug information.
  std::string_view extra_fields() const {
    return extra_fields_ != nullptr ? *extra_fields_ : std::string_view();
  }

 private:
  friend class Graph;
  friend struct Output;
  Node(const Graph& graph, NodeId id, const Operation& operation)
      : operation_(&operation), id_(id), op_(operation.op()), graph_(&graph) {}

  const Operation* operation_;
  Edge* inputs_ = nullptr;
  UseList* uses_ = nullptr;  // One for each output.
  ControlEdge::IncomingList control_inputs_;
  ControlEdge::OutgoingList control_outputs_;
  NodeId id_;
  int num_inputs_ = 0;
  int num_outputs_ = 0;
  Op op_;
  bool is_pinned_ : 1 = false;
  bool is_control_result_ : 1 = false;
  bool is_erased_ : 1 = false;
  bool may_follow_higher_id_ : 1 = false;
  bool has_referred_to_functions_ : 1 = false;
  const Graph* graph_;
  const std::string_view* device_ = nullptr;
  std::string_view name_;
  size_t name_hash_ = 0;
  const std::string_view* extra_fields_ = nullptr;
};

inline NodeId Edge::producer_id() const {
  return producer_id_ != kLargeId ? static_cast<NodeId>(producer_id_) : producer_->id();
}

inline DataType Output::dtype() const { return WithoutRef(node->operation().output_types()[port]); }
inline bool Output::is_ref() const { return IsRef(node->operation().output_types()[port]); }
inline const UseList& Output::uses() const {
  assert(port < node->num_outputs_);
  return node->uses_[port];
}

// Calls `visit(const Node&)` for the far end of each edge, data before control; a node may repeat.
template <typename Visit>
void ForEachProducer(const Node& node, Visit&& visit) {
  for (const Edge& edge : node.input_edges()) visit(edge.producer());
  for (const ControlEdge& edge : node.control_inputs()) visit(edge.producer());
}
template <typename Visit>
void ForEachConsumer(const Node& node, Visit&& visit) {
  for (int port = 0; port < node.num_outputs(); ++port) {
    for (const Edge& edge : node.output(port).uses()) visit(edge.consumer());
  }
  for (const ControlEdge& edge : node.control_outputs()) visit(edge.consumer());
}

// "name:0".
std::string ToString(Output output);
// For messages: "node 'dense' (MatMul)", followed by " in function 'f'" if it is in one.
std::string ToString(const Node& node);

}  // namespace graft
