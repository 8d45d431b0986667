// A dataflow graph: the top level of a model, or the body of a function.
#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/node.h"

namespace graft {

class Module;
struct Boundary;
struct ModuleState;

// The nodes that a graph had when the range was taken, in the order of their ids. Nodes may be
// added and erased during a loop over it: neither kind is visited afterwards.
class NodeRange {
 public:
  class Iterator {
   public:
    using value_type = Node;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const std::vector<Node*>* slots, size_t at, size_t end)
        : slots_(slots), at_(at), end_(end) {
      while (at_ < end_ && (*slots_)[at_] == nullptr) ++at_;
    }
    const Node& operator*() const { return *(*slots_)[at_]; }
    Iterator& operator++() { return *this = Iterator(slots_, at_ + 1, end_); }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator& other) const { return at_ == other.at_; }

   private:
    const std::vector<Node*>* slots_ = nullptr;
    size_t at_ = 0;
    size_t end_ = 0;
  };

  explicit NodeRange(const std::vector<Node*>& slots) : slots_(&slots), end_(slots.size()) {}
  Iterator begin() const { return {slots_, 0, end_}; }
  Iterator end() const { return {slots_, end_, end_}; }

 private:
  const std::vector<Node*>* slots_;
  size_t end_;
};

// A node that must run whenever its function does, under the name that the function gives it.
struct ControlResult {
  std::string_view name;
  const Node* node = nullptr;
};

// Made by a Module, which owns its memory. Each edit costs only the edges that it touches and
// leaves use-lists consistent; types and cycles are left to Verify(). Nodes passed in must belong
// to this graph, unless said otherwise. A const graph may be read from several threads.
class Graph {
 public:
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  Module& module();
  const Module& module() const;
  // Empty unless this is the body of a function.
  std::string_view function_name() const { return function_name_; }

  NodeRange nodes() const { return NodeRange(slots_); }
  size_t num_nodes() const { return num_nodes_; }
  // Above every id, erased ones too: the size of a side table.
  NodeId id_limit() const { return static_cast<NodeId>(slots_.size()); }
  // Null if it was erased.
  const Node* node(NodeId id) const { return slots_[id]; }
  // Null if there is none.
  const Node* Find(std::string_view name) const;
  // Find() for each of `names`. In a large graph it is the faster, since its cache misses overlap.
  std::vector<const Node*> FindAll(std::span<const std::string_view> names) const;
  // A hint that `name` is about to be added or found, which spares a large graph a cache miss.
  void Prefetch(std::string_view name) const;
  // These fail with a message that suggests a near name, or gives the number of outputs.
  absl::StatusOr<const Node*> GetNode(std::string_view name) const;
  absl::StatusOr<Output> GetOutput(std::string_view tensor) const;  // "name" or "name:port".

  // Its _Arg and _Retval nodes, oldest first; FindBoundary() orders them by index.
  std::vector<const Node*> BoundaryNodes() const;
  // The nodes whose Operation refers_to_functions(), in the order of their ids. Costs only those.
  std::vector<const Node*> NodesWithFunctions() const;
  // Whether IsV1ControlFlow() holds for any node.
  bool has_v1_control_flow() const { return counts_.v1_control_flow > 0; }
  // Whether no node may_follow_higher_id(), so that nodes() is a topological order.
  bool ids_are_in_order() const { return ids_are_in_order_; }

  // Changes with every edit.
  uint64_t edit_count() const { return edit_count_; }

  // Adding and erasing. Builder is the more convenient way to add.

  void Reserve(size_t more_nodes);
  // `operation` comes from this graph's module. A name that is taken gains a suffix. `inputs` is
  // empty or has one entry for each input; null ones are left for SetInput() to connect.
  const Node& AddNode(std::string_view name, const Operation& operation,
                      std::span<const Output> inputs = {});
  // Adds a node with the operation and device of `original`, from any graph of this module.
  const Node& AddCopy(std::string_view name, const Node& original,
                      std::span<const Output> inputs = {});
  // Nothing may still read the node's outputs. Its control edges go with it.
  void Erase(const Node& node);
  // Erases nodes that only one another read, in any order.
  void Erase(std::span<const Node* const> nodes);

  // Rewiring.

  // A null `source` disconnects the input.
  void SetInput(const Node& consumer, int index, Output source);
  // Every edge that reads `from` reads `to` instead, except those into the node of `to`.
  void ReplaceAllUses(Output from, Output to);
  // Adding an edge that exists does nothing; finding out costs the shorter of the two lists.
  void AddControlEdge(const Node& producer, const Node& consumer);
  void RemoveControlEdge(const ControlEdge& edge);
  // `to` also waits for what `from` waits for.
  void CopyControlInputs(const Node& from, const Node& to);
  // What waits for `from` waits for `to` instead, which also takes over as a control result.
  void MoveControlOutputs(const Node& from, const Node& to);
  // `replacement` takes over the name, the pin, all uses (port for port) and the control edges of
  // `node`, which is erased.
  void Replace(const Node& node, const Node& replacement);

  // Changing a node.

  // Inputs beyond the new number are dropped and further ones are unconnected. Outputs beyond the
  // new number must be unused.
  void SetOperation(const Node& node, const Operation& operation);
  // Fails, changing nothing, if the signature refuses it or the number of edges would change.
  absl::Status SetAttr(const Node& node, std::string_view name, AttrValue value);
  absl::Status SetAttrs(const Node& node, AttrList attrs);
  // Gives an unknown op at least `count` outputs, which is at most kMaxOutputs.
  void WidenUnknownOp(const Node& node, int count);
  void Rename(const Node& node, std::string_view name);  // A name that is taken gains a suffix.
  void SetDevice(const Node& node, std::string_view device);
  void SetPinned(const Node& node, bool pinned = true);
  // `bytes` must live as long as the module; see Module::KeepAlive().
  void SetExtraFields(const Node& node, std::string_view bytes);

  std::vector<ControlResult> control_results() const;  // Oldest first.
  // Without a name, the node's own is used.
  void AddControlResult(const Node& node, std::string_view name = {});
  void RemoveControlResult(const Node& node);

 private:
  friend class Function;
  friend class Module;
  friend absl::StatusOr<Boundary> FindBoundary(const Graph& graph);
  class NameIndex;
  struct Name;
  struct Counts {
    int arguments = 0;
    int results = 0;
    int v1_control_flow = 0;
  };

  explicit Graph(ModuleState& state);
  Node& Edit(const Node& node);
  void CountEdit();
  Node& Add(Name name, const Operation& operation, std::span<const Output> inputs);
  void Count(Op op, int change);
  void Enlist(Node& node, Op former);
  void SetName(Node& node, Name name);
  void SetSuffixedName(Node& node, std::string_view stem);
  void NoteOrder(const Node& producer, Node& consumer);
  void Link(Edge& edge, Output source);
  void ResizeInputs(Node& node, int count);
  void ResizeOutputs(Node& node, int count);
  void Disconnect(Node& node);
  void HandOverControlResults(const Node& from, const Node* to);

  ModuleState* state_;
  std::vector<Node*> slots_;  // By id; null once erased.
  std::unique_ptr<NameIndex> names_;
  std::vector<ControlResult> control_results_;  // The node is null once one is removed.
  std::unordered_multimap<NodeId, size_t> control_result_indices_;
  std::vector<const Node*> boundary_;        // Erased ones too.
  std::vector<const Node*> with_functions_;  // All that have ever referred to one.
  Counts counts_;
  std::string_view function_name_;
  size_t num_nodes_ = 0;
  uint64_t edit_count_ = 0;
  bool ids_are_in_order_ = true;
  bool is_in_module_ = false;  // Only then do its edits count as the module's.
};

// "name:2" as {"name", 2}, and "name" as {"name", 0}.
struct TensorName {
  std::string_view node;
  int port = 0;
};
TensorName ParseTensorName(std::string_view tensor);

}  // namespace graft
