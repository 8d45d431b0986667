// A node is evicted with all its ancestors in the cluster, which can then run before the rest, or
// with all its descendants, which can run after it. Either way no cycle arises. An edge is looked
// at once, and again when either of its ends is evicted.
#include "analysis/segmentation/trim.h"

#include <vector>

#include "graft/support/status.h"

namespace graft::segmentation {
namespace {

class Trimmer {
 public:
  Trimmer(const SegmentOptions& options, const Candidates& candidates, Partition& partition,
          Refusals& refusals)
      : options_(options), candidates_(candidates), partition_(partition), refusals_(refusals) {}

  void Run(const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      for (const Edge& edge : node.input_edges()) Check(edge);
    }
    while (!evicted_.empty()) {
      const Node& node = *evicted_.back();
      evicted_.pop_back();
      for (const Edge& edge : node.input_edges()) Check(edge);
      for (int port = 0; port < node.num_outputs(); ++port) {
        for (const Edge& edge : node.output(port).uses()) Check(edge);
      }
    }
  }

 private:
  enum class Along { kAncestors, kDescendants };

  bool IsMember(const Node& node) const {
    return candidates_.contains(node) && partition_.HomeOf(node) != kNone;
  }

  void Check(const Edge& edge) {
    const Node& producer = edge.producer();
    const Node& consumer = edge.consumer();
    if (partition_.HomeOf(producer) == partition_.HomeOf(consumer)) return;
    if (IsMember(consumer) && options_.accepts_input && !options_.accepts_input(edge)) {
      Evict(consumer, Along::kAncestors, Refusal(edge, "input"));
    }
    if (IsMember(producer) && options_.accepts_output && !options_.accepts_output(edge)) {
      // A constant has no ancestors to speak of, and need not take its readers with it.
      Evict(producer, producer.op() == Op::kConst ? Along::kAncestors : Along::kDescendants,
            Refusal(edge, "output"));
    }
  }

  static absl::Status Refusal(const Edge& edge, std::string_view role) {
    return Unimplemented("the edge from '", edge.source(), "' to '", edge.consumer().name(),
                         "' cannot be an ", role, " of a segment");
  }

  void Evict(const Node& first, Along along, const absl::Status& why) {
    const int cluster = partition_.HomeOf(first);
    size_t next = evicted_.size();
    const auto evict = [&](const Node& node) {
      if (partition_.HomeOf(node) != cluster) return;
      partition_.homes[node.id()] = kNone;
      refusals_.Add(node, Obstacle::kTrimmed, why);
      evicted_.push_back(&node);
    };
    evict(first);
    for (; next < evicted_.size(); ++next) {
      if (along == Along::kAncestors) {
        ForEachProducer(*evicted_[next], evict);
      } else {
        ForEachConsumer(*evicted_[next], evict);
      }
    }
  }

  const SegmentOptions& options_;
  const Candidates& candidates_;
  Partition& partition_;
  Refusals& refusals_;
  std::vector<const Node*> evicted_;  // Those whose edges are still to be looked at again.
};

}  // namespace

void Trim(const Graph& graph, const SegmentOptions& options, const Candidates& candidates,
          Partition& partition, Refusals& refusals) {
  Trimmer(options, candidates, partition, refusals).Run(graph);
}

}  // namespace graft::segmentation
