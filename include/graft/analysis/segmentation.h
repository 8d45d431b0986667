// Splits a graph into segments that a backend can each run as one unit. See docs/passes/segment.md;
// segment_reasons.h says why nodes were left out.
#pragma once

#include <bitset>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graft/ir/graph.h"
#include "graft/ir/node_map.h"
#include "graft/ir/shapes.h"

namespace graft {

// Whether a backend supports a node: any callable that takes a `const Node&` and returns a bool, or
// a Status whose message becomes the reason. By default every node is supported.
class CandidateTest {
 public:
  CandidateTest() = default;
  template <std::invocable<const Node&> Test>
    requires(!std::same_as<Test, CandidateTest>)
  CandidateTest(Test test) {
    if constexpr (std::same_as<std::invoke_result_t<Test, const Node&>, absl::Status>) {
      test_ = std::move(test);
    } else {
      test_ = [test = std::move(test)](const Node& node) mutable {
        return test(node) ? absl::OkStatus() : Unsupported();
      };
    }
  }

  // By op name; functions and ops that graft does not know may be named too.
  static CandidateTest OnlyOps(std::span<const std::string> op_names);
  static CandidateTest AllOpsBut(std::span<const std::string> op_names);

  absl::Status operator()(const Node& node) const {
    if (builtins_ != nullptr && IsBuiltin(node.op())) {
      return (*builtins_)[static_cast<size_t>(node.op())] ? absl::OkStatus() : Unsupported();
    }
    return test_ ? test_(node) : absl::OkStatus();
  }

 private:
  using Builtins = std::bitset<kNumBuiltinOps>;

  static CandidateTest ByOps(std::span<const std::string> op_names, bool are_supported);
  // Without a message, a Status allocates nothing.
  static absl::Status Unsupported() { return {absl::StatusCode::kUnimplemented, ""}; }

  std::function<absl::Status(const Node&)> test_;
  std::shared_ptr<const Builtins> builtins_;  // If set, the built-in ops that are supported.
};

// What one backend can take. The defaults suit any backend.
struct SegmentOptions {
  bool needs_shapes() const { return use_implicit_batch || !allow_dynamic_non_batch_dim; }

  std::string backend = {};  // Its name, for reasons, pictures and outlined functions.
  CandidateTest is_candidate = {};
  // Whether a data edge may enter or leave a segment. One that may not costs the segment its
  // consumer with all that leads to it, or its producer with all that follows from it.
  std::function<bool(const Edge&)> accepts_input = {};
  std::function<bool(const Edge&)> accepts_output = {};
  // Nodes for which this differs never share a segment.
  std::function<int(const Node&)> group = {};
  std::vector<std::string> exclude_node_list = {};
  // If set, such as to "GPU", nodes placed on another type of device are left out.
  std::string device_type = {};

  int minimum_segment_size = 2;          // Identity, Snapshot and StopGradient do not count.
  std::optional<int> max_segments = {};  // Only so many are kept, the largest.
  bool keep_connected = false;           // Never join parts that no edge connects.

  // Of the graph. Segments then describe their values with them; the next two settings need them.
  const Shapes* shapes = nullptr;
  bool allow_dynamic_non_batch_dim = true;
  // The first dimension is a batch, and all the nodes of a segment must provably agree on it.
  bool use_implicit_batch = false;
  // The bound of a batch whose size neither its shape nor `_tftrt_op_max_batch_size` gives.
  std::optional<int64_t> maximum_batch_size = {};
};

// A value that enters or leaves a segment.
struct SegmentValue {
  Output value;
  DataType dtype = DataType::kUnknown;
  Shape shape;  // Of unknown rank unless the options had shapes.
};

namespace internal {

// What the segments of one Segmentation share.
struct SegmentTables {
  int IndexOf(const Node& node) const { return node.id() < homes.size() ? homes[node.id()] : -1; }

  std::vector<int> homes;          // By node id: the index of its segment, or -1.
  std::vector<const Node*> nodes;  // Segment by segment.
};

}  // namespace internal

class Segment {
 public:
  int index() const { return index_; }      // In its Segmentation.
  int backend() const { return backend_; }  // The position of its options.
  const std::string& backend_name() const { return backend_name_; }

  // In the graph's topological order.
  std::span<const Node* const> nodes() const { return nodes_; }
  bool contains(const Node& node) const { return tables_->IndexOf(node) == index_; }

  // What its nodes read from outside, in the order of first use. Linear in the segment's edges.
  std::vector<SegmentValue> Inputs() const;
  // What is read from outside or belongs to a pinned node, in the order of nodes(). Also linear.
  std::vector<SegmentValue> Outputs() const;

  // Every field that one of its nodes specifies; empty if none is placed.
  const std::string& device() const { return device_; }
  // Only with an implicit batch.
  const std::optional<Dim>& batch_size() const { return batch_size_; }
  const std::optional<int64_t>& max_batch_size() const { return max_batch_size_; }

 private:
  friend class Segmenter;

  std::span<const Node* const> nodes_;
  std::shared_ptr<const internal::SegmentTables> tables_;
  Shapes shapes_;
  std::string backend_name_;
  std::string device_;
  std::optional<Dim> batch_size_;
  std::optional<int64_t> max_batch_size_;
  int index_ = 0;
  int backend_ = 0;
};

// Disjoint segments, each after those that it depends on. It points into the graph, and describes
// it as it was.
class Segmentation {
 public:
  auto begin() const { return segments_.begin(); }
  auto end() const { return segments_.end(); }
  size_t size() const { return segments_.size(); }
  bool empty() const { return segments_.empty(); }
  const Segment& operator[](size_t index) const { return segments_[index]; }

  const Graph& graph() const { return *graph_; }
  int num_nodes() const { return num_nodes_; }  // In all the segments.
  // Null for a node that was left out.
  const Segment* SegmentOf(const Node& node) const {
    const int home = tables_->IndexOf(node);
    return home < 0 ? nullptr : &segments_[home];
  }

 private:
  friend class Segmenter;
  friend class SegmentExplainer;
  Segmentation() = default;

  const Graph* graph_ = nullptr;
  int num_nodes_ = 0;
  std::vector<Segment> segments_;
  std::shared_ptr<const internal::SegmentTables> tables_;
  std::shared_ptr<const struct SegmentFindings> findings_;
};

// Finds few, large segments in a top-level graph or a function's body, in nearly linear time.
// Contracting them makes no cycle, and none spans devices, v1 loop frames or the arms of a v1
// conditional. Fails on options that contradict one another and on a v1 loop that feeds itself.
absl::StatusOr<Segmentation> SegmentGraph(const Graph& graph, const SegmentOptions& options = {});

// The same for several backends in order of preference: each takes from what the earlier ones left.
absl::StatusOr<Segmentation> SegmentGraphForBackends(const Graph& graph,
                                                     std::span<const SegmentOptions> backends);

}  // namespace graft
