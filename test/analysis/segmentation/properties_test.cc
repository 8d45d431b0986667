// The invariants of segmentation, against brute force on random graphs.
#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "analysis/segmentation/helpers.h"
#include "analysis/segmentation/random_graph.h"
#include "graft/analysis/segment_reasons.h"
#include "graft/analysis/shape_refiner.h"

namespace graft {
namespace {

using test::Closure;
using test::IsSupported;
using test::RandomGraph;

constexpr uint32_t kSeeds = 192;

int VertexOf(const Segmentation& segments, int id) {
  const Segment* segment = segments.SegmentOf(*segments.graph().node(id));
  return segment != nullptr ? static_cast<int>(segment->nodes().front()->id()) : id;
}

// With each segment contracted to its first node.
Closure ContractedClosure(const RandomGraph& random, const Segmentation& segments) {
  std::vector<std::pair<int, int>> edges;
  for (const auto& [from, to] : random.dependencies) {
    const std::pair edge(VertexOf(segments, from), VertexOf(segments, to));
    if (edge.first != edge.second) edges.push_back(edge);
  }
  return test::TransitiveClosure(segments.graph().id_limit(), edges);
}

// Running the segments one after another, each node by node, keeps every dependency, and so the
// order of stateful ops.
void CheckOrder(const RandomGraph& random, const Segmentation& segments) {
  const Closure contracted = ContractedClosure(random, segments);
  for (size_t vertex = 0; vertex < contracted.size(); ++vertex) {
    ASSERT_FALSE(contracted[vertex][vertex]) << "a cycle through node " << vertex;
  }
  const Closure original = test::TransitiveClosure(contracted.size(), random.dependencies);
  std::vector<int> schedule;
  for (const Segment& segment : segments) {
    for (const Node* node : segment.nodes()) {
      for (const int earlier : schedule) {
        ASSERT_NE(earlier, static_cast<int>(node->id()));
        ASSERT_FALSE(original[node->id()][earlier]);
        ASSERT_FALSE(contracted[VertexOf(segments, node->id())][VertexOf(segments, earlier)]);
      }
      schedule.push_back(node->id());
    }
  }
}

void CheckAgreement(const RandomGraph& random, const Segment& segment, bool implicit_batch) {
  std::set<int> scopes;
  std::set<int> batches;
  std::set<char> gpus;
  std::set<char> jobs;
  for (const Node* node : segment.nodes()) {
    scopes.insert(random.scopes[node->id()]);
    batches.insert(random.batches[node->id()]);
    if (node->device().find("gpu") != std::string_view::npos) gpus.insert(node->device().back());
    if (node->device().starts_with("/job:")) jobs.insert(node->device()[5]);
  }
  EXPECT_EQ(scopes.size(), 1U);
  EXPECT_LE(gpus.size(), 1U);
  EXPECT_LE(jobs.size(), 1U);
  EXPECT_TRUE(!implicit_batch || batches.size() == 1);
}

void CheckOptionsHold(const Segment& segment, const SegmentOptions& options) {
  int size = 0;
  for (const Node* node : segment.nodes()) {
    size += node->op() != Op::kIdentity ? 1 : 0;
    EXPECT_TRUE(options.is_candidate(*node).ok() && !IsV1ControlFlow(node->op()));
    if (!options.accepts_input) continue;
    for (const Edge& edge : node->input_edges()) {
      EXPECT_TRUE(segment.contains(edge.producer()) || options.accepts_input(edge));
    }
    for (const Edge& edge : node->output().uses()) {
      EXPECT_TRUE(segment.contains(edge.consumer()) || options.accepts_output(edge));
    }
  }
  EXPECT_GE(size, options.minimum_segment_size);
}

bool IsConnected(const Segment& segment) {
  std::set<const Node*> reached = {segment.nodes().front()};
  const auto reach = [&](const Node& node) {
    if (segment.contains(node)) reached.insert(&node);
  };
  for (size_t before = 0; before != reached.size();) {
    before = reached.size();
    for (const Node* node : std::set(reached)) {
      ForEachProducer(*node, reach);
      ForEachConsumer(*node, reach);
    }
  }
  return reached.size() == segment.nodes().size();
}

// The bits of the seed choose the options.
std::vector<SegmentOptions> RandomBackends(uint32_t seed, const Shapes& shapes) {
  SegmentOptions first = {.is_candidate = IsSupported,
                          .minimum_segment_size = 1 + static_cast<int>(seed % 3),
                          .keep_connected = (seed & 1) != 0,
                          .shapes = &shapes,
                          .use_implicit_batch = (seed & 2) != 0};
  if ((seed & 4) != 0) {
    first.accepts_input = [](const Edge& edge) { return edge.consumer().id() % 11 != 0; };
    first.accepts_output = [](const Edge& edge) { return edge.producer().id() % 7 != 0; };
  }
  if ((seed & 8) == 0) return {first};
  SegmentOptions second = first;
  second.is_candidate = [](const Node& node) { return node.num_inputs() == 1; };
  second.keep_connected = (seed & 16) != 0;
  return {first, second};
}

TEST(SegmentProperties, AreAlwaysValid) {
  int num_segments = 0;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const RandomGraph random(seed, {});
    const Graph& graph = random.module.main();
    ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(graph));
    const std::vector<SegmentOptions> backends = RandomBackends(seed, shapes);
    ASSERT_OK_AND_ASSIGN(const Segmentation segments, SegmentGraphForBackends(graph, backends));
    CheckOrder(random, segments);
    for (const Segment& segment : segments) {
      const SegmentOptions& options = backends[segment.backend()];
      CheckAgreement(random, segment, options.use_implicit_batch);
      CheckOptionsHold(segment, options);
      EXPECT_TRUE(!options.keep_connected || IsConnected(segment));
      ++num_segments;
    }
    const SegmentExplainer explainer(segments);
    for (const Node& node : graph.nodes()) {
      const Segment* segment = segments.SegmentOf(node);
      EXPECT_EQ(explainer.WhyLeftOut(node).size(),
                segment != nullptr ? static_cast<size_t>(segment->backend()) : backends.size());
    }
  }
  EXPECT_GT(num_segments, 500);
}

TEST(SegmentProperties, DoNotDependOnNames) {
  for (uint32_t seed = 0; seed < kSeeds / 4; ++seed) {
    std::vector<int> homes[2];
    for (const bool reverse_names : {false, true}) {
      const RandomGraph random(seed, {.reverse_names = reverse_names});
      const Graph& graph = random.module.main();
      ASSERT_OK_AND_ASSIGN(const Shapes shapes, RefineShapes(graph));
      ASSERT_OK_AND_ASSIGN(const Segmentation segments,
                           SegmentGraphForBackends(graph, RandomBackends(seed, shapes)));
      for (const Node& node : graph.nodes()) {
        const Segment* segment = segments.SegmentOf(node);
        homes[reverse_names].push_back(segment != nullptr ? segment->index() : -1);
      }
    }
    EXPECT_EQ(homes[0], homes[1]) << seed;
  }
}

// The most times that any path enters supported nodes, each of which needs another segment.
int FewestSegmentsPossible(const Graph& graph) {
  std::vector<int> entries(graph.id_limit(), 0);
  for (const Node& node : graph.nodes()) {
    ForEachProducer(node, [&](const Node& producer) {
      const int step = IsSupported(node) && !IsSupported(producer) ? 1 : 0;
      entries[node.id()] = std::max(entries[node.id()], entries[producer.id()] + step);
    });
  }
  return std::ranges::max(entries);
}

TEST(SegmentProperties, AreAsFewAsPossibleForOneKindOfNode) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const RandomGraph random(seed, {.v1_control_flow = false, .devices = false, .batches = false});
    const Graph& graph = random.module.main();
    ASSERT_OK_AND_ASSIGN(
        const Segmentation segments,
        SegmentGraph(graph, {.is_candidate = IsSupported, .minimum_segment_size = 1}));
    EXPECT_EQ(segments.num_nodes(), std::ranges::count_if(graph.nodes(), IsSupported)) << seed;
    EXPECT_EQ(static_cast<int>(segments.size()), FewestSegmentsPossible(graph)) << seed;
  }
}

TEST(SegmentProperties, ConnectedOnesCannotGrowAndSayWhy) {
  int num_cycles = 0;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const RandomGraph random(seed, {.devices = seed % 2 == 0, .batches = false});
    ASSERT_OK_AND_ASSIGN(const Segmentation segments,
                         SegmentGraph(random.module.main(), {.is_candidate = IsSupported,
                                                             .minimum_segment_size = 1,
                                                             .keep_connected = true}));
    const Closure reaches = ContractedClosure(random, segments);
    const SegmentExplainer explainer(segments);
    for (const auto [from, to] : explainer.Boundaries()) {
      const Reason reason = explainer.WhyApart(segments[from], segments[to]);
      if (reason.obstacle == Obstacle::kDevice) continue;
      ASSERT_EQ(reason.obstacle, Obstacle::kCycle) << seed << ": " << reason.message;
      NodeId last = segments[from].nodes().front()->id();
      for (const Node* step : reason.path)
        EXPECT_TRUE(reaches[std::exchange(last, step->id())][step->id()]);
      EXPECT_TRUE(reaches[last][segments[to].nodes().front()->id()]);
      ++num_cycles;
    }
  }
  EXPECT_GT(num_cycles, 100);
}

}  // namespace
}  // namespace graft
