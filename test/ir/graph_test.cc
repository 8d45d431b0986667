#include "graft/ir/graph.h"

#include <random>
#include <set>

#include "graft/ir/builder.h"
#include "graft/ir/traversal.h"
#include "graft/ir/verifier.h"
#include "helpers/expect.h"

namespace graft {
namespace {

constexpr std::string_view kDiamond = R"(
  x = Placeholder() {dtype=float}
  gate = NoOp()
  a = Neg(x, ^gate) pinned
  b = Abs(x)
  sum = AddV2(a, b, ^a)
)";

TEST(Graph, FindAllAgreesWithFindInSmallAndLargeGraphs) {
  for (const int num_more : {0, 1000}) {
    Module module = test::Parse(kDiamond);
    Graph& graph = module.main();
    for (int i = 0; i < num_more; ++i) graph.AddCopy(Cat('n', i), *graph.Find("gate"));
    graph.Erase(*graph.Find("sum"));
    graph.Rename(*graph.Find("b"), "c");
    const std::string_view names[] = {"a", "sum", "b", "c", "absent"};
    EXPECT_THAT(graph.FindAll(names),
                testing::ElementsAre(graph.Find("a"), nullptr, nullptr, graph.Find("c"), nullptr));
  }
}

TEST(Graph, ReplaceAllUsesSparesTheNewSource) {
  Module module = test::Parse(kDiamond);
  Graph& graph = module.main();
  const Output x = *graph.GetOutput("x");
  graph.ReplaceAllUses(x, Builder(graph).Identity("x", x));
  EXPECT_TRUE(test::Matches(module, R"(
    x = Placeholder() {dtype=float}
    x_1 = Identity(x)
    gate = NoOp()
    a = Neg(x_1, ^gate) pinned
    b = Abs(x_1)
    sum = AddV2(a, b, ^a)
  )"));
}

TEST(Graph, AnErasedNodesNameIsFreeAgain) {
  Module module = test::Parse(kDiamond);
  Graph& graph = module.main();
  const Node& old = *graph.Find("sum");
  graph.Erase(old);
  EXPECT_EQ(graph.Find("sum"), nullptr);
  const Node& copy = graph.AddCopy(old.name(), old);
  EXPECT_EQ(graph.Find("sum"), &copy);
  EXPECT_EQ(graph.AddCopy(old.name(), old).name(), "sum_1");
  graph.Erase(copy);
  graph.Rename(*graph.Find("b"), "sum");
  EXPECT_EQ(graph.Find("b"), nullptr);
  EXPECT_EQ(graph.Find("sum")->op(), Op::kAbs);
}

TEST(Graph, NoticesAnEdgeAgainstTheOrderOfIds) {
  for (const bool is_control : {false, true}) {
    Module module;
    Graph& graph = module.main();
    Builder builder(graph);
    const Output first = builder.Identity("first", builder.Placeholder("x", DataType::kFloat, {}));
    const Output second = builder.Identity("second", first);
    EXPECT_TRUE(graph.ids_are_in_order());
    is_control ? graph.AddControlEdge(*second.node, *first.node)
               : graph.SetInput(*first.node, 0, second);
    EXPECT_FALSE(graph.ids_are_in_order());
    EXPECT_TRUE(first.node->may_follow_higher_id());
    EXPECT_FALSE(second.node->may_follow_higher_id());
    EXPECT_FALSE(Verify(graph).ok());
  }
}

TEST(Graph, ABackEdgeIsAllowedOnlyWhileItIsOne) {
  Module module;
  Graph& graph = module.main();
  Builder builder(graph);
  const Output x = builder.Placeholder("x", DataType::kFloat, {});
  EXPECT_FALSE(graph.has_v1_control_flow());
  const Output merge = builder.Add("merge", Op::kMerge, {x, x});
  const Output next = builder.Add("next", Op::kNextIteration, {merge});
  graph.SetInput(*merge.node, 1, next);
  EXPECT_TRUE(Verify(graph).ok());
  EXPECT_TRUE(graph.has_v1_control_flow());

  graph.SetOperation(*next.node, builder.Identity("other", x).node->operation());
  EXPECT_FALSE(Verify(graph).ok());
  graph.Erase(std::vector{merge.node, next.node});
  EXPECT_FALSE(graph.has_v1_control_flow());
}

TEST(Graph, ListsTheNodesThatReferToFunctions) {
  Module module = test::Parse(kDiamond);
  Graph& graph = module.main();
  const Node* a = graph.Find("a");
  const Node* b = graph.Find("b");
  const Node* sum = graph.Find("sum");
  for (const Node* node : {sum, b, a, b}) {
    ASSERT_TRUE(graph.SetAttrs(*node, {{"T", DataType::kFloat}}).ok());
    ASSERT_TRUE(graph.SetAttr(*node, "_f", FunctionRef{"f"}).ok());
  }
  EXPECT_EQ(graph.NodesWithFunctions(), (std::vector{a, b, sum}));
  graph.Erase(*sum);
  ASSERT_TRUE(graph.SetAttr(*a, "_f", 0).ok());
  EXPECT_EQ(graph.NodesWithFunctions(), std::vector{b});
}

TEST(Graph, ReplaceHandsOverNameAndEdges) {
  Module module = test::Parse(kDiamond);
  Graph& graph = module.main();
  const Node& old = *graph.Find("a");
  graph.AddControlResult(old);
  graph.Replace(old, *Builder(graph).Add("new", Op::kTanh, {old.input(0)}).node);
  EXPECT_TRUE(old.is_erased());
  EXPECT_EQ(old.name(), "a");
  EXPECT_TRUE(test::Matches(module, R"(
    x = Placeholder() {dtype=float}
    gate = NoOp()
    a = Tanh(x, ^gate) pinned
    b = Abs(x)
    sum = AddV2(a, b, ^a)
    return ^a
  )"));
}

TEST(Graph, ControlResultsKeepTheirNamesAndOrderThroughEdits) {
  Module module = test::Parse("a = NoOp()\nb = NoOp()\nc = NoOp()");
  Graph& graph = module.main();
  const auto listed = [&] {
    std::string text;
    for (const auto& [name, node] : graph.control_results()) Append(text, name, node->name(), ' ');
    return text;
  };
  for (const Node& node : graph.nodes()) graph.AddControlResult(node);
  graph.AddControlResult(*graph.Find("a"), "x");
  graph.MoveControlOutputs(*graph.Find("a"), *graph.Find("c"));
  EXPECT_EQ(listed(), "ac bb cc xc ");
  graph.Erase(*graph.Find("c"));
  EXPECT_EQ(listed(), "bb ");
}

TEST(Graph, ALoopOverNodesSkipsAddedAndErasedOnes) {
  Module module = test::Parse("a = NoOp()\nb = NoOp()\nc = NoOp()");
  Graph& graph = module.main();
  std::string visited;
  for (const Node& node : graph.nodes()) {
    visited += node.name();
    if (node.name() == "a") graph.Erase(*graph.Find("b"));
    graph.AddCopy("added", node);
    graph.Erase(node);
  }
  EXPECT_EQ(visited, "ac");
  EXPECT_EQ(graph.num_nodes(), 2);
}

TEST(Graph, SetAttrKeepsTheNodeValid) {
  Module module = test::Parse("x = Placeholder() {dtype=float}\nparts = Unpack(x) {num=2}");
  Graph& graph = module.main();
  const Node& parts = *graph.Find("parts");
  EXPECT_ERROR(graph.SetAttr(parts, "num", 3), "'parts'", "number of inputs or outputs");
  EXPECT_ERROR(graph.SetAttr(parts, "axis", "last"), "must be int, not string");
  const uint64_t edits = module.edit_count();
  ASSERT_OK(graph.SetAttr(parts, "num", 2));
  EXPECT_EQ(module.edit_count(), edits);
  ASSERT_OK(graph.SetAttr(parts, "axis", 1));
  EXPECT_GT(module.edit_count(), edits);
  EXPECT_EQ(parts.attr("axis").integer(), 1);
}

TEST(Graph, LookupsExplainThemselves) {
  const Module module = test::Parse(kDiamond);
  EXPECT_ERROR(module.main().GetOutput("sun:0"), "did you mean 'sum'");
  EXPECT_ERROR(module.main().GetOutput("sum:7"), "no output 7");
  EXPECT_EQ(ParseTensorName("a:b:12").node, "a:b");
  EXPECT_EQ(ParseTensorName("a:99999999999").node, "a:99999999999");
}

TEST(Graph, NodesSurviveAMoveOfTheirModule) {
  Module first = test::Parse(kDiamond);
  const Node& sum = *first.main().Find("sum");
  const Module second = std::move(first);
  EXPECT_EQ(&sum.graph().module(), &second);
}

// Each edge is in its producer's lists exactly once, and nothing else is.
void ExpectConsistentLists(const Graph& graph) {
  std::multiset<std::pair<NodeId, NodeId>> incoming;
  std::multiset<std::pair<NodeId, NodeId>> outgoing;
  for (const Node& node : graph.nodes()) {
    ForEachProducer(node,
                    [&](const Node& producer) { incoming.emplace(producer.id(), node.id()); });
    ForEachConsumer(node,
                    [&](const Node& consumer) { outgoing.emplace(node.id(), consumer.id()); });
    EXPECT_EQ(graph.Find(node.name()), &node);
  }
  EXPECT_EQ(incoming, outgoing);
}

TEST(Graph, RandomEditsKeepUseListsConsistent) {
  std::mt19937 random(7);
  Module module;
  Graph& graph = module.main();
  Builder builder(graph);
  std::vector<const Node*> live = {builder.Placeholder("x", DataType::kFloat).node};
  const auto pick = [&]() -> const Node& { return *live[random() % live.size()]; };
  for (int step = 0; step < 2000; ++step) {
    const Node& node = pick();
    const Node& other = pick();
    switch (random() % 6) {
      case 0:
      case 1:
        live.push_back(builder.Add("n", Op::kAddN, {node.output(), other.output()}).node);
        break;
      case 2:
        graph.ReplaceAllUses(node.output(), other.output());
        break;
      case 3:
        graph.AddControlEdge(node, other);
        graph.MoveControlOutputs(other, pick());
        break;
      case 4:
        if (node.op() == Op::kAddN) {
          const int count = 1 + static_cast<int>(random() % 4);
          graph.SetOperation(
              node, **module.MakeOperation(Op::kAddN, {{"N", count}, {"T", DataType::kFloat}}));
          graph.SetInput(node, count - 1, other.output());
          for (const Edge& edge : node.input_edges()) {
            if (!edge.source()) graph.SetInput(node, edge.index(), other.output());
          }
        }
        break;
      default:
        if (!node.has_data_uses() && live.size() > 1) {
          std::erase(live, &node);
          graph.Erase(node);
        }
    }
    if (step % 100 == 0) ExpectConsistentLists(graph);
  }
  ASSERT_OK(builder.status());
  ExpectConsistentLists(graph);
}

TEST(Traversal, ADeepChainInReverseNeedsNoStack) {
  Module module;
  Graph& graph = module.main();
  const Operation& no_op = **module.MakeOperation(Op::kNoOp, {});
  const Node* previous = &graph.AddNode("n", no_op);
  for (int i = 0; i < 100'000; ++i) {
    const Node& node = graph.AddNode("n", no_op);
    graph.AddControlEdge(node, *std::exchange(previous, &node));
  }
  ASSERT_OK_AND_ASSIGN(const std::vector<const Node*> order, TopologicalOrder(graph));
  EXPECT_EQ(order.front(), previous);
  EXPECT_TRUE(Ancestors(graph, {&order.back(), 1}).contains(*previous));
}

TEST(Verify, NamesTheNodesOnACycleButAcceptsALoop) {
  EXPECT_ERROR(ParseModule("after = Neg(a) {T=float}\na = Neg(b) {T=float}\nb = Neg(a)"),
               "cycle: a -> b -> a");
  EXPECT_ERROR(ParseModule("a = NoOp(^a)"), "cycle: a -> a");
  EXPECT_OK(ParseModule(R"(
    x = Placeholder() {dtype=float}
    merge = Merge(x, next)
    next = NextIteration(merge)
  )"));
}

TEST(Verify, ChecksEachInput) {
  Module module =
      test::Parse("x = Placeholder() {dtype=float}\ni = Placeholder() {dtype=int32}\ny = Neg(x)");
  Graph& graph = module.main();
  graph.SetInput(*graph.Find("y"), 0, *graph.GetOutput("i"));
  EXPECT_ERROR(Verify(graph), "'y'", "must be float", "'i:0' is int32");
  graph.SetInput(*graph.Find("y"), 0, {});
  EXPECT_ERROR(Verify(graph), "not connected");
}

TEST(Verify, TheReadersOfAnUnknownOpMustAgreeOnItsType) {
  const std::string_view text = "u = Mystery()\nv = Mystery(u)\na = Neg(u) {T=float}\n";
  EXPECT_OK(ParseModule(Cat(text, "b = Neg(u) {T=float}\nc = Neg(u:1) {T=int32}")));
  EXPECT_ERROR(ParseModule(Cat(text, "b = Neg(u) {T=int32}")), "'b'", "must be int32",
               "'a' reads 'u:0' as float");
}

}  // namespace
}  // namespace graft
